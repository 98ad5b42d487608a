"""Crops and grids."""

import os
from io import BytesIO
from itertools import product

import numpy as np
import pytest
from conftest import F4, save, save_all
from PIL import Image

import nnrecall
from nnrecall.errors import NnrecallError
from nnrecall.image.grid import cell_spans
from nnrecall.io.inputs import Inputs
from nnrecall.running.batches import all_or_nothing, process
from nnrecall.running.regions import Regions

GLYPHS = {label: np.pad(pattern, 6, constant_values=True) for label, pattern in F4.items()}
SHEET = np.block([[GLYPHS[label] for label in row] for row in ("012", "345")])


def cut(image, **options):
    def pictures(items):
        return [item.picture for item in items]

    return all_or_nothing(process(Inputs(image), pictures, regions=Regions(**options)))


def board(side=256, margin=10):
    """Return a chess board with round pieces, and its lines."""
    squares = np.arange(side) * 8 // side
    grey = np.where((squares[:, None] + squares) % 2, 140, 220).astype(np.uint8)
    within = (np.arange(side) * 8 / side % 1 - 0.5) ** 2
    grey[(within[:, None] + within < 0.19) & np.isin(squares, (0, 1, 6, 7))[:, None]] = 20
    lines = margin + np.searchsorted(squares, range(9))
    return np.pad(grey, margin, constant_values=50), np.column_stack([lines[:-1], lines[1:]])


@pytest.mark.parametrize(("side", "form"), list(product((96, 256, 301, 403), ("PNG", "JPEG"))))
def test_a_grid_that_is_off_finds_the_squares(side, form):
    grey, spans = board(side)
    Image.fromarray(grey).save(file := BytesIO(), form)
    grey = np.asarray(Image.open(file))
    for first, last in product(range(-3, 4), repeat=2):
        box = (10 + first, 10 - last, side + last - first, side + last - first)
        assert np.array_equal(cell_spans(grey, box, 8, 8), [spans, spans]), box


def test_cells_past_the_border_repeat_it():
    cells = cut(board(margin=0)[0][2:, 3:-1], grid="8x8")
    assert {cell.shape for cell in cells} == {(32, 32)}
    assert (cells[0].corner, cells[9].corner) == ((-3, -2), (29, 30))
    assert (cells[24].grey == 140).all()


@pytest.mark.parametrize(("margin", "off"), [(0, 0), (8, 0), (8, 3), (8, -3)])
def test_ruled_lines_are_left_out(margin, off):
    ruled = np.concatenate([[True] * (1 if i % 3 else 3) + [False] * 30 for i in range(10)])[:-30]
    grey = np.pad(~(ruled[:, None] | ruled), margin, constant_values=True)
    cells = cut(grey, crop=(margin + off, margin - off, len(ruled), len(ruled)), grid=(9, 9))
    assert np.array_equal([cell.grey for cell in cells], np.full((81, 30, 30), 255))


@pytest.mark.parametrize(
    "picture",
    [
        np.random.default_rng(0).integers(0, 256, (64, 72), dtype=np.uint8),
        SHEET,
        np.tile(np.pad(F4["8"], ((6, 6), (2, 10)), constant_values=True), (2, 3)),
    ],
)
def test_without_long_edges_the_lines_stay(picture):
    cells = [(cell.corner, cell.shape) for cell in cut(picture, grid="3x2")]
    assert cells == [((x, y), (32, 24)) for y in (0, 32) for x in (0, 24, 48)]


@pytest.mark.parametrize(
    ("crop", "names"),
    [
        ("1,2,3,4", [""]),
        (["1", "2", "3", "4"], [""]),
        (np.array([1, 2, 3, 4]), [""]),
        ([(1, 2, 3, 4)], [""]),
        ("a=1,2,3,4", ["[a]"]),
        ({"a": (1, 2, 3, 4)}, ["[a]"]),
        (["a=1,2,3,4", (1, 2, 3, 4)], ["[a]", "[1]"]),
    ],
)
def test_forms_of_a_crop(crop, names):
    found = [(each.name, each.corner, each.shape) for each in cut(SHEET, crop=crop)]
    assert found == [("<0>" + name, (1, 2), (4, 3)) for name in names]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crop": []}, "no box"),
        ({"crop": "=1,2,3,4"}, "empty"),
        ({"crop": ["a=1,2,3,4"] * 2}, "2 crops are named"),
        ({"crop": (1, 2, 3)}, "X,Y,W,H"),
        ({"grid": "0x3"}, "COLSxROWS"),
        ({"grid": (10**12, 10**12)}, "more cells"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(NnrecallError, match=message):
        cut(SHEET, **options)


class TestCommands:
    @pytest.fixture(autouse=True)
    def taught(self, cli):
        cli("train", *save_all("glyphs", GLYPHS))
        save("s.png", SHEET)

    def test_cells_are_inputs_row_by_row(self, cli):
        run = cli("classify", "s.png", "--grid", "3x2")
        assert run.column(0) == [f"s.png[{row},{col}]" for row in range(2) for col in range(3)]
        assert run.column(2) == list("012345")
        low = nnrecall.load("model.nnr").classify("s.png", crop={"a": (0, 32, 48, 32)}, grid="2x1")
        assert {each.input: each.label for each in low} == {
            "s.png[a][0,0]": "3",
            "s.png[a][0,1]": "4",
        }

    def test_a_crop_outside_fails_alone(self, cli):
        run = cli("classify", "s.png", "--crop", "70,0,24,32", "--crop", "24,0,24,32")
        assert (run.column(0), run.column(1)) == (["s.png[0]", "s.png[1]"], ["error", "match"])

    def test_copies_hold_the_region_in_colour_under_a_safe_name(self, cli):
        colours = np.where(SHEET[..., None], 255, [200, 0, 0]).astype(np.uint8)
        save("red.png", colours)
        cli("classify", "red.png", "--crop", "../a=24,0,24,32", "--sort-into", "out")
        assert os.listdir("out/1") == ["red-%2E.%2Fa.png"]
        with Image.open("out/1/red-%2E.%2Fa.png") as copy:
            assert np.array_equal(copy, colours[:32, 24:48])

    def test_one_file_cannot_hold_several_regions(self, cli):
        assert "name a folder" in cli("classify", "s.png", "--grid", "3x2", "-o", "x.png").err

    def test_read_draws_on_the_region_if_it_has_a_name(self):
        model = nnrecall.load("model.nnr")
        (plain,) = model.read("s.png", crop="24,32,24,32", draw=True)
        (named,) = model.read("s.png", crop="a=24,32,24,32", draw=True)
        assert (named.text, named.glyphs) == ("4", plain.glyphs)
        assert plain.image.width == 3 * named.image.width
