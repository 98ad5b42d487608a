"""Small pictures that were once answered wrongly. `X` must be sure, `X?` is X or doubted."""

import json

import pytest
from conftest import ROOT

CASES = json.loads((ROOT / "tests/cases/cases.json").read_text())


@pytest.mark.parametrize("name", CASES)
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
