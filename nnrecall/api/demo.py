"""A tour of the product on its own samples."""

import os
from typing import NamedTuple

from nnrecall.api.classify import Classification
from nnrecall.api.restoration import Restoration
from nnrecall.api.samples import sample_pictures, sample_tables
from nnrecall.api.train import train
from nnrecall.arrays import Mask
from nnrecall.drawing.captions import sheet
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import as_image, encode
from nnrecall.model.storage import model_bytes
from nnrecall.running.outputs import Outputs


class Tour(NamedTuple):
    noisy: list[Mask]
    restored: list[Restoration]
    ties: list[Classification]


def demo(folder: str, force: bool = False) -> Tour:
    """Write the samples, two models, restorations and a before-and-after sheet."""
    outputs, pictures = Outputs(Inputs(), force=force), sample_pictures()

    def path(name: str) -> str:
        return os.path.join(folder, *name.split("/"))

    def paths(prefix: str) -> list[str]:
        return [path(name) for name in pictures if name.startswith(prefix)]

    for name, pattern in pictures.items():
        outputs.write(path(name), encode(as_image(pattern), os.path.splitext(name)[1]))
    for name, text in sample_tables().items():
        outputs.write(path(name), text.encode())
    model = train(paths("digits/"))
    outputs.write(path("model.nnr"), model_bytes(model))
    noisy = [pattern for name, pattern in pictures.items() if name.startswith("noisy/digits/")]
    restored = model.restore(paths("noisy/digits/"))
    for result in restored:
        assert result.image is not None
        result.output = path(f"restored/{os.path.basename(result.input)}")
        outputs.write(result.output, encode(result.image, ".bmp"))
    font = train(paths("digits/") + paths("letters/"), label_from="name")
    outputs.write(path("font.nnr"), model_bytes(font))
    (page,) = font.restore(paths("pages/noisy"))
    assert page.image is not None
    page.output = path("restored/page.png")
    outputs.write(page.output, encode(page.image, ".png"))
    pages = sheet([as_image(pictures["pages/noisy.png"]), page.image], columns=1)
    outputs.write(path("before-after.png"), encode(pages, ".png"))
    return Tour(noisy, [*restored, page], model.classify(paths("ties/")))
