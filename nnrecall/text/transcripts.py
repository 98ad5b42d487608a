"""Teaching a font from ordinary lines, each with its text in a file beside it.

The lines are first aligned by how characters usually look. Then each is aligned again by how the
other lines write them, and is kept only if those agree with it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Words, grouped, median, pack
from nnrecall.engines.nearest import distances
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.coverage import SOLID
from nnrecall.io.pixels import Pixels
from nnrecall.model.examples import Example
from nnrecall.text.font import shape_codes, shape_frames
from nnrecall.text.forced_alignment import Transcript, transcribe
from nnrecall.text.guide import Guide
from nnrecall.text.pieces import Pieces
from nnrecall.text.spacing import SPREAD_OUT, UNSPACED
from nnrecall.text.specimens import Sample, measured, on_one_canvas, samples_of
from nnrecall.text.teach import best_transcript, mismatch, words_of

ROUNDS = 2
NEARER = 0.6  # times as far as its own class: a glyph so near another one is that character
JURY = 40  # glyphs of each character, at the most, are asked about all others
WITNESSES = 2  # glyphs in other lines that must show this


class TranscribedLine(NamedTuple):
    name: str
    picture: Pixels
    text: str

    @property
    def labels(self) -> list[str]:
        return [label for word in words_of(self.text) for label in word]


def transcribed(
    given: Sequence[TranscribedLine], threshold: int | None
) -> list[list[Example] | str]:
    """Return for each line its glyphs, or why it is passed over."""
    found = [
        best_transcript(each.picture, each.labels, threshold) if each.labels else None
        for each in given
    ]
    for _ in range(ROUNDS if len(given) > 1 else 0):
        guides = _guides(list(map(_samples, given, found)))
        found = [
            old and transcribe(old.lines, line.labels, guides)
            for line, old in zip(given, found, strict=True)
        ]
    lines = list(map(_samples, given, found))
    unspaced = not any(" " in each.text.strip() for each in given) and any(map(_has_gaps, lines))
    results: list[list[Example] | str] = []
    for line, transcript, samples, odd in zip(
        given, found, lines, _disagreements(lines), strict=True
    ):
        if not transcript:
            results.append("it shows no glyphs")
        elif not transcript.complete or odd:
            results.append(odd or mismatch(transcript, line.labels))
        else:
            measures = [
                each._replace(gap=UNSPACED) if unspaced else each for each in measured(samples)
            ]
            results.append(on_one_canvas(line.name, samples, measures))
    return results


def _samples(line: TranscribedLine, found: Transcript | None) -> list[Sample]:
    return samples_of(found, words_of(line.text)) if found and found.complete else []


def _has_gaps(samples: list[Sample]) -> bool:
    if len(samples) < 2:
        return False
    gaps = np.diff([each.left for each in samples]) - [each.ink.shape[1] for each in samples[:-1]]
    return bool(gaps.max() > median(gaps) + SPREAD_OUT * measured(samples)[0].unit)


def _codes(samples: list[Sample]) -> Words:
    """Code glyphs without regard to their size."""
    pieces = Pieces.side_by_side([each.ink for each in samples])
    return pack(shape_codes(shape_frames(pieces, pieces.singles())))


def _guides(lines: list[list[Sample]]) -> dict[str, Guide]:
    """Return for each character the glyph that is most like its fellows."""
    glyphs = [pair for line in lines if line for pair in zip(line, measured(line), strict=True)]
    guides = {}
    for places in grouped(sample.label for sample, _ in glyphs):
        some = places[:: 1 + len(places) // 50]
        codes = _codes([glyphs[i][0] for i in some])
        typical = distances(codes, codes).sum(axis=1).argmin()
        sample, (unit, baseline, *_) = glyphs[some[typical]]
        left, top, right, bottom = (int(side[0]) for side in ink_boxes(sample.ink[None] >= SOLID))
        sides = (baseline - top) / unit, (baseline - bottom) / unit, (right - left) / unit
        guides[sample.label] = Guide(
            np.pad(sample.ink[top:bottom, left:right], 1), *sides, known=True
        )
    return guides


def _disagreements(lines: list[list[Sample]]) -> Iterator[str]:
    """Say of each line whether other lines give one of its glyphs another name, as after a typo."""
    samples = [each for line in lines for each in line]
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    labels = np.array([each.label.lower() for each in samples])  # shape does not tell o from O
    codes = _codes(samples) if samples else np.zeros((0, 1), np.uint64)
    jurors = [x for places in grouped(labels.tolist()) for x in places[:: 1 + len(places) // JURY]]
    for number, line in enumerate(lines):
        odd, first = "", owners.searchsorted(number)
        others = np.array(jurors, int)[owners[jurors] != number]
        known = np.flatnonzero(np.isin(labels[first : first + len(line)], labels[others])) + first
        for i, apart in zip(
            known, distances(codes[known], codes[others]) if len(known) else (), strict=True
        ):
            nearest = apart.argsort(kind="stable")[:WITNESSES]
            seen = set(labels[others[nearest]].tolist())
            if (
                len(seen) == 1
                and apart[nearest].max() < NEARER * apart[labels[others] == labels[i]].min()
            ):
                odd = f"its {samples[i].label!r} looks like the {seen.pop()!r} of other lines"
        yield odd
