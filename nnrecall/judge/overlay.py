"""An example laid over a picture, to a fraction of a pixel, and the places where they differ."""

import math
from functools import cached_property

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask
from nnrecall.judge.net import NET, Pair
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.components import Components
from nnrecall.vision.filters import box_means, dilated
from nnrecall.vision.pose import Pose
from nnrecall.vision.refining import gauss_newton

COARSEST = 32  # pixels; alignment starts at about this size
STEPS = 3  # of alignment, at each size
SETTLED = 0.05  # pixels
WINDOW, SLIDE = 15, 1.5  # pixels: the parts that move as one, and how far
STIFF = 1e-3  # a mean squared slope; where there is less, nothing shows how a part has moved
NOTHING = 0.1  # of the example's range: the net never learned to mind less
LIKELY = 0  # the log odds from which a pixel differs
_FREE = np.ones(4, bool)  # x, y, scale and angle


class Overlay:
    """Takes bytes of grey, and the pose of the example in the picture, good to a few percent.

    Both are compared in the example's frame, shrunk by `zoom` or more, so that neither is
    enlarged. `known` says which of the picture's pixels count.
    """

    def __init__(
        self, example: Array, picture: Array, pose: Pose, zoom: float = 1, known: Mask | None = None
    ) -> None:
        shown = np.ones(picture.shape, bool) if known is None else known
        self._example, self._picture = _planes(example), _planes(picture, shown)
        self.pose = pose
        self.zoom = zoom = max(zoom, 1, 1 / float(pose.scale.min()))
        octaves = max(int(math.log2(math.sqrt(example.size) / zoom / COARSEST)), 0)
        for octave in range(octaves, 0, -1):
            self._aligned(zoom * 2**octave)
        self._rigid = self._aligned(zoom)

    @property
    def likeness(self) -> float:
        """The correlation of their slopes: near 1 only if most edges lie on one another."""
        *levels, weights, _ = self._rigid
        expected, seen = (
            np.hstack([(np.diff(each, axis=a, prepend=0) * weights) for a in (0, 1)])
            for each in levels
        )
        powers = np.vdot(expected, expected) * np.vdot(seen, seen)
        return float(np.vdot(expected, seen) / np.sqrt(powers + 1e-9))

    @cached_property
    def pair(self) -> Pair:
        return _bent(self._rigid)

    @cached_property
    def odds(self) -> Array:
        """The log odds that each pixel of the `pair` differs in a way that matters."""
        expected, seen, weights, _ = self.pair
        if np.abs(box_means((seen - expected) * weights, 3)).max() < NOTHING:
            return np.full(seen.shape, -np.inf)
        return NET(self.pair.planes())[: len(seen), : seen.shape[1], 0]

    def places(self) -> Components:
        """Return the parts of the `pair` that differ, each with a pixel's margin."""
        return Components(dilated(self.odds[None] > LIKELY, 1)[0])

    def in_picture(self, boxes: Boxes) -> Boxes:
        """Return where boxes of the `pair` lie in the picture."""
        left, top, right, bottom = (self.pose @ self._shrunk).around(boxes)
        width, height = self._picture[0].size
        return Boxes(left, top, np.minimum(right, width), np.minimum(bottom, height))

    def _aligned(self, zoom: float) -> Pair:
        """Shrink both by `zoom`, and move the pose by least squares that heed misfits less."""
        (expected,), self._shrunk = _reduced(self._example, zoom)
        planes, enlarged = _reduced(self._picture, zoom * float(self.pose.scale.min()))
        middle = np.divide(expected.size, 2)
        for step in range(STEPS + 1):
            matrix = (enlarged.inverse @ self.pose @ self._shrunk).matrix[:2].ravel().tolist()
            seen, shown = (
                np.asarray(each.transform(expected.size, Image.Transform.AFFINE, matrix, smooth))
                for each, smooth in zip(planes, _SMOOTHING, strict=True)
            )
            pair = Pair.of(np.asarray(expected), seen, _inner(shown > 0.9))
            if step == STEPS or min(seen.shape) < 3:
                break
            seen, drawn = (
                255 * box_means(each[None, None], 3) for each in (pair.seen, pair.expected)
            )
            x, y, growth, turn = gauss_newton(seen, drawn, pair.trust, _FREE)[0]
            if max(abs(x), abs(y), math.hypot(growth, turn) * middle.max()) < SETTLED:
                break
            moved = Pose.upright(middle + np.array([x, y]), 1 + growth) @ Pose.turned(
                math.degrees(turn)
            )
            self.pose @= self._shrunk @ moved @ Pose.upright(-middle) @ self._shrunk.inverse
        return pair


_SMOOTHING = Image.Resampling.BICUBIC, Image.Resampling.NEAREST


def _inner(shown: Mask) -> Array:
    """Return weights without the outermost pixels, which another frame may cut otherwise."""
    return np.float32(1) * ~dilated(np.pad(~shown, 1, constant_values=True)[None], 1)[0, 1:-1, 1:-1]


def _bent(pair: Pair) -> Pair:
    """Let each part of the picture slide a little, as the words of a caption do at another scale.

    This is Lucas and Kanade's flow, along each axis in turn.
    """
    expected, seen, weights, gain = pair
    for axis in (0, 1) if min(seen.shape) > 1 else ():
        slope, slide, unbent = np.gradient(box_means(expected, 3), axis=axis), 0 * seen, seen
        stiffness = box_means(weights * slope**2, WINDOW) + STIFF
        for _ in range(STEPS):
            pull = box_means(weights * slope * box_means(expected - seen, 3), WINDOW)
            slide = np.clip(slide + box_means(pull / stiffness, WINDOW // 2), -SLIDE, SLIDE)
            seen = _slid(unbent, slide, axis)
    return Pair(expected, seen, weights, gain)


def _slid(levels: Array, slide: Array, axis: int) -> Array:
    last = levels.shape[axis] - 1
    places = (np.indices(levels.shape)[axis] + slide).clip(0, last)
    before = np.minimum(places.astype(np.intp), last - 1)
    first, second = (np.take_along_axis(levels, before + i, axis) for i in (0, 1))
    slid: Array = first + (places - before) * (second - first)
    return slid


def _planes(*planes: Array) -> list[Image.Image]:
    return [Image.fromarray(each.astype(np.float32)) for each in planes]


def _reduced(planes: list[Image.Image], zoom: float) -> tuple[list[Image.Image], Pose]:
    """Return the planes shrunk, and the pose of the result in what was given."""
    size = np.maximum(np.rint(np.divide(planes[0].size, max(zoom, 1))), 1).astype(int)
    small = [each.resize(size.tolist(), Image.Resampling.HAMMING) for each in planes]
    return small, Pose.upright(scale=planes[0].size / size)
