"""Where a model's frame lies in a picture, and moving pixels between the two.

A box is a row (top, left, height, width): the frame's place, in the picture's pixels.
"""

from typing import Any

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.vision.filters import border
from nnrecall.vision.ink import ink_boxes

Shape = tuple[int, int]


def size_text(shape: Any) -> str:
    return f"{shape[1]}x{shape[0]}"


def centred(frame: Shape, picture: Shape) -> Array:
    """Return the box of a frame at its own scale, in the middle of the picture."""
    return np.array([*np.trunc(np.subtract(picture, frame) / 2), *frame])


def fitted(frame: Shape, picture: Shape) -> Array:
    """Return the box of a frame scaled, in proportion, to just hold the picture."""
    size = np.multiply(frame, np.divide(picture, frame).max())
    return np.array([*(picture - size) / 2, *size])


def matching_ink(frame: Shape, stored: Array, seen: Array, *, scaled: bool) -> Array:
    """Return the boxes that lay each stored ink box on the one seen: by shift, or also by scale."""
    scale = seen[:, 2:] / stored[:, 2:] if scaled else np.ones((len(seen), 2))
    # A thin stroke's width says little about scale, so stay close to the longer side's.
    longer = np.take_along_axis(scale, stored[:, 2:].argmax(axis=1)[:, None], axis=1)
    scale = np.clip(scale, longer / 1.15, longer * 1.15)
    corner = seen[:, :2] + seen[:, 2:] / 2 - (stored[:, :2] + stored[:, 2:] / 2) * scale
    return np.concatenate([corner if scaled else np.floor(corner), scale * frame], axis=1)


def into_frame(ink: Mask, which: Array, boxes: Array, frame: Shape) -> Mask:
    """Return what each box covers of the picture `which`, in the frame's size."""
    return _sample(ink, which, boxes[:, :2], boxes[:, 2:] / frame, frame)


def out_of_frame(frames: Mask, boxes: Array, picture: Shape) -> Mask:
    """Return each frame drawn into its box on blank paper of the picture's size."""
    step = frames.shape[1:] / boxes[:, 2:]
    return _sample(frames, np.arange(len(frames)), -boxes[:, :2] * step, step, picture)


def resized(grey: Grey, frame: Shape) -> Grey:
    """Return the picture smoothly `fitted` into a frame, on the colour of its border."""
    if grey.shape == frame:
        return grey
    scale = np.divide(frame, grey.shape).min()
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    result = np.full(frame, np.median(border(grey[None])), dtype=grey.dtype)
    top, left = (frame[0] - height) // 2, (frame[1] - width) // 2
    smooth = Image.Resampling.BOX if scale < 1 else Image.Resampling.BILINEAR
    result[top : top + height, left : left + width] = Image.fromarray(grey).resize(
        (width, height), smooth
    )
    return result


def unresized(pattern: Mask, picture: tuple[int, ...]) -> Mask:
    """Undo `resized`: bring a pattern back to the size of the picture that it came from."""
    if pattern.shape == picture:
        return pattern
    shape = picture[0], picture[1]
    whole: Mask = out_of_frame(pattern[None], fitted(pattern.shape, shape)[None], shape)[0]
    return whole


class ShiftFinder:
    """Finds where some stored frames fit best in pictures of one size, over all shifts at once."""

    def __init__(self, frames: Mask, picture: Shape) -> None:
        # The correlation wraps around, which is harmless while the ink is inside the picture.
        self._size = (max(frames.shape[1], picture[0]), max(frames.shape[2], picture[1]))
        boxes = ink_boxes(frames)
        self._middles = boxes[:, :2] + boxes[:, 2:] // 2
        ink = np.count_nonzero(frames, axis=(1, 2))
        spread = np.sqrt(ink * (1 - ink / np.prod(self._size)) + 1).astype(np.float32)
        self._spectra = np.fft.rfft2(frames / spread[:, None, None], self._size).conj()
        self._spectra[:, 0, 0] = 0

    def each_corner(self, ink: Mask) -> Array:
        """Return a row (top, left) for each frame: where it fits best."""
        return self._corners(self._fits(ink).argmax(axis=1), self._middles)

    def best_corners(self, ink: Mask, count: int) -> Array:
        """Return where the frames fit best on average, then the `count` best fits of any one."""
        fits = self._fits(ink)
        best = np.argsort(-fits.max(axis=1), kind="stable")[:count]
        peaks = [fits.sum(axis=0).argmax(), *fits[best].argmax(axis=1)]
        return self._corners(np.array(peaks), self._middles[[best[0], *best]])

    def _fits(self, ink: Mask) -> Array:
        spectrum = np.fft.rfft2(ink.astype(np.float32), self._size)
        return np.fft.irfft2(self._spectra * spectrum, self._size).reshape(len(self._spectra), -1)

    def _corners(self, peaks: Array, middles: Array) -> Array:
        wrapped = np.stack(np.unravel_index(peaks, self._size), axis=1)
        corners: Array = (wrapped + middles) % self._size - middles
        return corners


def _sample(source: Mask, which: Array, origin: Array, step: Array, shape: Shape) -> Mask:
    """Take the nearest pixels on a grid, so that noise stays independent. Outside is paper."""
    count, height, width = source.shape
    if (height, width) == shape and not origin.any() and (step == 1).all():
        return source[which]
    if not len(which):
        return np.zeros((0, *shape), dtype=bool)
    padded = np.zeros((count, height + 1, width + 1), dtype=bool)
    padded[:, :-1, :-1] = source
    places = []
    for axis, (length, limit) in enumerate(zip(shape, (height, width), strict=True)):
        centres = origin[:, axis, None] + step[:, axis, None] * (np.arange(length) + 0.5)
        places.append(np.clip(np.floor(centres + 1e-9), -1, limit).astype(np.intp))
    rows = padded[which[:, None], places[0]]
    return np.ascontiguousarray(rows[np.arange(len(rows))[:, None], :, places[1]].swapaxes(1, 2))
