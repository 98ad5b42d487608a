import numpy as np
import pytest
from PIL import Image

import nnrecall
from benchmarks.data import glyph
from benchmarks.drawn_shapes import leaves, lit_from_the_side, turned

LETTERS = "FGJRk4"


def letter(character, degrees=0, mirrored=False):
    grey = glyph(character, zoom=2)
    return turned(grey[:, ::-1] if mirrored else grey, degrees)


def apart(first, second):
    return abs((first - second + 180) % 360 - 180)


@pytest.fixture(scope="module")
def posed():
    return nnrecall.train([*map(letter, LETTERS)], LETTERS, turn="any", mirror=True)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [33, 90, -140])
def test_the_pose_is_undone_and_reported(posed, degrees, mirrored):
    results = posed.classify([letter(each, degrees, mirrored) for each in LETTERS])
    assert [(r.label, r.mirrored) for r in results] == [(each, mirrored) for each in LETTERS]
    assert max(apart(each.angle, degrees) for each in results) < 8


def test_a_damaged_copy_is_restored_in_its_own_pose(posed):
    clean = letter("R", 57, mirrored=True) > 127
    result = posed.restore([clean ^ (np.random.default_rng(0).random(clean.shape) < 0.08)])[0]
    assert result.label == "R"
    assert np.count_nonzero(np.asarray(result.image) != clean) < 0.2 * np.count_nonzero(~clean)


def test_find_takes_its_poses_from_the_model(posed):
    found = posed.find([np.hstack([letter("R", 120, mirrored=True), letter("G", -30)])])
    assert {(each.label, each.mirrored) for each in found} == {("R", True), ("G", False)}
    assert {each.status for each in found} == {"match"}


def test_without_the_option_a_turned_letter_is_not_taken_for_another():
    model = nnrecall.train([*map(letter, "bdpqnhu")], "bdpqnhu")
    truths = [(each, degrees) for each in "bdpqnhu" for degrees in (-45, -30, -20, 20, 30, 45)]
    results = model.classify([letter(*each) for each in truths])
    assert all(r.doubt or r.label == each for r, (each, _) in zip(results, truths, strict=True))


def test_a_limited_turn_admits_no_more():
    model = nnrecall.train([*map(letter, LETTERS)], LETTERS, turn=45)
    within, beyond = model.classify([letter("R", 40), letter("R", 150)])
    assert (within.label, within.status) == ("R", "match")
    assert beyond.status != "match"


@pytest.mark.parametrize(("pair", "option"), [("69", "--turn=any"), ("bd", "--mirror")])
def test_classes_that_a_pose_makes_alike_are_named_and_never_sure(cli, pair, option):
    for each in pair + "k":
        Image.fromarray(letter(each)).save(f"{each}.png")
    said = cli("train", *(f"{each}.png" for each in pair + "k"), option).err
    assert f"{pair[0]} and {pair[1]}" in said
    first, other = nnrecall.load("model.nnr").classify([f"{pair[0]}.png", "k.png"])
    assert (first.status, other.status) in [("unsure", "match"), ("tie", "match")]


def test_train_says_when_examples_lie_at_all_angles(cli, tmp_path):
    for each in "FJk":
        for degrees in range(0, 360, 65):
            (folder := tmp_path / "parts" / each).mkdir(parents=True, exist_ok=True)
            Image.fromarray(letter(each, degrees)).save(folder / f"{degrees}.png")
    assert "--turn any" in cli("train", "parts").err
    assert "--turn any" not in cli("train", "parts", "--turn", "any", "--force").err


def test_the_outline_is_chosen_where_it_tells_the_classes_apart(tmp_path):
    nnrecall.train(*leaves(8, seed=0)).save(tmp_path / "leaves.nnr")
    model, (asked, truths) = nnrecall.load(tmp_path / "leaves.nnr"), leaves(5, seed=1)
    assert model.inspect()["descriptors"]["outline"] > 0.5
    assert [each.label for each in model.classify(asked)] == truths


def test_wide_light_silhouettes_are_no_holes_in_a_frame():
    pictures, labels = leaves(2, seed=0)
    assert nnrecall.train([~each for each in pictures], labels).inspect()["paper"] == "dark"


def test_photographs_bear_another_light():
    random = np.random.default_rng(0)
    grains = (Image.fromarray(random.integers(60, 220, (14, 12), np.uint8)) for _ in range(8))
    photos = [np.asarray(each.resize((92, 112), Image.Resampling.BICUBIC)) for each in grains]
    model = nnrecall.train(photos, range(8))
    results = model.classify([lit_from_the_side(each, random) for each in photos])
    assert "relief" in model.inspect()["descriptors"]
    assert [each.label for each in results] == [*"01234567"]


class TestLargeExamples:
    def test_redrawn_shapes_never_need_the_full_frame(self):
        model, (asked, truths) = nnrecall.train(*leaves(8, 0, side=600)), leaves(2, 1, side=600)
        assert [each.label for each in model.classify(asked)] == truths
        assert "pixels" not in vars(model.index)

    def test_nor_do_glyphs_beside_a_stray_photo(self):
        stray = np.asarray(Image.radial_gradient("L").resize((1500, 1000)))
        model = nnrecall.train([*map(letter, LETTERS), stray], [*LETTERS, "stray"])
        assert model.classify([letter("G")])[0].label == "G"
        assert "pixels" not in vars(model.index)
        assert model.classify([stray])[0].label == "stray"

    @pytest.mark.parametrize("shift", [(0, 0), (13, -7)])
    def test_a_copy_is_restored_exactly(self, shift):
        pictures, labels = leaves(1, 0, side=600)
        clean = np.roll(pictures[1], shift, (0, 1))
        noisy = clean ^ (np.random.default_rng(0).random(clean.shape) < 0.15)
        assert np.array_equal(nnrecall.train(pictures, labels).restore([noisy])[0].image, clean)

    def test_a_mark_that_shrinking_would_lose_still_decides(self):
        marked = (plain := leaves(1, 0, side=600)[0][0]).copy()
        marked[300, 290:310] = True
        results = nnrecall.train([plain, marked], ["plain", "marked"]).classify([plain, marked])
        assert [(r.label, r.status) for r in results] == [("plain", "match"), ("marked", "match")]


class TestGrouping:
    def pictures(self):
        random = np.random.default_rng(0)
        return [letter(each, random.uniform(-9, 9)) for each in LETTERS for _ in range(10)]

    def test_folders_are_pure_and_about_as_many_as_the_kinds(self, cli, tmp_path):
        (tmp_path / "all").mkdir()
        for number, each in enumerate(self.pictures()):
            Image.fromarray(each).save(f"all/{number}.png")
        said = cli("train", "all", "--label-from", "none").out
        cli("classify", "all", "--sort-into", "sorted")
        folders = [
            {int(f.stem) // 10 for f in each.iterdir()} for each in tmp_path.glob("sorted/*")
        ]
        assert f"in {len(folders)} groups" in said
        assert [*map(len, folders)] == [1] * len(folders)
        assert len(LETTERS) <= len(folders) <= len(LETTERS) + 2

    def test_a_chosen_lattice_answers_with_its_units(self):
        model = nnrecall.train(self.pictures(), label_from="none", lattice="10x10")
        assert len({each.label for each in model.classify(self.pictures())}) > 2 * len(LETTERS)
