"""The examples as they might have been taken another time, and what kind of pictures they are."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.filters import local_range
from nnrecall.image.framing import SIDE, squared
from nnrecall.image.marks import stroke_widths
from nnrecall.image.pose import Pose
from nnrecall.image.strokes import grid_weights

SHIFT, ZOOM, TURN = 0.035, 0.05, 2.5  # standard deviations: of the side, of the size, in degrees
LEAN, OFF_CENTRE, SHARPEST, SOFTEST = 0.6, 0.4, 0.02, 0.2  # of the edge of a shadow
SHALLOWEST, DEEPEST = 0.35, 0.5  # half of the light that a shadow takes
STILL, WHITE = 0.7, 245  # how much less a relit picture moves; a level
UNLIT, ALL_OVER = 2, 3  # the variant that is only moved, and the one whose wall is shaded too
OPPOSED = 0.12, 0.3  # from the first share of their correlations to the second, polarity is mixed
SOLID = 0.14, 0.2  # of its length: from the first thickness to the second, a shape is a silhouette
SHADED = 0.05, 0.25  # the same for the share of middle greys that lie on no steep edge


def variant(greys: Grey, number: int, shaded: float) -> Grey:
    """Return the pictures moved a little and, as far as they are `shaded`, relit."""
    random, lit = np.random.default_rng(number), shaded * (number != UNLIT)
    greys = _moved(greys, 1 - STILL * lit, random)
    # A lamp may shade the thing alone, and leave the wall behind it white.
    return np.where(
        (greys > WHITE) & (number != ALL_OVER), greys, _lit_from_the_side(greys, lit, random)
    )


def _moved(greys: Grey, amount: float, random: np.random.Generator) -> Grey:
    """Shift, scale and turn each picture a little. Its border goes on."""
    size, room = np.array(greys.shape[:0:-1]), max(greys.shape[1:]) // 4 + 1
    padded, pictures = np.pad(greys, [(0, 0), (room, room), (room, room)], "edge"), []
    for each, (x, y, zoom, turn) in zip(
        padded, amount * random.normal(size=(len(greys), 4)).clip(-2, 2), strict=True
    ):
        middle = room + size * (0.5 + SHIFT * np.array([x, y]))
        pose = (
            Pose.upright(middle, 1 + ZOOM * zoom)
            @ Pose.turned(TURN * turn)
            @ Pose.upright(-size / 2)
        )
        matrix, smooth = pose.matrix[:2].ravel().tolist(), Image.Resampling.BILINEAR
        pictures.append(
            Image.fromarray(each).transform(size.tolist(), Image.Transform.AFFINE, matrix, smooth)
        )
    return np.array(pictures)


def _lit_from_the_side(greys: Grey, depth: float, random: np.random.Generator) -> Grey:
    """Cast a shadow over about half of each picture, up to this `depth`, from 0 to 1."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in greys.shape[1:]), indexing="ij")
    lean, edge, softness, shade = random.uniform(
        [-LEAN, -OFF_CENTRE, SHARPEST, depth * SHALLOWEST],
        [LEAN, OFF_CENTRE, SOFTEST, depth * DEEPEST],
        (len(greys), 4),
    ).T[..., None, None]
    side = random.choice([-1, 1], (len(greys), 1, 1))
    light = 1 - shade + shade * np.tanh((side * x + lean * y + edge) / softness)
    grain = random.normal(size=greys.shape).clip(0) * (light < 0.5)  # which shows in the dark
    return np.asarray(greys * light + grain, np.uint8)


def solidity(ink: Array) -> Array:
    """Say for each drawing, from 0 to 1, how far it is a silhouette and not made of strokes."""
    solid = ink > 0.5
    thickness: Array = stroke_widths(solid) / ink_boxes(solid).size.max(axis=1)
    return np.asarray(np.interp(thickness, SOLID, (0, 1)))


def shading(greys: Grey) -> Array:
    """Say for each picture, from 0 to 1, how far it has continuous tones. Margins do not count."""
    levels: Array = greys - greys.min(axis=(1, 2), keepdims=True).astype(np.float32)
    levels /= levels.max(axis=(1, 2), keepdims=True) + 1
    steps = local_range(levels)
    soft = (np.abs(levels - 0.5) < 0.35) & (steps < 0.25) & (steps > 0)
    return np.interp(soft.sum(axis=(1, 2)) / ((steps > 0).sum(axis=(1, 2)) + 1), SHADED, (0, 1))


def polarities(greys: list[Grey]) -> float:
    """Say from 0 to 1 how far some pictures are like the negatives of the others, in the middle."""
    squares = squared(greys)
    fine, coarse = (grid_weights(SIDE, 16, width) for width in (0.7, 3))
    detail = fine @ squares @ fine.T - coarse @ squares @ coarse.T
    detail = detail[:, 3:-3, 3:-3].reshape(len(greys), -1)
    detail /= np.linalg.norm(detail, axis=1, keepdims=True) + 1e-6
    alike = np.triu(detail @ detail.T, 1)
    opposed = np.square(alike.clip(max=0)).sum() / (np.square(alike).sum() + 1)
    return float(np.interp(opposed, OPPOSED, (0, 1)))
