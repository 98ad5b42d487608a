"""Finding the pose in which a frame lies on a picture."""

import math

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey, Mask, Shape, spans
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.filters import border
from nnrecall.image.pose import Pose

STRETCH = 1.15  # how far the scales in x and y may differ


def centred(frame: Shape, picture: Shape) -> Pose:
    """Lay a frame, at its own scale, in the middle of the picture."""
    return Pose.upright(np.trunc(np.subtract(picture, frame)[::-1] / 2))


def stretched(frame: Shape, picture: Shape) -> Pose:
    """Lay the frame over the whole picture, whatever their proportions."""
    return Pose.upright(scale=np.divide(picture, frame)[::-1])


def fitted(frame: Shape, picture: Shape) -> Pose:
    """Scale a frame, in proportion, to just hold the picture."""
    scale = np.divide(picture, frame).max()
    return Pose.upright((picture - np.multiply(frame, scale))[::-1] / 2, scale)


def moved_onto(stored: Boxes, seen: Boxes) -> Pose:
    """Lay the middle of each stored shape on that of the one seen."""
    return Pose.upright(np.floor(seen.middle - stored.middle))


def scaled_onto(stored: Boxes, seen: Boxes) -> Pose:
    """Lay the box of each stored shape on that of the one seen."""
    scale = seen.size / stored.size
    # A thin stroke's width says little about scale, so stay close to the longer side's.
    longer = np.where(stored.width > stored.height, scale[:, 0], scale[:, 1])[:, None]
    scale = np.clip(scale, longer / STRETCH, longer * STRETCH)
    return Pose.upright(seen.middle - stored.middle * scale, scale)


def resized(grey: Grey, frame: Shape) -> Grey:
    """Return what a `fitted` frame holds, smoothly resampled, on the colour of the border."""
    if grey.shape == frame:
        return grey
    scale = np.divide(frame, grey.shape).min()
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    result = np.full(frame, np.median(border(grey[None])), dtype=grey.dtype)
    top, left = (frame[0] - height) // 2, (frame[1] - width) // 2
    smooth = Image.Resampling.BOX if scale < 1 else Image.Resampling.BILINEAR
    scaled = Image.fromarray(grey).resize((width, height), smooth)
    result[top : top + height, left : left + width] = np.asarray(scaled)
    return result


class ShiftFinder:
    """Finds where some stored frames fit best in pictures of one size, over all shifts at once.

    It looks at blocks of `step` x `step` pixels, and is off by up to half of one.
    """

    def __init__(self, frames: Mask, picture: Shape, step: int = 1) -> None:
        self.step, frames = step, _blocks(frames, step)
        picture = -(-picture[0] // step), -(-picture[1] // step)
        # The correlation wraps around, which is harmless while the ink is inside the picture.
        self._size = (max(frames.shape[1], picture[0]), max(frames.shape[2], picture[1]))
        self._middles = ink_boxes(frames > 0).middle.astype(int)
        totals = frames.sum(axis=(1, 2))
        power = np.square(frames).sum(axis=(1, 2)) - totals**2 / math.prod(self._size)
        spread = np.sqrt(power + 1)
        self._spectra = np.fft.rfft2(frames / spread[:, None, None], self._size).conj()
        self._spectra[:, 0, 0] = 0

    def each_corner(self, ink: Mask) -> Array:
        """Return a row (left, top) for each frame: where it fits one picture best."""
        return self._corners(self._fits(ink[None])[0].argmax(axis=1), self._middles)

    def best_corners(self, ink: Mask, count: int) -> Array:
        """Return for each picture where the frames fit best on average, and then the `count`
        best fits of any one."""
        parts = spans(len(ink), 2 * self._spectra.size, 1 << 18)
        return np.concatenate([self._best(self._fits(ink[part]), count) for part in parts])

    def _best(self, fits: Array, count: int) -> Array:
        best = np.argsort(-fits.max(axis=2), kind="stable")[:, :count]
        each = np.take_along_axis(fits.argmax(axis=2), best, axis=1)
        peaks = np.column_stack([fits.sum(axis=1).argmax(axis=1), each])
        return self._corners(peaks, self._middles[np.column_stack([best[:, 0], best])])

    def _fits(self, ink: Mask) -> Array:
        """Return the correlations, of shape (pictures, frames, shifts)."""
        spectra = np.fft.rfft2(_blocks(ink, self.step), self._size)[:, None]
        fits = np.fft.irfft2(self._spectra * spectra, self._size)
        return fits.reshape(*fits.shape[:2], -1)

    def _corners(self, peaks: Array, middles: Array) -> Array:
        wrapped = np.stack(np.unravel_index(peaks, self._size)[::-1], axis=-1)
        corners: Array = (wrapped + middles) % self._size[::-1] - middles
        return corners * self.step


def _blocks(ink: Mask, step: int) -> Array:
    """Return the share of ink in each block."""
    shares: Array = ink.astype(np.float32)
    for axis in (1, 2) if step > 1 else ():
        shares = np.add.reduceat(shares, np.arange(0, ink.shape[axis], step), axis) / step
    return shares
