"""Small pictures that were once answered wrongly. `X` must be sure, `X?` is X or doubted."""

import json

import pytest
from conftest import ROOT, opened

CASES = json.loads((ROOT / "tests/cases/cases.json").read_text("utf-8"))
RESTORED = [name for name, case in CASES.items() if case["ask"][0] == "restore"]
FOUND = [name for name, case in CASES.items() if case["ask"][0] == "find"]


@pytest.mark.parametrize(
    ("name", "engine"),
    [(name, "taught") for name in RESTORED]
    + [(name, "scan") for name in RESTORED if "patches" in CASES[name]["train"]],
)
def test_restoration(name, engine, cli, tmp_path, monkeypatch):
    case, options = CASES[name], ("-m", tmp_path / "model.nnr")
    monkeypatch.chdir(ROOT / "tests/cases" / name)
    assert cli(*case["train"], *options).code == 0
    options = options if engine == "taught" else ("-e", engine)
    for path, answer in case["answers"].items():
        output = tmp_path / "out.png"
        sure = cli("restore", path, "-o", output, "--force", *options).code == 0
        wrong = (opened(output) != opened(path.replace("asked", "clean"))).sum()
        assert wrong <= answer["wrong_pixels"] if sure else answer["may_be_doubted"]


@pytest.mark.parametrize("name", [name for name in CASES if name not in RESTORED + FOUND])
def test_case(name, cli, tmp_path, monkeypatch):
    case = CASES[name]
    model = ("-m", tmp_path / "model.nnr") if case["train"] else ()
    monkeypatch.chdir(ROOT / "tests/cases" / name)
    assert not model or cli(*case["train"], *model).code == 0
    records = {
        each["input"]: each for each in cli(*case["ask"], *model, "--format", "json").records
    }
    assert records.keys() == case["answers"].keys()
    for path, answer in case["answers"].items():
        record = records[path]
        sure = record.get("text", record.get("label")) if record["status"] == "match" else None
        assert sure in ({answer[:-1] or None, None} if answer.endswith("?") else {answer}), path
        assert (record["doubt"] is None) == (sure is not None)


@pytest.mark.parametrize("name", FOUND)
def test_finds(name, cli, tmp_path, monkeypatch):
    case, model = CASES[name], ("-m", tmp_path / "model.nnr")
    monkeypatch.chdir(ROOT / "tests/cases" / name)
    assert cli(*case["train"], *model).code == 0
    records = cli(*case["ask"], *model, "--format", "json").records
    for path, things in case["answers"].items():
        sure = [x for x in records if (x["input"], x["status"]) == (path, "match")]
        assert len(sure) == len(things)
        for label, *centre in things:
            assert (label, pytest.approx(centre, abs=2)) in [
                (x["label"], x["centre"]) for x in sure
            ]
