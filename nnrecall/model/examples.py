"""Training pictures, as a model keeps them."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey, Mask, Shape, Words, grouped, pack, spans, unpack


class Example(NamedTuple):
    """One training picture."""

    label: str
    name: str
    """Where it came from, for messages."""
    pattern: Mask
    """True is light."""
    tones: Grey | None = None
    """Its 8-bit grey levels, kept only where two levels would lose too much."""
    metrics: tuple[float, ...] = ()
    """How a glyph sits in its line of text; empty for any other picture."""
    colours: Array | None = None
    """Its RGBA pixels, if it has colour or transparency. Those of a large one are shrunk."""

    @property
    def content(self) -> tuple[Any, ...]:
        """What two examples share if they are the same picture."""
        tones = b"" if self.tones is None else self.tones.tobytes()
        colours = b"" if self.colours is None else self.colours.tobytes()
        return self.pattern.shape, np.packbits(self.pattern).tobytes(), tones, colours


@dataclass(frozen=True, eq=False)
class Examples(Sequence[Example]):
    """Examples in canonical order, packed column by column as in the model file."""

    classes: list[str]
    names: list[str]
    metrics: dict[str, list[float]]
    targets: Array
    shapes: Array
    words: Words
    has_tones: Mask
    tones: Grey
    colour_shapes: Array
    colours: Array

    @classmethod
    def collect(cls, examples: Iterable[Example]) -> Self:
        """Order examples by label and content, so that file order leaves no trace. Drop repeats."""
        unique: dict[tuple[Any, ...], Example] = {}
        for example in sorted(examples, key=lambda example: example.name, reverse=True):
            shape, bits, tones, colours = example.content
            # Sorting by checksum spreads look-alikes through their class.
            key = example.label, zlib.crc32(bits), shape, bits, tones, colours, example.metrics
            unique[key] = example
        return cls.packed([unique[key] for key in sorted(unique)])

    @classmethod
    def packed(cls, kept: Sequence[Example]) -> Self:
        """Keep the order given, which must be that of the labels."""
        _, bits, tones, colours = zip(*(example.content for example in kept), strict=True)
        classes = sorted({example.label for example in kept})
        target_of = {label: target for target, label in enumerate(classes)}
        return cls(
            classes,
            [example.name for example in kept],
            {str(i): list(each.metrics) for i, each in enumerate(kept) if each.metrics},
            np.array([target_of[example.label] for example in kept], dtype=np.int32),
            np.array([example.pattern.shape for example in kept], dtype=np.int32),
            np.frombuffer(b"".join(each + bytes(-len(each) % 8) for each in bits), np.uint64),
            np.array([example.tones is not None for example in kept]),
            np.frombuffer(b"".join(tones), np.uint8),
            np.array(
                [(0, 0) if e.colours is None else e.colours.shape[:2] for e in kept], np.int32
            ),
            np.frombuffer(b"".join(colours), np.uint8),
        )

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, i: Any) -> Any:
        i = range(len(self))[i]
        return Example(
            self.label(i),
            self.names[i],
            self.patterns(np.array([i]))[0],
            self.greys(np.array([i]))[0] if self.has_tones[i] else None,
            tuple(self.metrics.get(str(i), ())),
            self.pixels(i) if self.colour_shapes[i, 0] else None,
        )

    def label(self, i: int) -> str:
        return self.classes[int(self.targets[i])]

    def take(self, which: Array) -> Examples:
        return self if len(which) == len(self) else self.packed([self[i] for i in which])

    @property
    def ranks(self) -> Array:
        """Each example's place within its class."""
        return np.arange(len(self)) - np.searchsorted(self.targets, self.targets)

    def spread(self, most: int) -> Array:
        """Return at most so many examples, but at least one, evenly from all."""
        count = max(1, min(most, len(self)))
        return np.arange(count) * len(self) // count

    def by_shape(self, which: Array) -> Iterator[Array]:
        """Yield places in `which`, in batches whose examples have one shape."""
        for places in grouped(map(tuple, self.shapes[which].tolist())):
            for span in spans(len(places), int(self.shapes[which[places[0]]].prod())):
                yield np.array(places[span])

    def patterns(self, which: Array) -> Mask:
        """Return the patterns of examples that have one shape."""
        height, width = self.shapes[which[0]].tolist()
        places = self._word_starts[which, None] + np.arange(-(-height * width // 64))
        return unpack(self.words[places], height, width)

    def greys(self, which: Array) -> Grey:
        """Return the grey levels of examples of one shape: tones if kept, else two levels."""
        greys = self.patterns(which) * np.uint8(255)
        for grey, i in zip(greys, which, strict=True):
            if self.has_tones[i]:
                grey.flat = self.tones[self._tone_starts[i] :][: grey.size]
        return greys

    def pixels(self, i: int, whole: bool = False) -> Array:
        """Return an example's RGBA, or else its grey as RGB. With `whole`, in its full size."""
        height, width = self.colour_shapes[i].tolist()
        if not height:
            return np.dstack([self.greys(np.array([i]))[0]] * 3)
        start = self._colour_starts[i]
        kept = self.colours[start : start + height * width * 4].reshape(height, width, 4)
        if not whole or (self.shapes[i] == (height, width)).all():
            return kept
        return np.asarray(Image.fromarray(kept).resize(self.shapes[i, ::-1].tolist()))

    def framed(self, frame: Shape, paper: bool) -> Words:
        """Return all patterns packed, each in the middle of a frame of paper."""
        if (self.shapes == frame).all():
            return self.words.reshape(len(self), -1)
        packed = np.empty((len(self), -(-frame[0] * frame[1] // 64)), dtype=np.uint64)
        for i in range(len(self)):
            pattern, framed = self.patterns(np.array([i]))[0], np.full(frame, paper)
            top, left = np.subtract(frame, pattern.shape) // 2
            framed[top : top + pattern.shape[0], left : left + pattern.shape[1]] = pattern
            packed[i] = pack(framed[None])
        return packed

    @cached_property
    def _word_starts(self) -> Array:
        return _starts(-(-self.shapes.prod(axis=1, dtype=np.int64) // 64))

    @cached_property
    def _colour_starts(self) -> Array:
        return _starts(4 * self.colour_shapes.prod(axis=1, dtype=np.int64))

    @cached_property
    def _tone_starts(self) -> Array:
        return _starts(self.shapes.prod(axis=1, dtype=np.int64) * self.has_tones)


def _starts(lengths: Array) -> Array:
    starts: Array = np.cumsum(lengths) - lengths
    return starts
