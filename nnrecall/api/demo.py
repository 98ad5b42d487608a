"""A tour of the product on its own samples."""

import os
from typing import Any, NamedTuple

from nnrecall.api.classify import Classification, Classifier
from nnrecall.api.find import Seeker
from nnrecall.api.read import Reader, Reading
from nnrecall.api.restoration import Restoration
from nnrecall.api.restore_scans import ScanRestorer
from nnrecall.api.samples import sample_pictures, sample_tables
from nnrecall.api.train import model_of_patterns, train
from nnrecall.drawing.captions import sheet, titled_sheet
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import as_image, encode
from nnrecall.model.storage import model_bytes
from nnrecall.running.batches import all_or_nothing, process
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result

CLASSIFIED = "noisy/digits/7.bmp", "noisy/digits/2.bmp", "ties/3-8.png"
PANEL = 520  # pixels across


class Tour(NamedTuple):
    restored: list[Restoration]
    named: list[Classification]
    found: list[Result]
    readings: list[Reading]


def run_demo(folder: str, force: bool = False) -> Tour:
    """Write the samples, two models, restorations, and pictures of the four jobs."""
    outputs, pictures = Outputs(Inputs(), force=force), sample_pictures()

    def path(name: str) -> str:
        return os.path.join(folder, *name.split("/"))

    def paths(*prefixes: str) -> list[str]:
        return [path(name) for prefix in prefixes for name in pictures if name.startswith(prefix)]

    def write(name: str, image: Any) -> None:
        outputs.write(path(name), encode(image, os.path.splitext(name)[1]))

    for name, pattern in pictures.items():
        write(name, as_image(pattern))
    for name, text in sample_tables().items():
        outputs.write(path(name), text.encode())
    model, font = train(paths("digits/")), train(paths("digits/", "letters/"), label_from="name")
    outputs.write(path("model.nnr"), model_bytes(model))
    outputs.write(path("font.nnr"), model_bytes(font))

    for digit in model.restore(paths("noisy/digits/")):
        write(f"restored/{os.path.basename(digit.input)}", digit.image)
    (page,) = font.restore(paths("pages/noisy"))
    write("restored/page.png", page.image)
    write("before-after.png", sheet([as_image(pictures["pages/noisy.png"]), page.image], columns=1))
    (letter,) = _answers(paths("pages/stained"), ScanRestorer())
    write("restored/letter.png", letter.image)
    pages = sheet([as_image(pictures["pages/stained.png"]), letter.image], columns=1)
    write("scan.png", pages)
    named = _answers(paths(*CLASSIFIED), Classifier(model, caption=True))
    (finds,) = _answers(paths("screen"), Seeker(model_of_patterns(paths("icons/")), draw=True))
    (reading,) = _answers(paths("meter"), Reader(None, font="seven-segment", draw=True))
    jobs = {"restore": pages, "classify": sheet([each.image for each in named])}
    write("jobs.png", titled_sheet(jobs | {"find": finds.image, "read": reading.image}, PANEL))
    return Tour([letter, page], named, finds.parts(), [reading])


def _answers(paths: list[str], work: Any) -> list[Any]:
    return all_or_nothing(process(Inputs(paths), work))
