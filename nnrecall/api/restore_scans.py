"""Restoring scanned and photographed pages, with no model."""

from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from nnrecall.api.restoration import Restoration
from nnrecall.arrays import Array
from nnrecall.errors import NnrecallError
from nnrecall.image.levels import as_levels
from nnrecall.io.pictures import Picture, with_profile
from nnrecall.match.verdict import Evidence, Verdict, excess, restoration_status, verdict
from nnrecall.running.batches import Item, shown
from nnrecall.scans.doubts import Doubts
from nnrecall.scans.rendering import black_and_white, in_tones
from nnrecall.scans.scan import Scan
from nnrecall.settings import SCAN

MOST_ERROR = 0.14  # one less the F-measure that the net expects
VISIBLE = 24  # grey levels, by which a pixel must move to count as changed


class ScanRestorer:
    """Takes pages of any size, one at a time."""

    any_size = in_colour = True
    chunk = 1  # a page is work enough for a worker, however small its file

    def __init__(self, *, tones: bool = False, two_level: bool = False, **others: Any) -> None:
        for name in (
            name for name, value in others.items() if value is not None and value is not False
        ):
            raise NnrecallError(f"--{name} has no effect on {SCAN}, which needs no model")
        if tones and two_level:
            raise NnrecallError("give only one of --tones and --two-level")
        self._tones = tones

    def __call__(self, items: list[Item]) -> list[Restoration]:
        return [self._restored(item.picture) for item in items]

    def _restored(self, picture: Picture) -> Restoration:
        page = ScannedPage.of(picture)
        copy = in_tones(page.scan) if self._tones else black_and_white(page.scan)
        image = Image.fromarray(copy)
        flipped = changed(as_levels(picture.grey[None])[0], image)
        return Restoration(
            input=picture.name,
            status=restoration_status(page.verdict.status, None, flipped > 0),
            doubt=page.verdict.doubt,
            differences=page.differences,
            by=SCAN,
            negative=page.scan.negative,
            flipped=flipped,
            image=with_profile(image, picture) if self._tones else image,
        )


class ScannedPage(NamedTuple):
    """What `scan` makes of a picture, and how far that can be trusted."""

    scan: Scan
    verdict: Verdict
    differences: list[list[int]]

    @classmethod
    def of(cls, picture: Picture) -> Self:
        scan = Scan(picture.grey, None if picture.colours is None else shown(picture.pixels))
        doubts = Doubts.of(scan)
        # A picture has no place in black and white, unless it came so.
        pictures = scan.pictures.take(
            np.arange(0 if scan.sheet.two_level else len(scan.pictures.left))
        )
        evidence = Evidence(
            excess(len(pictures.left), 0),
            faint=excess(len(doubts.faint.left), 0),
            misfit=excess(doubts.error, MOST_ERROR),
        )
        judged = verdict(1, evidence)
        boxes = [box for each in (pictures, doubts.faint) for box in each.for_records().tolist()]
        if judged.doubt and not boxes:
            boxes = [[0, 0, *picture.shape[::-1]]]
        return cls(scan, judged, boxes)


def changed(given: Array, copy: Image.Image) -> int:
    """Count the pixels in which a copy differs visibly from these bytes of grey."""
    levels = np.asarray(copy.convert("L"))
    return int(np.count_nonzero(np.maximum(given, levels) - np.minimum(given, levels) > VISIBLE))
