"""Finding taught pictures in larger ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnrecall.errors import NnrecallError
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import Picture
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.candidates import Match
from nnrecall.recognition.finding import Finder
from nnrecall.recognition.locating import Poses
from nnrecall.recognition.recogniser import Answer
from nnrecall.running.batches import Failure, Item, failure, shown
from nnrecall.running.labels import normal_label
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result, Results, sole
from nnrecall.running.regions import Regions
from nnrecall.settings import listed, parse_scales, parse_turn
from nnrecall.vision.pose import Pose
lazy from nnrecall.drawing.boxes import Tag, with_tags


@dataclass(kw_only=True, eq=False, repr=False)
class Find(Result):
    """One object. Its box is upright, in the whole picture, around the pattern as it was taught."""

    COLUMNS = ("input", "status", "label", "x", "y", "width", "height")
    ALSO_IN_JSON = ("labels", "centre", "angle", "scale", "mirrored", "doubt", "example")

    label: str | None = None
    x: int | None = None
    y: int | None = None
    width: int | None = None
    height: int | None = None
    labels: list[str] = field(default_factory=list)
    centre: list[int] | None = None
    angle: float | None = None
    scale: float | None = None
    mirrored: bool = False
    example: str | None = None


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
        draw: bool = False,
    ) -> None:
        model.require_classes("find anything")
        self._wanted = {normal_label(str(each)) for each in listed(label)}
        for unknown in sorted(self._wanted - set(map(normal_label, model.classes))):
            raise NnrecallError(f"there is no class {unknown!r} to find")
        self._model, self._draw = model, draw
        degrees = model.settings.turn if turn is None else parse_turn(turn)
        self._finder = Finder(model, Poses(*parse_scales(scale), degrees, model.settings.mirror))

    def plain_classes(self) -> list[str]:
        """Return the classes with an example that is all of one colour."""
        examples = self._model.examples
        plain = [i for i in range(len(examples)) if self._model.looks.template(i).is_plain]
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
        matches = [each.match for each in self._finder(shown(picture.pixels))]
        found = list(self._records(picture, matches)) if matches else []
        if self._wanted:
            found = [each for each in found if self._wanted & set(map(normal_label, each.labels))]
        found.sort(key=lambda each: (each.y, each.x))
        finds = Finds(input=picture.name, status="match" if found else "unknown", objects=found)
        if self._draw:
            whole = picture.whole and not picture.region
            left, top = (0, 0) if whole else picture.corner
            boxes = (
                ((f.x or 0) - left, (f.y or 0) - top, f.width or 0, f.height or 0) for f in found
            )
            tags = [
                Tag("|".join(f.labels), f.status, box) for f, box in zip(found, boxes, strict=True)
            ]
            finds.image = with_tags(
                shown((whole and picture.whole) or picture.pixels), tags, enlarge=False
            )
        return finds

    def _records(self, picture: Picture, matches: list[Match]) -> Iterator[Find]:
        model, classes, poses = self._model, self._model.classes, Pose.join(m.pose for m in matches)
        examples = np.array([each.ranking.best.example for each in matches])
        boxes = model.index.box_of(examples, poses)
        sizes = np.minimum(boxes.end, picture.shape[::-1]) - boxes.corner
        middles = poses.apply(model.index.middle_of(examples)) + picture.corner
        columns = (
            np.hstack([boxes.corner + picture.corner, sizes]),
            np.floor(middles + 1e-3).astype(int),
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
                centre=centre,
                angle=round(angle, 1) + 0.0,
                scale=round(scale, 3),
                mirrored=mirrored,
                example=answer.example(model),
            )


def find_all(
    model: TrainedModel, images: Any, *, crop: Any = None, jobs: int = 1, **options: Any
) -> list[Result]:
    outputs = Outputs(Inputs(images), regions=Regions(crop), previews=True)
    batches = outputs.run(Seeker(model, **options), Finds, jobs=jobs)
    return Results(each for batch in batches for finds in batch for each in finds.parts())
