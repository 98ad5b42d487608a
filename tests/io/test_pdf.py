"""PDF files in and out."""

import os
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from conftest import SAMPLES, opened, save
from PIL import Image

import nnrecall
from benchmarks.timing import measure
from nnrecall.io.pictures import decode

SPECKS = np.random.default_rng(0).random((3, 101, 77)) < 0.7
GREYS = np.random.default_rng(0).integers(256, size=(101, 77, 3), dtype=np.uint8)


def pages(path):
    return list(decode(path, Path(path).read_bytes(), in_colour=True))


def book(name, patterns, **options):
    first, *others = map(Image.fromarray, patterns)
    first.save(name, save_all=True, append_images=others, **options)
    return name


def page_with(pixels, size, matrix, rotation=0):
    document = pdfium.PdfDocument.new()
    page, picture = document.new_page(*size), pdfium.PdfImage.new(document)
    picture.set_bitmap(pdfium.PdfBitmap.from_pil(Image.fromarray(pixels)))
    picture.set_matrix(pdfium.PdfMatrix(*matrix))
    page.insert_obj(picture)
    page.gen_content()
    page.set_rotation(rotation)
    document.save("page.pdf")
    return "page.pdf"


def drawn(content, box="0 0 144 72", trailer="", field=""):
    Path("drawn.pdf").write_text(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[5 0 R]>>>> endobj\n"
        f"5 0 obj <<{field}>> endobj\n"
        "2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n"
        f"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[{box}]/Contents 4 0 R/Annots[5 0 R]>> endobj\n"
        f"4 0 obj <</Length {len(content)}>> stream\n{content}\nendstream endobj\n"
        f"trailer <</Root 1 0 R{trailer}>>\n%%EOF\n"
    )
    return "drawn.pdf"


@pytest.mark.parametrize("dpi", [(72, 72), (300, 300), (204, 98), (599, 601)])
def test_a_scanned_page_is_its_very_picture(dpi):
    read = pages(book("book.pdf", SPECKS, dpi=dpi))
    assert [each.name for each in read] == ["book.pdf[0]", "book.pdf[1]", "book.pdf[2]"]
    assert np.array_equal([each.grey for each in read], SPECKS * 255)
    assert read[0].dpi == pytest.approx(dpi, rel=1e-4)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("sideways", [False, True])
