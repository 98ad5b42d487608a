"""A picture as a damaged copy: what each guess costs to describe, and the verdict from that."""

import math

import numpy as np

from nnrecall.arrays import Array, Mask, spans
from nnrecall.engines.search import distances
from nnrecall.model.index import Gallery
from nnrecall.recognition.candidates import Match, Rank, plain_matches
from nnrecall.recognition.inks import Readings
from nnrecall.recognition.placements import Guesses, placement_bits, views
from nnrecall.vision import frames
from nnrecall.vision.description import damage_bits, own_bits

NEGATIVE_BITS = 8
COPY_BITS = 1  # the evidence for a copy, beyond the bits that name the stored picture
SURE_BITS = 5.5  # a sure winner is 45 times as likely as all other accounts together
PATCH_SHARE = 0.25  # patches fit much, so they must gain this share of the shape's own bits


def naming_bits(gallery: Gallery) -> float:
    return math.log2(len(gallery)) + COPY_BITS


class Copies:
    """The cost in bits of each guess: its placement, its polarity and its damage."""

    def __init__(self, gallery: Gallery, readings: Readings, guesses: Guesses) -> None:
        self._gallery, self._readings, self._guesses = gallery, readings, guesses
        self._picture = readings.picture[guesses.reading]
        damage = np.empty((3, len(guesses.example)))
        for span in spans(len(guesses.example), max(readings.ink[0].size, gallery.units), 1 << 19):
            stored = gallery.ink(guesses.example[span])
            originals = frames.out_of_frame(stored, guesses.box[span], readings.shape)
            damage[:, span] = damage_bits(readings.ink[guesses.reading[span]], originals)
        self._exact = damage[0] == 0
        damage += placement_bits(gallery.frame, readings.shape, guesses.box)
        damage += NEGATIVE_BITS * readings.negative[guesses.reading]
        self._flip_bits, self._bits = damage[0], damage.min(axis=0)
        self._patchy = damage[2] < damage[:2].min(axis=0)

    def verdicts(
        self, own: Array, is_shape: Mask, must_copy: Mask, top: int
    ) -> tuple[dict[int, Match], dict[int, int]]:
        """Return the pictures that cost less as copies than on their `own`, with their matches.

        Also return the near misses, each with the class that it nearly copies.
        """
        gallery, best = self._gallery, self._cheapest(self._bits)[0]
        pictures = self._picture[best]
        saved = own[pictures] - naming_bits(gallery) - self._bits[best]
        patch_bits = np.zeros(len(best))
        if (patchy := self._patchy[best] & (saved > 0)).any():
            stored = gallery.ink(self._guesses.example[best[patchy]])
            patch_bits[patchy] = PATCH_SHARE * own_bits(stored).as_shape
        accepted = saved > patch_bits * is_shape[pictures]
        missed = (saved > 0) & ~accepted
        targets = gallery.targets[self._guesses.example[best[missed]]]
        near_misses = dict(zip(pictures[missed].tolist(), targets.tolist(), strict=True))
        # Where a copy is demanded and none is good, the fewest differing pixels decide.
        forced = must_copy[pictures] & ~accepted & np.isfinite(self._bits[best])
        bits = np.where(np.isin(self._picture, pictures[forced]), self._flip_bits, self._bits)
        if not len(chosen := np.flatnonzero(accepted | forced)):
            return {}, near_misses
        best, rivals = self._cheapest(bits)
        reading, box = self._guesses.reading[best[chosen]], self._guesses.box[best[chosen]]
        seen = views(gallery, self._readings.ink, reading, box)
        found = gallery.pixels.leaders(seen, top, self._readings.skip[reading])
        matches = {}
        for i, match in zip(chosen, plain_matches(gallery, seen, found), strict=True):
            match, lead = self._placed(match, rivals[i], bits)
            sure = min(lead, saved[i]) >= SURE_BITS and lead >= patch_bits[i]
            if self._patchy[best[i]]:  # with a patch larger than itself, a dash is an H
                _, example, distance = match.ranking[0]
                sure = sure and distance <= gallery.ink_counts[example]
            if self._exact[best[i]]:  # only another exact copy can rival it
                exact = rivals[i][
                    self._exact[rivals[i]] & (bits[rivals[i]] < bits[best[i]] + SURE_BITS)
                ]
                sure = np.ptp(gallery.targets[self._guesses.example[exact]]) == 0
            matches[int(pictures[i])] = match._replace(sure=bool(sure))
        return matches, near_misses

    def _cheapest(self, bits: Array) -> tuple[Array, list[Array]]:
        """Return each picture's cheapest guess, and all its guesses from the cheapest up."""
        order = np.lexsort((bits, self._picture))
        firsts = np.flatnonzero(np.diff(self._picture[order], prepend=-1))
        return order[firsts], np.split(order, firsts[1:])

    def _placed(self, match: Match, guesses: Array, bits: Array) -> tuple[Match, float]:
        """Complete the Hamming net's match on the best view, and return its lead in bits."""
        gallery, best = self._gallery, guesses[0]
        by_class: dict[int, int] = {}
        for guess in guesses[np.isfinite(bits[guesses])].tolist():
            by_class.setdefault(int(gallery.targets[self._guesses.example[guess]]), guess)
        ranked = list(by_class.values())
        leads = bits[ranked[1:]] - bits[best]
        lead = float(-np.logaddexp2.reduce(-leads))
        if match.winners != 1 or match.ranking[0].target != next(iter(by_class)):
            if bits[best] < self._flip_bits[best]:
                match = _ranked_by_cost(gallery, match, self._guesses.example[ranked], leads)
            else:
                lead = 0
        box = self._guesses.box[best]
        negative = bool(self._readings.negative[self._guesses.reading[best]])
        if self._readings.shape == gallery.frame and box.tolist() == [0, 0, *gallery.frame]:
            return match._replace(by="aligned" if negative else "pixels", negative=negative), lead
        return match._replace(by="aligned", box=box, negative=negative), lead


def _ranked_by_cost(gallery: Gallery, match: Match, examples: Array, leads: Array) -> Match:
    """Rank by the cost of one-sided or patchy damage, where plain distances mislead."""
    apart = distances(np.array([match.view]), gallery.pixels.patterns[examples])[0]
    targets = gallery.targets[examples].tolist()
    ranking = tuple(map(Rank, targets, examples.tolist(), apart.tolist()))
    return match._replace(
        ranking=ranking + tuple(rank for rank in match.ranking if rank.target not in targets),
        winners=1 + int(np.count_nonzero(leads < 1e-6)),
        margin=round(float(leads[0]), 1) if len(leads) else None,
        plain=False,
    )
