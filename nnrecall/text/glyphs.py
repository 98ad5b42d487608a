"""What a reading consists of."""

from collections.abc import Iterable
from typing import NamedTuple

from nnrecall.match.verdict import STATUSES, Doubt, Status, Verdict, verdict

UNREAD = "\ufffd"  # stands for a glyph that has no name


class Glyph(NamedTuple):
    """One glyph of a reading."""

    label: str | None
    """None if it is tied or unknown."""
    labels: list[str]
    """Every winner, sorted; for an unknown glyph, the classes that came nearest."""
    status: Status
    box: tuple[int, int, int, int]
    """Left, top, width and height, in the picture's pixels."""
    doubt: Doubt | None


class Text(NamedTuple):
    """What one or more lines say."""

    text: str
    glyphs: list[Glyph]
    doubt: Doubt | None = None
    """One that is no glyph's own: of a space, or of ink that was left out."""

    @classmethod
    def of(cls, glyphs: list[Glyph], spaces: Iterable[int]) -> Text:
        """Take the number of spaces before each glyph."""
        pairs = zip(spaces, glyphs, strict=True)
        return cls("".join(" " * count + (glyph.label or UNREAD) for count, glyph in pairs), glyphs)

    @classmethod
    def join(cls, lines: Iterable[Text]) -> Text:
        lines = list(lines)
        glyphs = [glyph for line in lines for glyph in line.glyphs]
        doubt = next((line.doubt for line in lines if line.doubt), None)
        return cls("\n".join(line.text for line in lines if line.glyphs), glyphs, doubt)

    def doubted(self, doubt: Doubt) -> Text:
        return self._replace(doubt=self.doubt or doubt)

    @property
    def verdict(self) -> Verdict:
        """That of the most doubtful part."""
        if not self.glyphs:
            return verdict(0)
        worst = max(self.glyphs, key=lambda glyph: STATUSES.index(glyph.status))
        if self.doubt and not worst.doubt:
            return Verdict("unsure", self.doubt)
        return Verdict(worst.status, worst.doubt)

    @property
    def status(self) -> Status:
        return self.verdict.status
