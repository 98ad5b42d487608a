"""Rows of numbers in place of pictures."""

from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLES

import nnrecall
from nnrecall.io.numbers import read_samples

PLAIN = "x,y,label\n0.5,-1,a\n2,3.25,b\n"


def table(text, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "0.5 -1 a\n2 3.25 b",
        "sep=;\r\nx;y;Label\r\n0,5;\u22121;a\r\n;;\r\n2;3,25;b\r\n",
        "In the year 2027\n\nlabel\tx\ty\na\t0.5\t-1\nb\t2\t3.25\nTotal\t2.5\t2.25\nA note\n",
        ",0,1,label\n0,0.5,-1,a\n1,2,3.25,b\n",
        "id,x,y,kind\n1,0.5,-1,a\n2,2,3.25,b\n",
        "400,500,class\n0.5,-1,a\n2,3.25,b\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables_as_spreadsheets_save_them(text, encoding):
    samples = read_samples(table(text, encoding=encoding), labelled=True)
    assert (samples.values.tolist(), samples.labels) == ([[0.5, -1], [2, 3.25]], ["a", "b"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,label\n1,2,a\n1,b\n", "line 3 has 2 cells"),
        ("x,y,label\n1,,a\n1,2,b\n", "line 2: a cell is empty"),
        (",2,a\n1,2,b\n", "line 1: a cell is empty"),
        ("1,2,a\n1,nan,b\n", "line 2: 'nan'"),
        ("x;label\n1,234;a\n2,500;b\n", "decimal mark"),
        ("x;y;label\n4,2;2.400;a\n4,1;850;b\n", "line 2: is the point in 2.400"),
        ("x;y;label\n4;2.400;a\n4;850;b\n", "line 2: is the point in 2.400"),
        ("x\ty\tlabel\n4.5\t2,400\ta\n4,5\t850\tb\n", "line 2: is the comma in 2,400"),
        ("x\ty\tlabel\n4\t2.400\ta\n", "line 2: is the point in 2.400"),
        ("x,y,label\n1,2,a\n2024_01,2,b\n", "line 3: '2024_01' is not a plain number"),
        ("x,y,kind\ncm,kg,text\n1,2,a\n", "headings in line 1 or line 2"),
        ("400,500,600,kind\n1,2,3,a\n2,2,1,a\n3,1,1,b\n", "line 1 looks like headings"),
        ("a,b\nc,d\n", "no row holds numbers"),
    ],
)
def test_a_bad_table_is_told_why(cli, text, cause):
    run = cli("train", "--table", table(text))
    assert run.code == 2 and cause in run.err and not Path("model.nnr").exists()


@pytest.mark.parametrize("name", ["average", "total"])
def test_a_class_is_not_taken_for_a_row_of_sums(name):
    text = f"label,x\ngood,9\n{name},5\n{name},4\n"
    assert read_samples(table(text), labelled=True).labels == ["good", name, name]


def test_columns_are_matched_by_heading_and_the_label_may_be_absent(cli):
    cli("train", "--table", table(PLAIN), "-e", "perceptron")
    for asked in "y,x\n-1,0.5\n3.25,2\n", "0.5,-1\n2,3.25\n", "0.5,-1,b\n2,3.25,b\n":
        assert cli("classify", "--table", table(asked, "q.csv")).column(2) == ["a", "b"]
    assert "out of place" in cli("classify", "--table", table("y,ex\n1,2", "q.csv")).err
    assert "not the model's 2" in cli("classify", "--table", table("1,2,3,4", "q.csv")).err


@pytest.mark.parametrize("engine", ["hamming", "hopfield", "rosenblatt", "mlp", "kohonen"])
def test_xor_is_learned_saved_and_drawn(cli, engine):
    xor = table("FALSE FALSE 0\nFALSE TRUE 1.0\nTRUE FALSE +1\nTRUE TRUE 0\n")
    assert cli("train", "--table", xor, "-e", engine).code == 0
    assert cli("classify", "--table", xor, "--trace").column(2) == [*"0110"]
    assert cli("evaluate", "--table", xor, "--format", "json").records[0]["accuracy"] == 1
    assert cli("inspect", "-o", "net.png").code == 0
    nnrecall.train(table=xor, engines=engine).save("again.nnr")
    assert Path("again.nnr").read_bytes() == Path("model.nnr").read_bytes()


def test_a_lone_unit_is_positive_for_the_class_1():
    model = nnrecall.train(table=table("0,-1\n1,1\n"), engines="perceptron", average=False)
    assert model.engines["perceptron"].weights_[0, 0] > 0


def test_a_hopfield_net_that_ends_on_no_pattern_knows_no_class(cli):
    cli("train", "--table", table("1,1,1,1,a\n"), "--rule", "hebb", "--order", "index")
    cues = table("1,1,-1,-1\n0,1,1,-1\n", "cues.csv")
    assert cli("classify", "--table", cues, "-e", "hopfield").column(1) == ["unknown", "match"]


def test_adding_rows_equals_training_at_once(cli):
    cli("train", "--table", table(PLAIN + "4,4,c\n"), "-m", "whole.nnr")
    cli("train", "--table", table(PLAIN + "9,9,d\n"))
    assert cli("train", "--add", "--remove", "d", "--table", table("4,4,c")).code == 0
    assert Path("whole.nnr").read_bytes() == Path("model.nnr").read_bytes()


def test_tables_and_pictures_do_not_mix(cli):
    cli("train", "--table", table(PLAIN))
    cli("train", SAMPLES / "digits", "-m", "digits.nnr")
    for arguments in (
        ["restore", SAMPLES / "digits/1.bmp"],
        ["train", "--add", SAMPLES / "digits"],
        ["classify", "--table", "t.csv", "-m", "digits.nnr"],
        ["train", "--table", "t.csv", "--turn", "any", "--force"],
    ):
        run = cli(*arguments)
        assert run.code == 2 and "table" in run.err


def test_leaving_rows_out(cli):
    points = np.random.default_rng(0).normal(size=(20, 3)) + 9 * (np.arange(20) % 2)[:, None]
    np.savetxt("t.csv", np.column_stack([points, np.arange(20) % 2]), delimiter=",")
    report = nnrecall.train(table="t.csv", engines="lms").evaluate()
    assert (report["method"], report["confusion"]["1"]) == ("10 folds", {"1": 10})


@pytest.mark.parametrize("units", ["mm,mm,-", "cm,kg,", "mm,,", "(cm),(kg),(text)", "[cm],[kg],"])
@pytest.mark.parametrize("last", ["label", "kind"])
def test_a_row_of_units_is_not_the_headings(units, last):
    taught = table(f"width,height,{last}\n{units}\n1,9,tall\n2,8,tall\n9,1,wide\n8,2,wide\n")
    model = nnrecall.train(table=taught, engines="perceptron")
    assert model.classify(table("height,width\n9,1\n", "asked.csv"))[0].label == "tall"


def test_headings_that_are_numbers_are_known_again():
    taught = table("400,500,class\n1,9,leaf\n9,1,soil\n")
    model = nnrecall.train(table=taught, engines="perceptron")
    asked = table("500,400\n9,1\n", "asked.csv")
    assert [each.label for each in model.classify(asked)] == ["leaf"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2,target\n3,4,clutter\n", [1, 2]),
        ("2.400,1,a\n", [2.4, 1]),
        ("2,400;1,5;a\n", [2.4, 1.5]),
        ("2.400;1.5;a\n", [2.4, 1.5]),
    ],
)
def test_what_only_looks_ambiguous_is_read(text, values):
    assert read_samples(table(text), labelled=True).values[0].tolist() == values


def test_the_initial_weights_are_an_input(cli):
    weights = table("0,0,0\n", "w.csv")
    options = "-e", "perceptron", "--initial-weights", weights, "-m", weights, "--force"
    assert "is an input" in cli("train", "--table", table(PLAIN), *options).err
    assert Path(weights).read_text() == "0,0,0\n"


def test_headings_are_known_without_their_units():
    taught = table("width (mm),height [mm],label\n1,9,tall\n9,1,wide\n")
    model = nnrecall.train(table=taught, engines="perceptron")
    assert model.classify(table("height,width\n9,1\n", "asked.csv"))[0].label == "tall"
