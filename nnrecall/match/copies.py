"""A picture as a damaged copy: what each guess costs to describe, in bits."""

import math

import numpy as np

from nnrecall.arrays import Array, Mask, Words, spans
from nnrecall.engines.nearest import distances
from nnrecall.image.description_length import UNUSUAL_DAMAGE, box_bits, damage_bits, own_bits
from nnrecall.image.flips import NOISY
from nnrecall.image.marks import is_blot
from nnrecall.image.pose import IN_PLACE
from nnrecall.match import residuals
from nnrecall.match.batch import Aligned, Inks
from nnrecall.match.candidates import Candidate, Match, Ranking, by_distance
from nnrecall.match.propose.aligned import Guesses, pose_bits
from nnrecall.match.verdict import UNMEASURED, Evidence
from nnrecall.model.index import Index

NEGATIVE_BITS = 8
COPY_BITS = 1  # the evidence for a copy, beyond the bits that name the stored picture
SURE_BITS = 5.5  # a sure winner is 45 times as likely as all other accounts together
BLOT_ZOOM = 2
PATCH_SHARE = 0.25  # patches fit much, so they must gain this share of the shape's own bits


class Copies:
    """The cost of each guess: its pose, its polarity and its damage."""

    def __init__(self, index: Index, inks: Inks, guesses: Guesses) -> None:
        self._index, self._inks, self._guesses = index, inks, guesses
        self._picture, self._target = inks.picture[guesses.ink], index.targets[guesses.example]
        damage = np.empty((3, len(guesses.example)))
        for span in spans(len(guesses.example), max(inks.ink[0].size, index.units), 1 << 19):
            originals = guesses.pose[span].paint(index.ink(guesses.example[span]), inks.shape)
            damage[:, span] = damage_bits(inks.ink[guesses.ink[span]], originals, inks.known)
        self._exact = damage[0] == 0
        covered = damage[2] <= box_bits(inks.shape) + UNUSUAL_DAMAGE
        told = self._exact | covered | (damage.argmin(axis=0) == 1)
        damage += pose_bits(index.frame, inks.shape, guesses.pose)
        damage += NEGATIVE_BITS * inks.negative[guesses.ink]
        self._flip_bits, self._bits = damage[0], damage.min(axis=0)
        self._patchy = damage[2] < damage[:2].min(axis=0)
        # Flips and fading are told in full by their bits. A patch may be a difference.
        noisy = inks.speckled & ((inks.ink != inks.clean).mean(axis=(1, 2)) > NOISY)
        self._rough = self._patchy & ~noisy[guesses.ink]
        self._alike = ~told & ~noisy[guesses.ink]

    def matches(self, own: Array, is_shape: Mask, must_copy: Mask, top: int) -> dict[int, Match]:
        """Return the pictures that cost less as copies than on their `own`, with their matches."""
        index, best = self._index, self._cheapest(self._bits)[0]
        pictures = self._picture[best]
        saved = own[pictures] - math.log2(len(index)) - COPY_BITS - self._bits[best]
        patch_bits = np.zeros(len(best))
        if (patchy := self._patchy[best] & (saved > 0)).any():
            stored = index.ink(self._guesses.example[best[patchy]])
            patch_bits[patchy] = PATCH_SHARE * own_bits(stored).as_shape
        saved -= patch_bits * is_shape[pictures]
        accepted = saved > 0
        # Where a copy is demanded and none is good, the fewest differing pixels decide.
        forced = must_copy[pictures] & ~accepted & np.isfinite(self._bits[best])
        bits = np.where(np.isin(self._picture, pictures[forced]), self._flip_bits, self._bits)
        if not len(chosen := np.flatnonzero(accepted | forced)):
            return {}
        best, orders = self._cheapest(bits)
        matches, hamming = {}, self._hamming(best[chosen], top)
        for i, (ranking, view), left in zip(chosen, hamming, self._left(best[chosen]), strict=True):
            guesses = orders[i][np.isfinite(bits[orders[i]])]
            ranking, nearest, lead = self._ranked(ranking, view, guesses, bits)
            lead -= max(patch_bits[i] - SURE_BITS, 0)
            evidence = self._evidence(guesses, lead, saved[i])
            match = self._match(
                best[i], ranking.with_evidence(evidence), nearest, bool(accepted[i])
            )
            matches[int(pictures[i])] = match.against(Evidence(left_over=left))
        return matches

    @property
    def flipped(self) -> Array:
        """The pictures whose cheapest account is plain flips."""
        best = self._cheapest(self._bits)[0]
        pictures: Array = self._picture[best[self._flip_bits[best] <= self._bits[best]]]
        return pictures

    def _cheapest(self, bits: Array) -> tuple[Array, list[Array]]:
        """Return each picture's cheapest guess, and all its guesses from the cheapest up."""
        order = np.lexsort((bits, self._picture))
        firsts = np.flatnonzero(np.diff(self._picture[order], prepend=-1))
        return order[firsts], np.split(order, firsts[1:])

    def _hamming(self, guesses: Array, top: int) -> list[tuple[Ranking, Aligned]]:
        """Rank all classes by plain distance, in the poses of these guesses."""
        index, inks = self._index, self._inks
        which, poses = self._guesses.ink[guesses], self._guesses.pose[guesses]
        views = Aligned.of(index, inks.ink, which, poses, inks.known)
        found = index.pixels.leaders(views.pixels, top, inks.skip[which], known=views.window)
        rankings = by_distance(found, index.targets, poses)
        return [(ranking, views.take(row)) for row, ranking in enumerate(rankings)]

    def _left(self, guesses: Array) -> list[float]:
        if self._index.of_photographs:  # their two levels follow the light, and are no marks
            return [-math.inf] * len(guesses)
        examples, poses = self._guesses.example[guesses], self._guesses.pose[guesses]
        ink, known = self._inks.ink[self._guesses.ink[guesses]], self._inks.known
        return list(residuals.beside_copies(self._index, ink, known, examples, poses).tolist())

    def _ranked(
        self, hamming: Ranking, view: Aligned, guesses: Array, bits: Array
    ) -> tuple[Ranking, bool, float]:
        """Return the ranking, whether it is still the Hamming net's, and its lead in bits."""
        by_class: dict[int, int] = {}
        for guess, target in zip(guesses.tolist(), self._target[guesses].tolist(), strict=True):
            by_class.setdefault(target, guess)
        best, *rivals = ranked = list(by_class.values()) or [-1]
        leads = bits[rivals] - bits[best]
        lead = float(-np.logaddexp2.reduce(-leads))
        if hamming.winners == 1 and hamming.best.target == self._target[best]:
            return hamming, True, lead
        if bits[best] >= self._flip_bits[best]:
            return hamming, True, 0
        # The damage is one-sided or patchy, so plain distances mislead.
        examples = self._guesses.example[ranked]
        apart = _apart(view, self._index.pixels.patterns[examples]).tolist()
        poses = self._guesses.pose[ranked]
        by_cost = tuple(map(Candidate, examples.tolist(), by_class, apart, poses))
        others = tuple(each for each in hamming.candidates if each.target not in by_class)
        winners = 1 + int(np.count_nonzero(leads < 1e-6))
        margin = round(float(leads[0]), 1) if rivals else None
        return Ranking(by_cost + others, winners, margin), False, lead

    def _evidence(self, guesses: Array, lead: float, saved: float) -> Evidence:
        evidence = Evidence(misfit=SURE_BITS - saved, rival=SURE_BITS - lead)
        if not len(guesses):
            return evidence
        if self._exact[best := guesses[0]]:  # only another exact copy can rival it
            rivals = guesses[self._exact[guesses] & (self._target[guesses] != self._target[best])]
            lead = self._bits[rivals].min(initial=np.inf) - self._bits[best]
            return Evidence(rival=SURE_BITS - lead)
        zoomed = self._guesses.pose[best].scale.max() > BLOT_ZOOM
        if zoomed and is_blot(self._index.ink(self._guesses.example[best, None]))[0]:
            return evidence | UNMEASURED  # enlarged and damaged, a dash is any dark page
        return evidence

    def _match(self, guess: int, ranking: Ranking, nearest: bool, accepted: bool) -> Match:
        inks = self._inks
        negative = bool(inks.negative[self._guesses.ink[guess]])
        in_place = inks.shape == self._index.frame and ranking.best.pose.equals(IN_PLACE)
        damaged = inks.known is not None or (accepted and not self._exact[guess])
        by = "pixels" if in_place and not negative else "aligned"
        return Match(
            by,
            ranking,
            negative=negative,
            nearest=nearest,
            damaged=damaged,
            rough=bool(accepted and self._rough[guess]),
            alike=bool(self._alike[guess]),
        )


def _apart(view: Aligned, patterns: Words) -> Array:
    window = view.window
    if window is None:
        return np.asarray(distances(view.pixels, patterns)[0])
    return np.asarray(distances(view.pixels & window, patterns & window)[0])
