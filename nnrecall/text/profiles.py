"""Telling apart glyphs that an offset of a fraction of a pixel can make alike, as I, l and i.

A browser draws each glyph wherever its advance falls. That moves ink sideways only, so the ink in
each row of pixels stays what it is: it shows a glyph's true height and weight.
"""

import numpy as np

from nnrecall.arrays import Array, median
from nnrecall.text.decode import Decoding, Found
from nnrecall.text.font import Font, profile

LEAST_NOISE = 0.011  # of a profile: a renderer's gamma makes so much of it depend on the offset
LOOSE_NOISE = 0.06  # at another zoom, which is hinted otherwise
APART, OFF = 2.7, 0.4  # times the noise, between two forms; and of that, from the winning one
SAME_ZOOM = 0.12  # a line's height is measured to about this share
WITNESSES = 12  # glyphs that show how dark a line is, and how noisy


def told_apart(line: Decoding) -> Decoding:
    """Name anew each glyph that has such rivals, or doubt it if its rows cannot tell."""
    font = line.font
    if not any(font.overlapping[each.forms[0]] for each in line.glyphs):
        return line
    if not font.has_weights:
        glyphs = [x._replace(lead=0) if font.overlapping[x.forms[0]] else x for x in line.glyphs]
        return line._replace(glyphs=glyphs)
    plain = [each for each in line.glyphs if not font.overlapping[each.forms[0]]][:WITNESSES]
    zoom = 1 if abs(line.unit / font.unit - 1) < SAME_ZOOM else line.unit / font.unit
    pairs = [(_profile(each, zoom), font.profiles[each.forms[0]]) for each in plain]
    gain, noise = 1.0, LOOSE_NOISE  # stems alone cannot show how dark their ink is
    if pairs:
        gain = median(np.array([seen.sum() / own.sum() for seen, own in pairs]))
        noise = median(np.array([_apart(seen / gain, own) for seen, own in pairs])) / 2
        noise = max(noise, LEAST_NOISE * (1 + 1 / len(pairs) ** 2) if zoom == 1 else LOOSE_NOISE)
    return line._replace(glyphs=[_renamed(font, each, zoom, gain, noise) for each in line.glyphs])


def indistinct(font: Font) -> list[str]:
    """Name the pairs of classes that even their rows cannot tell apart."""
    pairs = {
        " and ".join(sorted(font.labels[[form, other]]))
        for form, others in enumerate(font.overlapping)
        for other in others
        if _apart(font.profiles[form], font.profiles[other]) <= APART * LEAST_NOISE
    }
    return sorted(pairs)


def _profile(glyph: Found, zoom: float) -> Array:
    """Return its rows as they would be at the taught size."""
    below = np.append(0, profile(glyph.ink())).cumsum()
    edges = np.arange(len(below) - 1, -zoom, -zoom)[::-1]
    rows: Array = np.diff(np.interp(edges, np.arange(len(below)), below))
    return rows / zoom**2


def _renamed(font: Font, glyph: Found, zoom: float, gain: float, noise: float) -> Found:
    if not (others := font.overlapping[glyph.forms[0]]):
        return glyph
    seen = _profile(glyph, zoom) / gain
    misfits = {form: _apart(seen, font.profiles[form]) for form in (glyph.forms[0], *others)}
    best = min(misfits, key=misfits.__getitem__)
    rivals = (form for form in misfits if font.classes[form] != font.classes[best])
    gaps = [(_apart(font.profiles[best], font.profiles[x]), misfits[x]) for x in rivals]
    if all(gap == 0 for gap, _ in gaps):
        return glyph  # one picture, which ties
    told = all(gap > APART * noise and misfits[best] < OFF / (1 - OFF) * off for gap, off in gaps)
    group = set(font.classes[list(misfits)].tolist())
    rest = [
        x for x in zip(glyph.forms, glyph.distances, strict=True) if font.classes[x[0]] not in group
    ]
    least = glyph.distances[0]
    return glyph._replace(
        forms=[best, *(form for form, _ in rest)],
        distances=[least, *(distance for _, distance in rest)],
        blemish=float(font.blemish(glyph.code[None], np.array([best]))[0]),
        lead=told * min(((x - least) / (x + least + 1) for _, x in rest), default=1),
    )


def _apart(one: Array, other: Array) -> float:
    """Return the least distance at any whole shift, as a share of their length."""
    powers = one @ one + other @ other
    return float(np.sqrt(max(2 - 4 * np.correlate(one, other, "full").max() / powers, 0)).round(6))
