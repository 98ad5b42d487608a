"""Training on lines whose text is in STEM.gt.txt, as for tesstrain and kraken."""

import os
import re

from nnrecall.errors import NnrecallError
from nnrecall.io.inputs import TRANSCRIPT
from nnrecall.io.text import read_text
from nnrecall.model.examples import Example
from nnrecall.running.batches import Item
from nnrecall.running.labels import Origin, normal_label
from nnrecall.text.transcripts import TranscribedLine, transcribed


class Transcriber:
    """Gathers each picture with its text, and then learns from all together."""

    in_colour = True

    def __init__(self, threshold: int | None) -> None:
        self._threshold = threshold
        self.passed_over: list[str] = []

    def __call__(self, items: list[Item]) -> list[tuple[Origin, TranscribedLine]]:
        lines = []
        for source, picture in items:
            if not (origin := Origin.of(source)).is_file or picture.part is not None:
                raise NnrecallError("a transcript belongs to a file that holds one picture")
            path = transcript_of(source.name)
            text = normal_label(read_text(path)) if os.path.exists(path) else ""
            lines.append((origin, TranscribedLine(picture.name, picture.pixels, text)))
        return lines

    def examples(
        self, lines: list[tuple[Origin, TranscribedLine]]
    ) -> list[tuple[Origin, list[Example]]]:
        found, results = [], transcribed([line for _, line in lines], self._threshold)
        for (origin, line), result in zip(lines, results, strict=True):
            if isinstance(result, str):
                why = result if line.labels else f"{transcript_of(line.name)} is missing or empty"
                self.passed_over.append(f"{line.name} is passed over: {why}")
            else:
                found.append((origin, result))
        if lines and not found:
            raise NnrecallError(f"no line fits a transcript; {self.passed_over[0]}")
        return found


def transcript_of(path: str) -> str:
    """The tools that cut such lines may put .bin, .nrm or .raw before the extension."""
    stem = os.path.splitext(path)[0]
    if os.path.exists(stem + TRANSCRIPT):
        return stem + TRANSCRIPT
    return re.sub(r"(\.(bin|nrm|raw))+$", "", stem) + TRANSCRIPT
