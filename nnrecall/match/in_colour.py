"""Colour and transparency as evidence on a picture of one thing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nnrecall.arrays import Array, Grey
from nnrecall.engines.nearest import distances
from nnrecall.image import colour, marks
from nnrecall.image.alignment import fitted
from nnrecall.image.boxes import Boxes
from nnrecall.image.levels import as_levels
from nnrecall.image.observation import Observation
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.match.batch import Pictures
from nnrecall.match.candidates import Match, Ranking
from nnrecall.match.inspection import holds_copies
from nnrecall.match.locating import Locator
from nnrecall.match.occlusion import torn_copy
from nnrecall.match.propose.sliding.sweeps import Poses
from nnrecall.match.select import objects
from nnrecall.match.verdict import CLEAR, LEFT_OVER, UNMEASURED, Evidence
from nnrecall.model.trained import TrainedModel

MOST_PIXELS = 1 << 24  # of all examples, and of all pictures, for copies to be looked for
GAP = 8  # pixels around each picture, where they are looked at together
OTHER_COLOUR = 14  # the distance between palettes from which they differ
EXAMPLES = 40  # of a class, whose palettes count
VISIBLE = 24  # levels


def with_colours(
    model: TrainedModel,
    pictures: Pictures,
    matches: Sequence[Match],
    colours: Sequence[Array | None],
) -> list[Match]:
    """Look at the pictures again, as copies on any background or else by their palettes.

    A picture in plain black and white has lost its colour, so it has none to tell.
    """
    rgbs = [_rgb(each, grey) for each, grey in zip(colours, pictures.greys, strict=True)]
    toned = [row for row, rgb in enumerate(rgbs) if (rgb % 255).any() or colours[row] is not None]
    matches = list(matches)
    if model.appearance.in_colour:
        for row in toned:
            matches[row] = _by_palette(model, matches[row], rgbs[row], pictures)
    small = max(len(model.index) * model.index.units, pictures.light.size) <= MOST_PIXELS
    if toned and small and pictures.known is None and _all_whole(rgbs, pictures):
        for row, copy in _copies(model, pictures, rgbs, toned).items():
            match = matches[row]
            redrawn = match.by == "strokes" and not (
                match.rough and holds_copies(model.index, match.ranking.best.target)
            )
            if copy.doubt is None or match.doubt is not None or not redrawn:
                matches[row] = _in_place_of(match, copy, model, pictures, row)
    if model.appearance.in_colour and _all_whole(rgbs, pictures):
        for row in (row for row in toned if matches[row].doubt or pictures.known is not None):
            pixels = rgbs[row] if (own := colours[row]) is None else own
            torn = torn_copy(model, pixels, pictures.known, int(pictures.skip[row]))
            if torn and torn.doubt != LEFT_OVER:
                matches[row] = torn
    return matches


def _all_whole(rgbs: list[Array], pictures: Pictures) -> bool:
    return all(rgb.shape[:2] == pictures.shape for rgb in rgbs)


def _rgb(pixels: Array | None, grey: Grey) -> Array:
    return np.dstack([as_levels(grey[None])[0]] * 3) if pixels is None else colour.on_paper(pixels)


def _by_palette(model: TrainedModel, match: Match, rgb: Array, pictures: Pictures) -> Match:
    ranking, appearance = match.ranking, model.appearance
    if not ranking.winners:
        return match
    known = pictures.known if rgb.shape[:2] == pictures.shape else None
    seen = colour.Palette.of(rgb, known)

    def fits(example: int) -> bool:
        others = np.flatnonzero(model.index.targets == model.index.targets[example])
        alike = [example, *others[:: -(-len(others) // EXAMPLES)].tolist()]
        return any(appearance.palette(each).distance(seen) <= OTHER_COLOUR for each in alike)

    winners = ranking.candidates[: ranking.winners]
    fitting = [
        each for each in winners if fits(each.example) or appearance.is_a_glyph(each.example)
    ]
    if len(fitting) == len(winners):
        return match
    if fitting:  # colour has broken a tie, but has not looked at the rest of the evidence
        others = [each for each in ranking.candidates if each not in fitting]
        evidence = CLEAR if ranking.best.distance == 0 else UNMEASURED
        decided = Ranking((*fitting, *others), len(fitting), ranking.margin).with_evidence(evidence)
    else:
        ranked = sorted(ranking.candidates, key=lambda each: not fits(each.example))
        decided = Ranking(tuple(ranked), 1, ranking.margin).with_evidence(UNMEASURED)
    return match._replace(ranking=decided, nearest=False)


def _copies(
    model: TrainedModel, pictures: Pictures, rgbs: list[Array], rows: list[int]
) -> dict[int, Match]:
    """Return the largest copy in each of these pictures: at its own scale, or else filling it."""
    padded = [np.pad(rgbs[row], ((GAP, GAP), (GAP, GAP), (0, 0)), "edge") for row in rows]
    column, height = Observation(np.concatenate(padded)), len(padded[0])
    copies: dict[int, Match] = {}
    for scale in dict.fromkeys([1.0, float(fitted(model.index.frame, pictures.shape).scale[0])]):
        locator = Locator.of(model, Poses(scale, scale))
        rows_found = defaultdict(list)
        for account in locator(column):
            middle = account.pose.apply(model.index.middle_of(account.example))
            rows_found[min(max(int(middle[1] // height), 0), len(rows) - 1)].append(account)
        for place, accounts in rows_found.items():
            row, corner = rows[place], np.array([GAP, place * height + GAP])
            own = [each for each in accounts if each.example != pictures.skip[row]]
            things = objects(own, locator, model.index.targets)
            best = max(things, key=lambda each: each.box.size.prod(), default=None)
            if best and (row not in copies or copies[row].doubt):
                match = best.match.moved(Pose.upright(-corner))
                box = Pose.upright(-corner).around(best.box)
                copies[row] = match.against(_outside(model, rgbs[row], match, box))
    return copies


def _outside(model: TrainedModel, rgb: Array, match: Match, box: Boxes) -> Evidence:
    """Measure what else is in the picture. What is transparent in an example matches anything."""
    example = match.ranking.best.example
    if not model.appearance.template(example).opaque:
        box = model.index.box_of(example, match.pose)
    paper = np.ones(rgb.shape[:2], dtype=bool)
    paper[max(box.top - 2, 0) : box.bottom + 2, max(box.left - 2, 0) : box.right + 2] = False
    if not paper.any():
        return CLEAR
    stray = paper & (np.abs(rgb - np.median(rgb[paper], axis=0)).max(axis=2) > VISIBLE)
    return Evidence(left_over=marks.mark_bits(stray[None], paper[None], model.index.pen)[0])


def _in_place_of(
    match: Match, copy: Match, model: TrainedModel, pictures: Pictures, row: int
) -> Match:
    """Keep the search's account if colour only confirms it. Else give the copy its distances."""
    if match.doubt is None and copy.doubt is None and match.ranking.targets == copy.ranking.targets:
        return match
    index, ranking = model.index, copy.ranking
    view = pictures.take(np.array([row])).views(index, [copy], [0]).pixels
    apart = distances(view, index.pixels.patterns[[each.example for each in ranking.candidates]])[0]
    measured = [
        each._replace(distance=d)
        for each, d in zip(ranking.candidates, apart.tolist(), strict=True)
    ]
    in_place = pictures.shape == index.frame and copy.pose.equals(IN_PLACE)
    ranking = ranking._replace(candidates=tuple(measured))
    return copy._replace(by="pixels" if in_place else "aligned", ranking=ranking)
