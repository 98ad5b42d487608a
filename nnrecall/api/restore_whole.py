"""Repairing pictures that are no copy of one example: pages, and pictures never stored."""

from typing import Any

import numpy as np

from nnrecall.api.restoration import Restoration
from nnrecall.arrays import Mask
from nnrecall.engines.base import Engine
from nnrecall.engines.patches import MOST_FLIPS, flip_rate
from nnrecall.io.pictures import as_image
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.pages.page import Copy, Page
from nnrecall.recognition.recogniser import MATCHING
from nnrecall.recognition.verdict import Evidence, Limits, Verdict, restoration_status, verdict
from nnrecall.running.records import sole
from nnrecall.vision.paper import is_mostly_light

MENDING = Limits(misfit=0.08)
"""Another font of about the size has up to 0.07; handwriting, for a memory of print, 0.09."""


def mended(name: str, light: Mask, known: Mask | None, engine: Engine, by: str) -> Restoration:
    restored, misfit = engine.mend(light, known)
    return _record(name, light, restored, verdict(1, Evidence(misfit=misfit), MENDING), by=by)


def page_restored(name: str, light: Mask, known: Mask | None, model: TrainedModel) -> Restoration:
    """Paint every copy of an example. The record is sure only if those are all that there is."""
    paper = is_mostly_light(light)
    if flip_rate(ink := light != paper, known) > MOST_FLIPS:
        return _record(name, light, light, verdict(0, Evidence(), Limits()), by=MATCHING)
    page = Page(model, ink, known)
    # Classes that share one stencil tie, but leave no doubt about what to paint.
    doubts = (each._replace(examples=[0]).verdict for each in page.copies)
    whole = verdict(1, Evidence(unexplained=len(page.leftovers.left)), Limits(unexplained=0))
    worst = next((each for each in (whole, *doubts) if each.doubt), whole)
    objects = [_object(model, each) for each in page.copies]
    negative = paper == model.index.dark_paper
    return _record(
        name, light, page.restored != paper, worst, by=MATCHING, objects=objects, negative=negative
    )


def _object(model: TrainedModel, copy: Copy) -> dict[str, Any]:
    """Return the fields that `find` would give."""
    examples, example = model.examples, copy.examples[0]
    labels = [examples.label(each) for each in copy.examples]
    (height, width), (status, doubt) = examples.shapes[example].tolist(), copy.verdict
    left, top = (model.index.corner_of(example) + copy.corner).tolist()
    x, y = max(left, 0), max(top, 0)
    box = {"x": x, "y": y, "width": left + width - x, "height": top + height - y}
    return {"status": status, "label": sole(labels), **box, "labels": labels, "doubt": doubt}


def _record(name: str, read: Mask, restored: Mask, judged: Verdict, **fields: Any) -> Restoration:
    flipped = int(np.count_nonzero(restored != read))
    return Restoration(
        input=name,
        status=restoration_status(judged.status, None, flipped > 0),
        doubt=judged.doubt,
        flipped=flipped,
        image=as_image(restored),
        **fields,
    )
