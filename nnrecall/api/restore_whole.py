"""Repairing pictures that are no copy of one example: pages, and pictures never stored."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from nnrecall.api.restoration import Restoration
from nnrecall.api.restore_scans import ScannedPage, changed
from nnrecall.arrays import Mask
from nnrecall.engines.base import Engine
from nnrecall.image.flips import MOST_FLIPS
from nnrecall.image.levels import as_levels, has_two_levels
from nnrecall.image.observation import Observation
from nnrecall.image.paper import is_mostly_light, unframed
from nnrecall.image.threshold import two_level
from nnrecall.io.pictures import Picture, as_image
from nnrecall.io.pixels import Pixels
from nnrecall.match.pages.account import Copy, PageAccount
from nnrecall.match.recogniser import MATCHING
from nnrecall.match.verdict import Evidence, Verdict, excess, restoration_status, verdict
from nnrecall.model.trained import TrainedModel
from nnrecall.running.records import sole
from nnrecall.scans.rendering import black_and_white, with_own_outlines

MOST_MISFIT = 0.08  # another font has up to 0.07; handwriting, for a memory of print, 0.09
EXPLAINED = 0.01  # the misfit of a clean page in the very font that was taught


class Draft(NamedTuple):
    """A picture in black and white: as it came, by the user's threshold, or by `scan`."""

    picture: Picture
    light: Mask
    page: ScannedPage | None = None

    @classmethod
    def of(cls, picture: Picture, threshold: int | None) -> Self:
        if threshold is not None or has_two_levels(picture.grey):
            return cls(picture, two_level(picture.grey[None], threshold)[0])
        page = ScannedPage.of(picture)
        return cls(picture, black_and_white(page.scan), page)

    def record(self, restored: Mask, judged: Verdict, **fields: Any) -> Restoration:
        """Return the record, which speaks of the picture as it was given."""
        image = as_image(restored)
        flipped = changed(as_levels(self.picture.grey[None])[0], image)
        if self.page and self.page.verdict.doubt:
            fields["differences"] = self.page.differences
            judged = self.page.verdict if judged.status != "unknown" else judged
        status = restoration_status(judged.status, None, flipped > 0)
        return Restoration(
            input=self.picture.name,
            status=status,
            doubt=judged.doubt,
            flipped=flipped,
            image=image,
            **fields,
        )


def mended(draft: Draft, known: Mask | None, engine: Engine, by: str) -> Restoration:
    """A memory of patches keeps grains of dust. `scan` takes those, if it then fits better."""
    restored, misfit = engine.mend(draft.light, known)
    if misfit == math.inf:
        return draft.record(
            restored, verdict(1, Evidence(misfit=excess(misfit, MOST_MISFIT))), by=by
        )
    if (inside := unframed(restored)) is not restored:
        misfit = engine.mend(inside).misfit
    only_flips = misfit < EXPLAINED and (restored != draft.light).mean() > EXPLAINED
    if draft.page is None and not only_flips:
        page = ScannedPage.of(Picture("", Pixels(restored * np.uint8(255))))
        dusted = black_and_white(page.scan)
        if (dusted != restored).any() and (less := engine.mend(unframed(dusted)).misfit) < misfit:
            draft, restored, misfit = draft._replace(page=page), dusted, less
    return draft.record(restored, verdict(1, Evidence(misfit=excess(misfit, MOST_MISFIT))), by=by)


def page_restored(draft: Draft, known: Mask | None, model: TrainedModel) -> Restoration:
    """Paint every copy of an example. The record is sure only if those are all that there is."""
    light = draft.light
    if draft.page:
        light = with_own_outlines(draft.page.scan, two_level(draft.picture.grey[None])[0])
    paper = is_mostly_light(light)
    if (seen := Observation.of_ink(light != paper, known)).flip_rate.local > MOST_FLIPS:
        return draft.record(light, verdict(0), by=MATCHING)
    page = PageAccount(model, seen)
    # Classes that share one stencil tie, but leave no doubt about what to paint.
    doubts = (verdict(1, each.evidence) for each in page.copies)
    whole = verdict(1, Evidence(left_over=excess(len(page.leftovers.left), 0)))
    worst = next((each for each in (whole, *doubts) if each.doubt), whole)
    return draft.record(
        page.restored != paper,
        worst,
        by=MATCHING,
        objects=[*_objects(model, page.copies)],
        differences=page.leftovers.for_records().tolist(),
        negative=paper == model.index.dark_paper,
    )


def _objects(model: TrainedModel, copies: list[Copy]) -> Iterator[dict[str, Any]]:
    """Yield the fields that `find` would give."""
    examples, used = model.examples, {each.examples[0] for each in copies}
    frames = {i: (*model.index.corner_of(i).tolist(), *examples.shapes[i].tolist()) for i in used}
    for copy in copies:
        labels, (status, doubt) = [examples.label(each) for each in copy.examples], copy.verdict
        left, top, height, width = frames[copy.examples[0]]
        left, top = left + copy.corner[0], top + copy.corner[1]
        x, y = max(left, 0), max(top, 0)
        box = {"x": x, "y": y, "width": left + width - x, "height": top + height - y}
        yield {"status": status, "label": sole(labels), **box, "labels": labels, "doubt": doubt}
