"""Finding the places at which a picture has every opaque pixel of a template, unchanged."""

from functools import cached_property

import numpy as np

from nnrecall.arrays import Array, Mask, spans
from nnrecall.compiled import Kernel
from nnrecall.image.colour import background_range, to_ycc
from nnrecall.image.filters import dilated
from nnrecall.image.templates import BEHIND, RING, STICKS_OUT, Template
from nnrecall.match.propose.sliding.probes import GREEN
from nnrecall.match.propose.sliding.scene import Scene

FEWEST = 12  # opaque pixels; fewer can be anything's
RUN = 256  # places that are tested at once
ROUNDING = 1.5  # levels
AT_ONCE = 1 << 16  # comparisons


class ExactSearch:
    """Looks for the sharpest step between two pixels, and then tests ever more of the rest."""

    def __init__(self, template: Template) -> None:
        self._template, solid = template, (template.alpha == 1) & (template.extent > 0)
        paint = np.moveaxis(template.paint, 0, 2).round().astype(np.uint8)
        green = paint[..., GREEN].astype(np.int16)
        steps = np.zeros((2, *green.shape), np.int16)
        steps[0, :-1] = np.abs(green[1:] - green[:-1]) * (solid[1:] & solid[:-1])
        steps[1, :, :-1] = np.abs(np.diff(green)) * (solid[:, 1:] & solid[:, :-1])
        self.possible = bool(steps.any() and solid.sum() >= FEWEST and not template.one_ink)
        if self.possible:
            across, y, x = np.unravel_index(steps.argmax(), steps.shape)
            rest = np.argwhere(solid)[np.argsort(-steps.max(axis=0)[solid], kind="stable")]
            points = np.vstack([(y, x), (y + 1 - across, x + across), rest])
            self._values, self._corner = paint[*points.T], points.min(axis=0)
            self._points, self._width = points - self._corner, int(np.ptp(points[:, 1]))

    def __call__(self, scene: Scene) -> Array:
        """Return rows of (x, y) for the template's corner."""
        (height, width), green = scene.shape, scene.levels(1, GREEN).ravel()
        offsets, pixels = self._points @ (width, 1), scene.pixels.reshape(height * width, -1)
        size = max(len(green) - int(offsets.max()), 0)
        one, other = green[offsets[0] :][:size], green[offsets[1] :][:size]
        places = _pairs.choose(size * 4e-10)(one, other, *self._values[:2, GREEN])
        places, done = places[places % width + self._width < width], 0
        while len(places) and done < len(offsets):
            some = slice(done, done := done + min(max(AT_ONCE // len(places), 1), 8 + 99 * done))
            seen = pixels.take(places[:, None] + offsets[some], axis=0)
            places = places[(seen == self._values[some]).reshape(len(places), -1).all(axis=1)]
        corners: Array = np.column_stack(np.divmod(places, width)[::-1]) - self._corner[::-1]
        return corners

    def is_whole(self, scene: Scene, corners: Array) -> Mask:
        """Tell the copies through which only the colours around them show."""
        whole = np.ones(len(corners), bool)
        if self._template.opaque:
            return whole
        (height, width), ((y, x), paint, clear, far) = scene.shape, self._margin
        for rows in spans(len(corners), len(x)):
            left, top = corners[rows].T[..., None]
            places = (top + y).clip(0, height - 1) * width + (left + x).clip(0, width - 1)
            seen = scene.pixels.reshape(height * width, -1).take(places, axis=0)
            seen = to_ycc(np.moveaxis(seen, 2, 1) * np.ones((3, 1), np.float32))
            own, around = np.split(seen, [len(clear)], axis=2)
            least, most = background_range(around, around[..., far], 0)
            through = own - paint
            fits = (through >= clear * least - ROUNDING) & (through <= clear * most + ROUNDING)
            whole[rows] = fits.all(axis=(1, 2))
        return whole

    @cached_property
    def _margin(self) -> tuple[Array, Array, Array, Array]:
        """The pixels that are not solid, and then those around; the paint and clearness of the
        first; and which of the others lie far out."""
        paint, alpha, extent = self._template.padded(BEHIND)[:3]
        own, around = (extent > 0) & (alpha < 1), ~dilated(extent[None] > 0, RING)[0]
        around &= np.indices(around.shape).sum(axis=0) % 3 == 0  # a stroke crosses some of these
        points = np.hstack([np.nonzero(own), np.nonzero(around)]) - BEHIND
        far = np.flatnonzero(~dilated(extent[None] > 0, STICKS_OUT)[0][around])
        return points, to_ycc(paint[None, :, own]), 1 - alpha[own], far


def _pairs_loop(one: Array, other: Array, first: np.uint8, second: np.uint8) -> Array:
    """Return the places at which `one` is `first` and `other` is `second`."""
    places, count = np.empty(len(one), np.intp), 0
    for start in range(0, len(one), RUN):
        a, b, met = one[start : start + RUN], other[start : start + RUN], False
        for i in range(len(a)):
            met |= (a[i] == first) & (b[i] == second)
        for i in range(len(a) if met else 0):
            if a[i] == first and b[i] == second:
                places[count], count = start + i, count + 1
    return places[:count]


def _pairs_arrays(one: Array, other: Array, first: np.uint8, second: np.uint8) -> Array:
    return np.flatnonzero((one == first) & (other == second))


_pairs = Kernel(_pairs_loop, twin=_pairs_arrays, exact=True)
