"""The account of a page: which stencil lies where, how far to trust each, and what is left."""

from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Mask
from nnrecall.compiled import side_by_side
from nnrecall.image.boxes import Boxes
from nnrecall.image.components import Components
from nnrecall.image.flips import MOST_FLIPS
from nnrecall.image.observation import Observation
from nnrecall.image.pose import Pose
from nnrecall.image.windows import TILE
from nnrecall.match.candidates import Candidate, Match, Ranking
from nnrecall.match.pages.fit import Fit
from nnrecall.match.pages.foreign_ink import despeckled, patches_of
from nnrecall.match.pages.layout import at_its_threshold, first_seeds, laid_out
from nnrecall.match.pages.retouching import Retouched
from nnrecall.match.pages.rows import RIVALRY
from nnrecall.match.pages.spots import Surface
from nnrecall.match.verdict import Evidence, Verdict, excess, verdict
from nnrecall.model.trained import TrainedModel


class Copy(NamedTuple):
    """One glyph or symbol on a page."""

    examples: list[int]
    """One of each winning class."""
    row: int
    corner: tuple[int, int]
    """Of the model's frame."""
    box: tuple[int, int, int, int]
    """The left, top, right and bottom of its ink."""
    evidence: Evidence

    @property
    def verdict(self) -> Verdict:
        return verdict(len(self.examples), self.evidence)

    def match(self, model: TrainedModel) -> Match:
        pose, targets = Pose.upright(self.corner), model.index.targets
        winners = tuple(Candidate(each, int(targets[each]), None, pose) for each in self.examples)
        return Match("aligned", Ranking(winners, len(winners)).with_evidence(self.evidence))


class PageAccount:
    """Takes a model that has `stencils`, and a picture, which has no flips if `clean`."""

    def __init__(self, model: TrainedModel, seen: Observation, *, clean: bool = False) -> None:
        stencils = model.stencils
        assert stencils is not None
        self._targets, margin = model.index.targets, np.array(stencils.ink.shape[1:])
        rate = 0 if clean else min(seen.flip_rate.local, MOST_FLIPS)
        ink, known = seen.ink, seen.known
        self._corner = margin[::-1]
        self._inside = tuple(map(slice, margin, margin + ink.shape))
        pads = np.transpose([margin, margin + np.negative(ink.shape) % TILE])
        ink, hidden = (ink, None) if known is None else (ink & known, np.pad(~known, pads))
        surface = Surface(np.pad(ink, pads), rate, stencils, self._targets, hidden)
        layout, patches = side_by_side(
            lambda: laid_out(surface, at_its_threshold(surface, first_seeds(surface))),
            lambda: patches_of(stencils) if rate else None,
        )
        fit = Fit.of(surface, layout.glyphs.spots)
        self.is_exact = fit.exact
        """Whether its glyphs are copies of the examples. If not, none is sure."""
        self._surface, (self._glyphs, self._rows), self._fit = surface, layout, fit
        cleaned = partial(despeckled, rate, patches, sparse=bool(fit.good.any()))
        self._retouched = Retouched.of(surface, layout, fit, cleaned)

    @cached_property
    def copies(self) -> list[Copy]:
        """Row by row from the top, and from left to right."""
        spots, stencils = self._glyphs.spots, self._surface.stencils
        places = np.column_stack([spots.x, spots.y]) - self._corner
        boxes = np.transpose(stencils.boxes)[spots.stencil] + np.tile(places, 2)
        winners = [
            sorted({self._targets[i]: i for i in each}.values()) for each in stencils.examples
        ]
        misfits = np.where(self.is_exact, self._fit.misfits, np.inf)
        marked = self._fit.marked | self._retouched.attached
        measures = np.transpose([marked, misfits, self._glyphs.leads]).tolist()
        evidence = [
            Evidence(excess(mark, 0), misfit=misfit, rival=RIVALRY - lead)
            for mark, misfit, lead in measures
        ]
        columns = (
            [winners[each] for each in spots.stencil.tolist()],
            self._rows.tolist(),
            map(tuple, (places + stencils.corners[spots.stencil]).tolist()),
            map(tuple, boxes.tolist()),
            evidence,
        )
        return list(compress(map(Copy, *columns), self._retouched.listed.tolist()))

    @property
    def restored(self) -> Mask:
        return self._retouched.ink[self._inside]

    @cached_property
    def leftovers(self) -> Boxes:
        """The ink that no glyph accounts for."""
        return Components(self._retouched.foreign[self._inside]).boxes
