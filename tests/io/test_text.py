"""Typed grids and tables, as people type and spreadsheets save them."""

from pathlib import Path

import numpy as np
import pytest
from conftest import F, grid, save_all
from hypothesis import given
from hypothesis import strategies as st

from nnrecall import NnrecallError
from nnrecall.io.lists import read_labels, read_points
from nnrecall.io.pictures import decode


def grids(text, encoding="utf-8"):
    return [picture.grey > 127 for picture in decode("typed.txt", text.encode(encoding))]


@pytest.mark.parametrize(
    "text",
    [
        "#..\n.##\n",
        "# . .\r\n. # #\r\n\r\n",
        "\ufeff100\n011",
        "100/011",
        "1,0,0\n0,1,1",
        '"1";"0";"0"\n"0";"1";"1"\n;;\n',
        "-1 1 1\n 1 -1 -1",
        "[[\u22121, +1, +1],\n [+1, \u22121, \u22121]]",
        "-1.0\t1.0\t1.0\n1.0\t-1.0\t-1.0",
        "sep=,\n1.0e+00,0.0e+00,0.0e+00\n0.0e+00,1.0e+00,1.0e+00",
        "[[1. 0. 0.]\n [0. 1. 1.]]",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_ways_to_type_a_grid(text, encoding):
    assert np.array_equal(
        grids(text.lstrip("\ufeff" * (encoding == "utf-16")), encoding), [grid("100/011")]
    )


def test_blank_lines_part_grids():
    assert np.array_equal(grids("#.\n..\n\n\n.#/##\n"), [grid("10/00"), grid("01/11")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#.\n#", "line 2: row 2 of the grid is 1 wide, not 2"),
        ("1 0\n# 1", "mixes"),
        ("#.\n-.", "line 2"),
        ("#.\n#x\n..", "line 2 of the grid holds 'x'"),
        ("#.\n\n.#\n##", "one grid or several"),
    ],
)
def test_a_bad_grid_is_told_why(text, cause):
    with pytest.raises(NnrecallError, match=f"typed.txt: .*{cause}"):
        grids(text)


@given(st.one_of(st.binary(max_size=60), st.text("#.01-+ ,/\n\r\0é", max_size=60).map(str.encode)))
def test_damaged_bytes_are_read_or_refused(data):
    try:
        assert all(picture.grey.size for picture in decode("damaged", data))
    except NnrecallError as error:
        assert str(error).startswith("damaged: ")


@pytest.mark.parametrize(
    "text",
    [
        'font/0.png,zéro\nfont/1.png,"one, 1"\n',
        "path;label\r\nfont/0.png;zéro\r\nfont/1.png;one, 1\r\n;\r\n",
        "My pictures\n\nfile\tname\nfont\\0.png\tzéro\nfont\\1.png\tone, 1\n",
        'sep=,\nLabel,Note,Path\nzéro,,font/0.png\n"one, 1",thin,./font/1.png\n',
        ',font/0.png, zéro ,\n,font/1.png, "one, 1",\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ways_to_save_labels(text, encoding):
    save_all("set/font", F)
    Path("set/labels.csv").write_bytes(text.encode(encoding))
    assert read_labels("set/labels.csv") == {"set/font/0.png": "zéro", "set/font/1.png": "one, 1"}


@pytest.mark.parametrize(
    ("cell", "label"), [('""""', '"'), ('5"', '5"'), ('"a" ', "a"), ('"a\nb"', "a\nb")]
)
def test_quotes_in_a_label(cell, label):
    save_all("font", F)
    Path("labels.csv").write_bytes(f"font/0.png\t{cell}\nfont/1.png\tb\n".encode())
    assert read_labels("labels.csv") == {"font/0.png": label, "font/1.png": "b"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"font/0.png,z\xe9ro", "line 1 is not UTF-8"),
        (b"font/0.png,a\nfont/x.png,b", "line 2: there is no file 'font/x.png'"),
        (b"font/x.png,b\nfont/0.png,a", "line 1: there is no file"),
        (b"font/0.png,a\nfont/1.png", "line 2 needs both"),
        (b"font/0.png,one, 1", "line 1 has 3 cells"),
        (b"font/0.png,a\nfont/0.png,b", "second label"),
        (b'font/0.png\t"\nfont/1.png\tb\n', "line 1 has a quote"),
        (b'font/0.png\ta\nfont/1.png\t"\n', "line 2 has a quote"),
        (b'font/0.png\t"\nfont/1.png\tb\nfont/2.png\t"\n', "line 1 has a quote"),
        (b'font/0.png,"\nfont/1.png,"b"\n', "line 1 has a quote"),
        (b'font/0.png,"a" b\n', "line 1 has a quote"),
        (b"", "no row names a picture"),
    ],
)
def test_bad_labels_are_told_why(data, cause):
    save_all("font", F)
    Path("labels.csv").write_bytes(data)
    with pytest.raises(NnrecallError, match=f"labels.csv: .*{cause}"):
        read_labels("labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0.5,2\n-1,3.25",
        "x;y\n0,5;2\n-1;3,25\n",
        "id,east,north\n1,0.5,2\n2,-1,3.25",
        "0.5  2\n-1 3.25\n",
        "Towns\nid,y,x\n1,2,0.5\n2,3.25,-1",
    ],
)
def test_ways_to_save_points(text):
    Path("points.csv").write_text(text)
    points, names = read_points("points.csv")
    assert (points.tolist(), names) == ([[0.5, 2], [-1, 3.25]], None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,1,2\nb,3,4", ["a", "b"]),
        ("y,x,town\n2,1,a\n4,3,b", ["a", "b"]),
        ("id,town,x,y\n1,a,1,2\n2,b,3,4", ["a", "b"]),
        ("town,x,y\n,1,2\n,3,4", None),
    ],
)
def test_the_names_of_points(text, expected):
    Path("points.csv").write_text(text)
    points, names = read_points("points.csv")
    assert (points.tolist(), names) == ([[1, 2], [3, 4]], expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3", "line 2 has 1 cells"),
        ("1,2\n3,nan", "line 2"),
        ("n/a,2\n3,4\n5,6", "line 1"),
        ("1,234;2\n3;4", "decimal mark"),
    ],
)
def test_bad_points_are_told_why(text, cause):
    Path("points.csv").write_text(text)
    with pytest.raises(NnrecallError, match=cause):
        read_points("points.csv")
