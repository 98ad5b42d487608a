"""Text that runs from right to left is taught and given in its logical order."""

import unicodedata

lazy import bidi.algorithm

from nnrecall.errors import NnrecallError
from nnrecall.match.verdict import RIVAL
from nnrecall.text.glyphs import UNREAD, Glyph, Text

JOINED = "ARABIC", "SYRIAC", "NKO", "MANDAIC", "MONGOLIAN", "ADLAM"


def runs_leftwards(text: str) -> bool:
    """Numbers in Arabic digits do too, one after another."""
    return any(unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in text)


def as_shown(characters: list[str]) -> list[str]:
    """Return a line's characters from left to right. Refuse a script whose letters join."""
    for each in (each[0] for each in characters if each[0].isalpha()):
        if (script := unicodedata.name(each, "?").split()[0]) in JOINED:
            raise NnrecallError(
                f"{script.title()} letters join, so they cannot be read one by one: use general OCR"
            )
    return [text for _, text in _reordered(characters)]


def in_logical_order(text: Text) -> Text:
    """Unicode's algorithm is nearly its own inverse. Where it is not, the order is in doubt."""
    glyphs: list[Glyph] = []
    lines, doubt, unread = [], text.doubt, iter(text.glyphs)
    for line in text.text.split("\n"):
        shown, characters = [], []
        while line:
            shown.append(glyph := None if line[0] == " " else next(unread))
            characters.append((glyph.label or UNREAD) if glyph else " ")
            line = line.removeprefix(characters[-1])
        order = _reordered(characters)
        if [each for _, each in _reordered([each for _, each in order])] != characters:
            doubt = doubt or RIVAL
        lines.append("".join(each for _, each in order))
        glyphs += filter(None, (shown[place] for place, _ in order))
    return Text("\n".join(lines), glyphs, doubt)


def _reordered(characters: list[str]) -> list[tuple[int, str]]:
    """Return each character's old place and itself, mirrored if it is a bracket that runs left."""
    if not runs_leftwards(bases := "".join(each[0] for each in characters)):
        return list(enumerate(characters))
    # The library gives only a string, so its steps are run on characters that know their place.
    steps, storage = bidi.algorithm, bidi.algorithm.get_empty_storage()
    storage["base_level"], storage["base_dir"] = 1, "R"
    steps.get_embedding_levels(bases, storage)
    for place, each in enumerate(storage["chars"]):
        each["place"] = place
    for step in (
        steps.explicit_embed_and_overrides,
        steps.resolve_weak_types,
        steps.resolve_neutral_types,
        steps.resolve_implicit_levels,
        steps.reorder_resolved_levels,
        steps.apply_mirroring,
    ):
        step(storage, False)
    return [(x["place"], x["ch"] + characters[x["place"]][1:]) for x in storage["chars"]]
