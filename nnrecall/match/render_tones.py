"""Painting an account of a photograph or a colour picture in its own tones."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey, Mask, Shape
from nnrecall.image.alignment import fitted
from nnrecall.image.filters import border
from nnrecall.image.pose import Pose
from nnrecall.match.candidates import Match
from nnrecall.model.trained import TrainedModel


def toned(
    model: TrainedModel, winners: list[int], match: Match, seen: Shape, read: Image.Image
) -> Image.Image:
    """Return the winners' examples in the pose of the match. Where they differ, `read` stays."""
    shape = read.height, read.width
    pose = match.pose if seen == shape else fitted(seen, shape) @ match.pose
    first, *others = (
        _posed(_stored(model, each), pose @ Pose.upright(model.index.corner_of(each)), shape)
        for each in winners
    )
    if match.negative:
        first, *others = (_negative(each) for each in (first, *others))
    if not others:
        return first
    stack = np.array([each.convert(first.mode) for each in (first, *others)])
    shared = (stack == stack[0]).reshape(len(stack), *shape, -1).all(axis=(0, 3))
    return Image.composite(first, read.convert(first.mode), Image.fromarray(shared))


def filled(read: Image.Image, painted: Image.Image, known: Mask) -> Image.Image:
    """Keep the known pixels. Fill the others from the painting, made as bright as the rest."""
    if painted.mode == "RGBA" and read.mode != "RGBA":
        rgb, clear = np.asarray(read.convert("RGB")), np.asarray(painted)[..., 3] == 0
        paper = _usual(rgb[known & clear]) if (known & clear).any() else (255, 255, 255)
        painted = Image.alpha_composite(Image.new("RGBA", read.size, paper), painted).convert("RGB")
    mode = max(read.mode, painted.mode, key=len)
    seen, filling = (np.asarray(each.convert(mode)) for each in (read, painted))
    if mode != "RGBA":
        filling = (filling + np.median(seen[known] - filling[known].astype(int))).clip(0, 255)
    kept = known if mode == "L" else known[..., None]
    return Image.fromarray(np.where(kept, seen, filling).astype(np.uint8))


def deepened(filled: Image.Image, grey: Grey, known: Mask) -> Image.Image:
    """Return 16 bits: the known pixels of `grey`, and the filling as it was before `as_levels`."""
    filling = grey.min() + np.asarray(filled.convert("L")) * (np.ptp(grey) / 255)
    return Image.fromarray(
        np.rint(257 * np.where(known, grey, filling).astype(float)).astype(np.uint16)
    )


def changed(read: Image.Image, restored: Image.Image) -> int:
    """Count the pixels that look different."""
    before, after = (np.asarray(each.convert("RGBA").convert("RGBa")) for each in (read, restored))
    return int(np.count_nonzero((before != after).any(axis=2)))


def _stored(model: TrainedModel, example: int) -> Image.Image:
    """Return an example in full. Where its colours were kept shrunk, its greys add detail."""
    examples = model.examples
    grey = Image.fromarray(examples.greys(np.array([example]))[0])
    if not examples.colour_shapes[example, 0]:
        return grey.convert("RGB") if model.has_colours else grey
    image = Image.fromarray(examples.pixels(example, whole=True))
    if np.asarray(image)[..., 3].min() < 255:
        return image
    if (examples.colour_shapes[example] == examples.shapes[example]).all():
        return image.convert("RGB")
    return Image.merge("YCbCr", [grey, *image.convert("YCbCr").split()[1:]]).convert("RGB")


def _posed(image: Image.Image, pose: Pose, shape: Shape) -> Image.Image:
    whole = np.array_equal(pose.matrix[:2, :2], np.eye(2))
    pixels = np.asarray(image).reshape(image.height, image.width, -1)
    return image.transform(
        shape[::-1],
        Image.Transform.AFFINE,
        pose.inverse.matrix[:2].ravel().tolist(),
        Image.Resampling.NEAREST if whole else Image.Resampling.BICUBIC,
        fillcolor=_usual(border(np.moveaxis(pixels, 2, 0)).T),
    )


def _negative(image: Image.Image) -> Image.Image:
    bands = zip(image.getbands(), image.split(), strict=True)
    flipped = [band if name == "A" else band.point(lambda v: 255 - v) for name, band in bands]
    return Image.merge(image.mode, flipped)


def _usual(colours: Array) -> tuple[int, ...]:
    return tuple(np.sort(colours, axis=0)[len(colours) // 2].tolist())
