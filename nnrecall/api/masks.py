"""Matching a picture of which some pixels are missing."""

import math
from typing import Any

import numpy as np

from nnrecall.api.judge import Judge
from nnrecall.api.matching.copies import SURE_BITS, naming_bits
from nnrecall.api.matching.explain import require_frame
from nnrecall.api.matching.match import UNKNOWN, Match, plain_matches
from nnrecall.arrays import Grey, Mask, pack, unpack
from nnrecall.engines.search import PatternIndex
from nnrecall.errors import NnrecallError
from nnrecall.io.inputs import Inputs
from nnrecall.vision import frames
from nnrecall.vision.description import code_length, damage_bits
from nnrecall.vision.threshold import two_level

SHIFT_BITS = 12  # the evidence that a moved or negative picture needs over one in place


def read_mask(mask: Any) -> Mask:
    """Return True for the pixels that are known: the light ones."""
    source = next(source for arrival in Inputs(mask).arrivals() for source in arrival)
    known: Mask = two_level(next(source.pictures()).grey[None])[0]
    return known


def look_through_mask(judge: Judge, greys: Grey, known: Mask) -> tuple[Mask, list[Match], Mask]:
    """Return one picture's pattern, its match on the known pixels alone, and those in the frame."""
    gallery, settings = judge.gallery, judge.settings
    if known.shape != greys.shape[1:]:
        sizes = frames.size_text(greys.shape[1:]), frames.size_text(known.shape)
        raise NnrecallError(f"the picture is {sizes[0]} but the mask is {sizes[1]}")
    if not known.any():
        raise NnrecallError("the mask is all dark, so no pixel is known")
    # What lies under the mask must not even sway the threshold.
    filled = np.where(known, greys, np.median(greys[0][known]).astype(greys.dtype))
    patterns = two_level(settings.sized(greys), settings.threshold)
    known = settings.sized(known[None] * np.uint8(255))[0] > 127
    seen, (placed,) = judge.look(filled) if settings.match != "pixels" else (None, [UNKNOWN])
    if seen is None:
        require_frame(gallery, patterns)
        seen = two_level(settings.sized(filled), settings.threshold)
    home = Match("pixels", box=frames.centred(gallery.frame, known.shape))
    tries = [_masked_match(judge, seen, known, home)]
    if placed.winners and (placed.box is not None or placed.negative):
        moved = placed if placed.box is not None else placed._replace(box=home.box)
        found = _masked_match(judge, seen, known, moved._replace(by="aligned"))
        tries.append((found[0] - SHIFT_BITS, found[1], found[2]))
    _, match, visible = max(tries, key=lambda each: each[0])
    return np.where(known, seen, patterns), [match], visible


def _masked_match(
    judge: Judge, seen: Mask, known: Mask, placed: Match
) -> tuple[float, Match, Mask]:
    """Return the bits that the nearest pattern saves over noise, its match, and the known units."""
    gallery, first = judge.gallery, np.zeros(1, dtype=int)
    assert placed.box is not None
    ink = frames.into_frame(
        gallery.to_ink(seen, placed.negative), first, placed.box[None], gallery.frame
    )
    visible = ~frames.into_frame(~known[None], first, placed.box[None], gallery.frame)
    view, window = pack(gallery.to_ink(ink)), pack(visible)
    index = PatternIndex(gallery.pixels.patterns & window, gallery.targets)
    match = plain_matches(gallery, view, index.leaders(view & window))[0]
    match = match._replace(by=placed.by, box=placed.box, negative=placed.negative)
    count, inked, wrong = visible.sum(), (ink & visible).sum(), match.ranking[0].distance or 0
    saved = float(code_length(inked, count - inked) - code_length(np.array(wrong), count - wrong))
    if not judge.textbook:
        original = gallery.to_ink(
            unpack(gallery.pixels.patterns[[match.ranking[0].example]], *gallery.frame)
        )
        damage = damage_bits(np.where(visible, ink, original), original)
        lead = (
            math.inf
            if match.margin is None
            else match.margin * math.log2((count - wrong + 1) / (wrong + 1))
        )
        # A mask makes plain flips look a little patchy, so only a clear misfit counts.
        fits = damage.as_patches[0] > damage.as_flips[0] * 0.8 or wrong == 0
        match = match._replace(sure=bool(lead >= SURE_BITS and fits))
        if saved < naming_bits(gallery) and (wrong or not inked):
            match = UNKNOWN
    return saved, match, visible.ravel()