def test_a_page_is_turned_as_a_viewer_turns_it(rotation, sideways):
    size, matrix = ((33.3, 25.1), (0, 25.1, -33.3, 0, 33.3, 0))
    if not sideways:
        size, matrix = (25.1, 33.3), (25.1, 0, 0, 33.3, 0, 0)
    (page,) = pages(page_with(GREYS, size, matrix, rotation))
    assert np.array_equal(page.colours, np.rot90(GREYS, sideways - rotation // 90))


def test_a_scan_keeps_the_margins_of_its_page():
    (page,) = pages(page_with(GREYS[..., 0], (87, 111), (77, 0, 0, 101, 4.9, 5.2)))
    assert np.array_equal(page.grey, np.pad(GREYS[..., 0], 5, constant_values=255))


def test_another_page_is_rendered_at_300_dpi():
    (page,) = pages(drawn("0 0 72 72 re f"))
    assert (page.name, page.shape, page.dpi) == ("drawn.pdf", (300, 600), (300, 300))
    assert page.grey[:, :300].max() == 0 and page.grey[:, 301:].min() == 255


def test_a_filled_field_shows():
    field = (
        "/Type/Annot/Subtype/Widget/F 4/FT/Tx/T(a)/V(ALICE)/Rect[10 10 130 50]/DA(/Helv 24 Tf 0 g)"
    )
    (page,) = pages(drawn("", field=field))
    assert page.colours is None and (page.grey < 128).sum() > 3000


def test_pages_are_inputs_from_a_folder_a_pipe_and_python(cli, digits):
    os.mkdir("in")
    name = book("in/book.pdf", [opened(digits / f"{label}.bmp") for label in "407"])
    assert cli("classify", "in").column(2) == list("407")
    assert cli("classify", stdin=Path(name).read_bytes()).column(2) == list("407")
    assert [each.label for each in nnrecall.load("model.nnr").classify(name, jobs=2)] == list("407")


@pytest.mark.parametrize(
    ("options", "written"), [(["-o", "out.pdf"], "out.pdf"), ([], "a.restored.pdf")]
)
def test_restored_pages_keep_their_sizes_in_one_file(cli, digits, options, written):
    noisy = [opened(SAMPLES / f"noisy/digits/{label}.bmp") for label in "407"]
    book("a.pdf", noisy, dpi=(204, 98))
    for _ in range(2):  # the same bytes again need no --force
        assert cli("restore", "a.pdf", *options).column(3) == [written] * 3
    clean = [opened(digits / f"{label}.bmp") for label in "407"]
    assert np.array_equal([page.grey > 0 for page in pages(written)], clean)
    sizes = [[page.get_size() for page in pdfium.PdfDocument(each)] for each in ("a.pdf", written)]
    assert np.allclose(*sizes, atol=1e-3)
    assert b"CCITTFaxDecode" in Path(written).read_bytes()


def test_several_files_and_colours_go_into_one_pdf(cli):
    assert cli("train", SAMPLES / "icons").code == 0
    assert cli("restore", SAMPLES / "torn", "-o", "all.pdf").column(3) == ["all.pdf"] * 4
    assert cli("classify", "all.pdf").column(2) == ["gem", "leaf", "moon", "sun"]


def test_each_pdf_gets_its_own_copy_or_none(cli, digits):
    seven = opened(digits / "7.bmp")
    book("a.pdf", [seven] * 2), book("c.pdf", [seven] * 2), save("d.png", seven)
    whole = Path(book("b.pdf", [seven] * 2)).read_bytes()
    Path("b.pdf").write_bytes(whole.replace(b"/Width %d" % seven.shape[1], b"/Width 99999999", 1))
    run = cli("restore", ".")
    assert run.column(3) == [
        *["./a.restored.pdf"] * 2,
        "",
        *["./c.restored.pdf"] * 2,
        "./d.restored.png",
    ]
    assert run.code == 2 and "b.pdf[0]" in run.err and not os.path.exists("b.restored.pdf")


def cut_short():
    data = Path(book("book.pdf", SPECKS)).read_bytes()
    Path("book.pdf").write_bytes(data[: len(data) // 2])
    return "book.pdf"


def with_a_broken_picture():
    data = Path(book("book.pdf", [GREYS])).read_bytes()
    Path("book.pdf").write_bytes(data.replace(b"\xff\xc0", b"\0\0"))
    return "book.pdf"


def cut_short_in_an_update():
    data = Path(book("book.pdf", SPECKS)).read_bytes()
    updated = Path(book("book.pdf", SPECKS, append=True)).read_bytes()
    Path("book.pdf").write_bytes(updated[: len(data) + 900])
    return "book.pdf"


def with_half_a_picture():
    data = Path(page_with(GREYS, (77, 101), (77, 0, 0, 101, 0, 0))).read_bytes()
    start = data.index(b"stream", data.index(b"/Image")) + 5000
    Path("book.pdf").write_bytes(data[:start] + data[data.index(b"endstream", start) - 2 :])
    return "book.pdf"


def joined():
    Path("both").write_bytes(Path(book("book.pdf", SPECKS)).read_bytes() * 2)
    return "both"


def encrypted():
    key = "<" + "ab" * 32 + ">"
    return drawn(
        "", trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>"
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (cut_short, "damaged"),
        (with_a_broken_picture, "damaged"),
        (cut_short_in_an_update, "damaged"),
        (with_half_a_picture, "damaged"),
        (joined, "joined"),
        (encrypted, "encrypted"),
        (lambda: drawn("", box="0 0 14000 14000"), "more than the limit"),
    ],
)
def test_a_bad_pdf_is_a_clear_error(cli, make, cause):
    run = cli("show", make())
    assert run.code == 2 and cause in run.err and run.err.count("\n") == 1


@pytest.mark.skipif(os.name != "posix", reason="measures memory as Linux does")
def test_memory_does_not_grow_with_the_pages():
    page = np.random.default_rng(0).random((700, 700)) < 0.5
    peaks = []
    for count in 5, 60:
        book("book.pdf", [page] * count)
        command = ["nnrecall", "distort", "book.pdf", "--flip", "0", "-j", "1", "--force"]
        peaks.append(measure(command).megabytes)
    assert len(pdfium.PdfDocument("book.distorted.pdf")) == 60
    assert peaks[1] < peaks[0] + 4
