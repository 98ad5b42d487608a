"""Finding taught pictures in larger ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
lazy from PIL.Image import Image

from nnrecall.errors import NnrecallError
from nnrecall.image.observation import Observation
from nnrecall.image.pose import Pose
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import Picture
from nnrecall.match.finding import Finder
from nnrecall.match.propose.sliding.sweeps import Poses
from nnrecall.match.recogniser import Answer
from nnrecall.match.select import Object
from nnrecall.match.verdict import POOR_FIT
from nnrecall.model.trained import TrainedModel
from nnrecall.running.batches import Failure, Item, failure, shown
from nnrecall.running.labels import normal_label
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result, Results, sole
from nnrecall.running.regions import Regions
from nnrecall.settings import listed, parse_scales, parse_top, parse_turn
lazy from nnrecall.drawing.tags import Tag, with_tags

WHOLE = 0.1  # pixels; a centre so little short of a whole number is taken for it


@dataclass(kw_only=True, eq=False, repr=False)
class Find(Result):
    """One object. Its box is upright, in the whole picture, around the pattern as it was taught."""

    COLUMNS = ("input", "status", "label", "x", "y", "width", "height")
    ALSO_IN_JSON = (
        "labels",
        "centre",
        "subpixel",
        "angle",
        "scale",
        "mirrored",
        "doubt",
        "differences",
        "example",
    )

    label: str | None = None
    x: int | None = None
    y: int | None = None
    width: int | None = None
    height: int | None = None
    labels: list[str] = field(default_factory=list)
    centre: list[int] | None = None
    subpixel: list[float] | None = None
    """The centre with fractions, from the corner of the top left pixel."""
    angle: float | None = None
    scale: float | None = None
    mirrored: bool = False
    differences: list[list[int]] = field(default_factory=list)
    example: str | None = None
    _misfit: float = 0


@dataclass(kw_only=True, eq=False, repr=False)
class Finds(Result):
    """All that one picture holds. Without any, its status is `unknown`."""

    objects: list[Find] = field(default_factory=list)

    def keep_preview(self, picture: Picture, part: Any = None) -> None:
        for each in self.objects:
            left, top = (each.x or 0) - picture.corner[0], (each.y or 0) - picture.corner[1]
            rows, columns = (top, each.height or 0), (left, each.width or 0)
            each.keep_preview(picture, np.s_[max(top, 0) : sum(rows), max(left, 0) : sum(columns)])

    def parts(self) -> list[Result]:
        if self.error:
            return [Find(input=self.input, status=self.status, error=self.error)]
        for each in self.objects:
            each.output = self.output
        return [*self.objects]


class Seeker:
    """Searches each picture of a batch. With `draw`, its `image` shows the labelled boxes."""

    any_size = in_colour = True

    def __init__(
        self,
        model: TrainedModel,
        *,
        label: Any = (),
        scale: Any = None,
        turn: Any = None,
        top: int | None = None,
        draw: bool = False,
    ) -> None:
        model.require_classes("find anything")
        wanted = {normal_label(str(each)) for each in listed(label)}
        for unknown in sorted(wanted - set(map(normal_label, model.classes))):
            raise NnrecallError(f"there is no class {unknown!r} to find")
        self._model, self._top, self._draw = model, parse_top(top), draw
        names = [normal_label(each) for each in model.classes]
        self._wanted = np.isin(names, list(wanted or names))
        degrees = model.settings.turn if turn is None else parse_turn(turn)
        self._finder = Finder(model, Poses(*parse_scales(scale), degrees, model.settings.mirror))

    def plain_classes(self) -> list[str]:
        """Return the classes with an example that is all of one colour."""
        examples = self._model.examples
        plain = [i for i in range(len(examples)) if self._model.appearance.template(i).is_plain]
        return sorted({examples.label(i) for i in plain})

    def __call__(self, items: list[Item]) -> list[Finds | Failure]:
        results: list[Finds | Failure] = []
        for item in items:
            try:
                results.append(self._searched(item.picture))
            except NnrecallError as error:
                results.append(failure(item.picture.name, error))
        return results

    def _searched(self, picture: Picture) -> Finds:
        objects = self._finder(seen := Observation(shown(picture.pixels)))
        objects = [x for x in objects if self._wanted[x.match.ranking.targets].any()]
        found = sorted(self._records(picture, objects), key=lambda each: (each.y, each.x))
        finds = Finds(input=picture.name, status="match" if found else "unknown", objects=found)
        if (lacking := (self._top or 0) - len(found)) > 0:
            refused = self._finder.refused(seen, objects, lacking, self._wanted)
            found += (
                replace(each, status="unknown", doubt=each.doubt or POOR_FIT)
                for each in self._records(picture, refused)
            )
        if self._draw:
            finds.image = _marked(picture, found)
        return finds

    def _records(self, picture: Picture, objects: list[Object]) -> Iterator[Find]:
        if not (matches := [each.match for each in objects]):
            return
        model, classes, poses = self._model, self._model.classes, Pose.join(m.pose for m in matches)
        examples = np.array([each.ranking.best.example for each in matches])
        boxes = model.index.box_of(examples, poses)
        sizes = np.minimum(boxes.end, picture.shape[::-1]) - boxes.corner
        middles = poses.apply(model.index.middle_of(examples)) + picture.corner
        columns = (
            np.hstack([boxes.corner + picture.corner, sizes]),
            middles.round(2),
            poses.angle,
            np.sqrt(poses.scale.prod(axis=1)),
            poses.mirrored,
        )
        rows = zip(matches, *(each.tolist() for each in columns), strict=True)
        for match, (x, y, width, height), centre, angle, scale, mirrored in rows:
            answer = Answer(match, match.ranking)
            (status, doubt), labels = answer.verdict, [classes[i] for i in match.ranking.targets]
            yield Find(
                input=picture.name,
                status=status,
                doubt=doubt,
                label=sole(labels),
                labels=labels,
                x=x,
                y=y,
                width=width,
                height=height,
                centre=[math.floor(each + WHOLE) for each in centre],
                subpixel=centre,
                angle=round(angle, 1) + 0.0,
                scale=round(scale, 3),
                mirrored=mirrored,
                differences=[
                    [left + picture.corner[0], top + picture.corner[1], *size]
                    for left, top, *size in match.boxed
                ],
                example=answer.example(model),
                _misfit=match.misfit,
            )


def _marked(picture: Picture, found: list[Find]) -> Image:
    whole = None if picture.region else picture.whole
    left, top = (0, 0) if whole else picture.corner
    tags: list[Tag] = []
    for each in found:
        boxes = [(each.x or 0, each.y or 0, each.width or 0, each.height or 0), *each.differences]
        own, *differences = ((x - left, y - top, width, height) for x, y, width, height in boxes)
        tags += (Tag("", "unknown", box) for box in differences)
        tags.append(Tag("|".join(each.labels), each.status, own))
    return with_tags(shown(whole or picture.pixels), tags, enlarge=False)


def find_all(
    model: TrainedModel, images: Any, *, crop: Any = None, jobs: int = 1, **options: Any
) -> list[Result]:
    outputs = Outputs(Inputs(images), regions=Regions(crop), previews=True)
    batches = outputs.run(Seeker(model, **options), Finds, jobs=jobs)
    return Results(each for batch in batches for finds in batch for each in finds.parts())


def locate(model: TrainedModel, image: Any, **options: Any) -> Find | None:
    """Return the best sure find in one picture. One that cannot be read raises."""
    found = [each for each in find_all(model, image, **options) if isinstance(each, Find)]
    for failed in (each for each in found if each.error):
        raise NnrecallError(failed.error)
    sure = (each for each in found if each.status == "match")
    return min(sure, key=lambda each: each._misfit, default=None)
