import json
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from conftest import F4, ROOT, SAMPLES, F, opened
from hypothesis import given
from hypothesis import strategies as st

import nnrecall
from benchmarks.drawn_shapes import leaves
from nnrecall import NnrecallError
from nnrecall.engines import BUILT_IN
from nnrecall.io import model_file
from nnrecall.model.storage import model_bytes

SMALL = model_bytes(nnrecall.train([F["1"], F["7"]], "17", engines=["lms"], match="pixels"))


def assert_refused_or_identical(data):
    Path("damaged.nnr").write_bytes(data)
    try:
        assert model_bytes(nnrecall.load("damaged.nnr")) == SMALL
    except NnrecallError as error:
        assert str(error).startswith("damaged.nnr: ")


def test_a_change_to_any_byte():
    for place in range(len(SMALL)):
        altered = bytearray(SMALL)
        altered[place] ^= 1 << place % 8
        assert_refused_or_identical(altered)


@given(st.integers(0, len(SMALL)), st.integers(0, len(SMALL)), st.binary(max_size=8))
def test_cuts_and_splices(start, stop, patch):
    assert_refused_or_identical(SMALL[:start])
    assert_refused_or_identical(SMALL[:start] + patch + SMALL[stop:])


def test_a_newer_version_is_refused(monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT_VERSION", 99)
        nnrecall.train([F["1"]], ["1"]).save("new.nnr")
    with pytest.raises(NnrecallError, match=r"new\.nnr: .*format version 99.*upgrade"):
        nnrecall.load("new.nnr")


@pytest.mark.parametrize(
    "array", [np.array([print], dtype=object), np.array([0, 5], dtype=np.int32)]
)
def test_pickles_and_misfits_are_refused(array):
    foreign = BytesIO()
    np.save(foreign, array)
    with zipfile.ZipFile(BytesIO(SMALL)) as old, zipfile.ZipFile("odd.nnr", "w") as new:
        for name in old.namelist():
            new.writestr(name, foreign.getvalue() if name == "targets.npy" else old.read(name))
    with pytest.raises(NnrecallError, match=r"odd\.nnr: .*damaged"):
        nnrecall.load("odd.nnr")


@pytest.mark.parametrize("engine", sorted(set(BUILT_IN) - {"patches"}))
def test_models_of_format_1_keep_opening(engine):
    model = nnrecall.load(ROOT / f"tests/models/1/{engine}.nnr")
    assert (model.classes, list(model.engines)) == (["1", "4", "7"], [engine])
    # Stretched, these are no copies, so the stored stroke codes and weights must still fit.
    redrawn = [
        np.pad(F4[label].repeat(2, 0).repeat(3, 1), 9, constant_values=True) for label in "741"
    ]
    assert [(each.label, each.by) for each in model.classify(redrawn)] == [
        (c, "strokes") for c in "741"
    ]
    assert model.restore(F4["4"])[0].status == "stored"


@pytest.mark.parametrize("engine", sorted(set(BUILT_IN) - {"patches"}))
def test_a_model_of_format_1_is_saved_whole_in_the_new_format(engine):
    path = ROOT / f"tests/models/1/{engine}.nnr"
    nnrecall.load(path).save("new.nnr")
    (old, old_arrays), (new, new_arrays) = map(model_file.read_model, [path, "new.nnr"])
    assert (old["version"], new["version"]) == (1, 3)
    assert old["engines"][0]["options"].items() <= new["engines"][0]["options"].items()
    for name, array in old_arrays.items():
        assert np.array_equal(array, new_arrays[name.replace("engine0.", "engine0.strokes.")])
    noisy = nnrecall.distort([F4[label] for label in "741"], flip=0.15)
    for model in map(nnrecall.load, [path, "new.nnr"]):
        assert [each.label for each in model.classify(noisy)] == list("741")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("engine", sorted(set(BUILT_IN) - {"patches"}))
def test_models_of_later_formats_keep_opening(engine, version):
    model = nnrecall.load(ROOT / f"tests/models/{version}/{engine}.nnr")
    assert model.format_version == version
    redrawn = [np.pad(F4[c].repeat(2, 0).repeat(3, 1), 9, constant_values=True) for c in "741"]
    assert [(r.label, r.by) for r in model.classify(redrawn)] == [(c, "strokes") for c in "741"]
    noisy = nnrecall.distort([F4[label] for label in "741"], flip=0.15)
    assert [each.label for each in model.classify(noisy)] == list("741")


@pytest.mark.parametrize("version", [2, 3])
def test_the_other_kinds_keep_opening(version):
    patches, icons, table, font, turned = (
        nnrecall.load(ROOT / f"tests/models/{version}/{name}.nnr")
        for name in ("patches", "icons", "table", "font", "turned")
    )
    (restored,) = patches.restore(SAMPLES / "pages/noisy.png")
    assert np.mean(np.asarray(restored.image) != opened(SAMPLES / "pages/clean.png")) < 0.05
    assert [each.label for each in icons.find(SAMPLES / "screen.png")] == ["sun", "sun", "gem"]
    assert [each.label for each in table.classify([[0, 1], [1, 1]])] == ["1", "0"]
    line = np.hstack([opened(SAMPLES / f"digits/{c}.bmp")[:, 5:-5] for c in "741"])
    assert font.read(line)[0].text == "741"
    (result,) = turned.classify(
        np.rot90(opened(SAMPLES / "letters/F.png").repeat(2, 0).repeat(2, 1))
    )
    assert (result.label, result.angle) == ("F", pytest.approx(90, abs=5))


@pytest.mark.parametrize("name", sorted(each.name for each in (ROOT / "tests/models/2").iterdir()))
def test_a_model_of_format_2_is_saved_whole_in_the_new_format(name):
    nnrecall.load(path := ROOT / "tests/models/2" / name).save("new.nnr")
    (_, old), (settings, new) = map(model_file.read_model, [path, "new.nnr"])
    assert settings["version"] == 3 and nnrecall.load("new.nnr").engines
    for key in (key for key in old if not key.startswith(("outline.", "relief."))):
        assert np.array_equal(old[key], new[key])


def test_a_network_that_learned_the_strokes_alone_is_still_shown_those():
    pictures, labels = leaves(8, seed=0)
    model = nnrecall.load(ROOT / "tests/models/2/leaves.nnr")
    model.save("new.nnr")
    for each in model, nnrecall.load("new.nnr"):
        assert "outline" in each.inspect()["descriptors"]
        assert [result.label for result in each.classify(pictures)] == labels


def test_a_network_that_learned_the_views_keeps_opening():
    pictures, labels = leaves(8, seed=0)
    model = nnrecall.load(ROOT / "tests/models/3/leaves.nnr")
    assert [result.label for result in model.classify(pictures)] == labels


def rewritten(data, member, change):
    with zipfile.ZipFile(BytesIO(data)) as old, zipfile.ZipFile("odd.nnr", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if member(name) else old.read(name))
    return "odd.nnr"


def with_each_value_spoiled(value):
    yield from (odd for odd in ("128", -1, 1e30, None, [], {}, [[1]]) if odd != value)
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: odd} for odd in with_each_value_spoiled(part))
    elif isinstance(value, list):
        for i, part in enumerate(value):
            yield from ([*value[:i], odd, *value[i + 1 :]] for odd in with_each_value_spoiled(part))


