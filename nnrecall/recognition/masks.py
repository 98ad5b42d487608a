"""Matching a picture of which some pixels are missing."""

import math
from typing import Any

import numpy as np

from nnrecall.arrays import Grey, Mask, pack
from nnrecall.engines.search import PatternIndex
from nnrecall.errors import NnrecallError
from nnrecall.io.inputs import Inputs
from nnrecall.recognition.candidates import UNKNOWN, Match, plain_matches
from nnrecall.recognition.copies import SURE_BITS, naming_bits
from nnrecall.recognition.recogniser import Judge
from nnrecall.recognition.search import require_frame
from nnrecall.vision import frames
from nnrecall.vision.description import code_length, damage_bits
from nnrecall.vision.threshold import two_level

PLACEMENT_BITS = 12  # the evidence that a moved or negative picture needs over one in place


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
    if settings.match == "pixels":
        require_frame(gallery, patterns)
        seen, placed = two_level(settings.sized(filled), settings.threshold), UNKNOWN
    else:
        seen, (placed,) = judge.look(filled)
    home = frames.centred(gallery.frame, known.shape)
    in_place = Match("pixels" if known.shape == gallery.frame else "aligned", box=home)
    bits, match, visible = _masked_match(judge, seen, known, in_place)
    if placed.winners and (placed.box is not None or placed.negative):
        moved = placed._replace(by="aligned", box=home if placed.box is None else placed.box)
        moved_bits, moved, moved_visible = _masked_match(judge, seen, known, moved)
        if moved_bits + PLACEMENT_BITS < bits:
            # Only this one placement was tried, and another class might fit as well elsewhere.
            agree = moved.winners and moved.ranking[0].target == placed.ranking[0].target
            match = moved._replace(
                sure=bool(moved.sure and placed.sure and agree and not placed.plain)
            )
            visible = moved_visible
    return np.where(known, seen, patterns), [match], visible


def _masked_match(judge: Judge, seen: Mask, known: Mask, at: Match) -> tuple[float, Match, Mask]:
    """Return the bits that describe the known pixels as a copy, its match, and the known units."""
    gallery, first, box = judge.gallery, np.zeros(1, dtype=int), np.array([at.box])
    ink = gallery.to_ink(seen, at.negative)
    visible = ~frames.into_frame(~known[None], first, box, gallery.frame)
    view, window = (
        pack(gallery.to_ink(frames.into_frame(ink, first, box, gallery.frame))),
        pack(visible),
    )
    index = PatternIndex(gallery.pixels.patterns & window, gallery.targets)
    match = plain_matches(gallery, view, index.leaders(view & window))[0]
    match = match._replace(by=at.by, box=at.box, negative=at.negative)
    original = frames.out_of_frame(
        gallery.ink(np.array([match.ranking[0].example])), box, known.shape
    )
    count, inked, wrong = known.sum(), (ink & known).sum(), ((ink != original) & known).sum()
    bits = float(code_length(wrong, count - wrong))
    if judge.textbook:
        return bits, match, visible.ravel()
    if code_length(inked, count - inked) - bits < naming_bits(gallery) and (wrong or not inked):
        return bits, UNKNOWN, visible.ravel()
    lead = (
        math.inf
        if match.margin is None
        else match.margin * math.log2((count - wrong + 1) / (wrong + 1))
    )
    damage = damage_bits(np.where(known, ink, original), original)
    fits = damage.as_patches[0] > damage.as_flips[0] * 0.8  # a mask makes flips a little patchy
    return bits, match._replace(sure=bool(lead >= SURE_BITS and fits)), visible.ravel()
