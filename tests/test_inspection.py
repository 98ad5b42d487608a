"""Teaching one good part, and showing others."""

import numpy as np
import pytest
from conftest import save
from PIL import Image, ImageFilter

import nnrecall
from benchmarks import data, judging
from benchmarks.drawn_boards import damaged, layout, photographed
from nnrecall.match.inspection import Inspector

COPPER = layout(1)
FAULTY, PLACES = damaged(COPPER, 4, seed=1)
GOOD, SOUND, BAD = photographed(COPPER, 0), photographed(COPPER, 1), photographed(FAULTY, 2)


def boxed(result, places):
    boxes = np.reshape(result.differences, (-1, 1, 4))
    inside = (boxes[..., :2] - 6 <= places) & (places <= boxes[..., :2] + boxes[..., 2:] + 6)
    return len(boxes) <= len(places) + 1 and inside.all(axis=2).any(axis=0).all()


def in_grey(light, seed):
    levels = np.asarray(
        Image.fromarray(light * np.uint8(120)).filter(ImageFilter.GaussianBlur(1.5))
    )
    grain = np.random.default_rng(seed).normal(60, 4, light.shape)
    return (levels + grain + np.linspace(0, 12 * seed, len(light))).astype(np.uint8)


@pytest.mark.parametrize(
    "taken", [lambda x, _: x, lambda x, _: ~x, in_grey], ids=["plain", "negative", "grey"]
)
@pytest.mark.parametrize("more", [0, 2, 6])
def test_a_sound_board_is_sure_and_each_defect_is_boxed(taken, more):
    taught = [
        taken(each, 0) for each in (GOOD, *(photographed(COPPER, 9 + i) for i in range(more)))
    ]
    model = nnrecall.train(taught, ["good"] * len(taught))
    sound, bad = model.classify([taken(SOUND, 1), taken(BAD, 2)])
    assert (sound.status, sound.differences) == ("match", [])
    assert bad.status == "unsure" and boxed(bad, PLACES)
    (restored,) = model.restore([taken(BAD, 2)])
    assert (restored.doubt, restored.differences) == (bad.doubt, bad.differences)


def test_added_and_missing_ink_count_alike():
    model = nnrecall.train([GOOD], ["good"])
    y, x = np.indices(GOOD.shape)
    for doubt, under in ("part missing", COPPER), ("ink left over", ~COPPER):
        deep = np.argwhere(
            np.asarray(Image.fromarray(under).convert("L").filter(ImageFilter.MinFilter(11)))
        )
        row, column = deep[len(deep) // 2]
        (result,) = model.classify([SOUND ^ (np.hypot(x - column, y - row) < 5)])
        assert result.doubt == doubt and boxed(result, [(column, row)])


def test_boxes_lie_in_the_whole_picture_whatever_the_crop_or_size():
    shifted = np.pad(BAD, ((30, 0), (50, 0)))
    (result,) = nnrecall.train([GOOD], ["good"]).classify([shifted], crop=(50, 30, 640, 640))
    assert boxed(result, np.add(PLACES, (50, 30)))
    (result,) = nnrecall.train([GOOD], ["good"], size=(320, 320)).classify([BAD])
    assert boxed(result, PLACES)


def test_the_differences_are_drawn(cli):
    assert cli("train", save("good.png", GOOD)).code == 0
    (record,) = cli(
        "classify", save("bad.png", BAD), "-o", "marked.png", "--format", "json"
    ).records
    marked = Image.open("marked.png")
    corners = {marked.getpixel((x - 1, y - 1)) for x, y, *_ in record["differences"]}
    assert corners == {(229, 32, 46)}


def test_the_judge_passes_a_browser_s_renderings_and_no_other_shape():
    same_scale = {shot: 1 for shot, scale in judging.COPIES.items() if scale == 1}
    assert not [name for name, passes in judging.screen_pairs(same_scale) if not passes]
    assert not [name for name, passes in judging.screen_pairs(judging.LOOK_ALIKES) if passes]


def test_two_examples_that_agree_by_chance_make_no_class_of_copies():
    hands = [data.glyph(c, None) for c in "1l/71"]
    assert not Inspector(nnrecall.train(hands, ["one"] * 5).index).holds_copies(0)
    assert Inspector(nnrecall.train(hands[::4], ["one"] * 2).index).holds_copies(0)