@pytest.mark.parametrize("engine", ["perceptron", "kohonen"])
def test_json_that_is_valid_but_wrong_is_refused_or_harmless(engine):
    strip = np.pad(np.hstack([F4["1"], np.ones((20, 8), bool), F4["7"]]), 4, constant_values=True)
    data = model_bytes(nnrecall.train([strip], text="17", engines=engine))
    refused = 0
    for spoiled in with_each_value_spoiled(
        json.loads(zipfile.ZipFile(BytesIO(data)).read("model.json"))
    ):
        path = rewritten(data, "model.json".__eq__, lambda _, spoiled=spoiled: json.dumps(spoiled))
        try:
            model = nnrecall.load(path)
        except NnrecallError as error:
            refused += str(error).startswith("odd.nnr: ")
            continue
        json.dumps(model.inspect())
        assert [each.status for each in model.restore(F4["7"]) + model.read(strip)].count(
            "error"
        ) == 0
    assert refused > 300


def test_arrays_in_column_order_are_read_rightly():
    def by_columns(member):
        np.save(stream := BytesIO(), np.asfortranarray(np.load(BytesIO(member))))
        return stream.getvalue()

    data = model_bytes(nnrecall.train(F4.values(), F4, engines="lms"))
    assert (
        model_bytes(nnrecall.load(rewritten(data, lambda name: ".npy" in name, by_columns))) == data
    )


def test_a_model_of_format_1_gets_its_limits():
    old = nnrecall.load(ROOT / "tests/models/1/hamming.nnr")
    limits = old.inspect()["limits"]
    assert limits == nnrecall.train(add_to=old).inspect()["limits"] and len(limits["distance"]) == 3
