"""Teaching one good part, and showing others."""

from string import digits

import numpy as np
import pytest
from conftest import save
from PIL import Image, ImageDraw, ImageFilter

import nnrecall
from benchmarks import data, judging
from benchmarks.drawn_boards import damaged, layout, photographed
from nnrecall.match.inspection import holds_copies

COPPER = layout(1)
FAULTY, PLACES = damaged(COPPER, 4, seed=1)
GOOD, SOUND, BAD = photographed(COPPER, 0), photographed(COPPER, 1), photographed(FAULTY, 2)


def boxed(result, places):
    boxes = np.reshape(result.differences, (-1, 1, 4))
    inside = (boxes[..., :2] - 6 <= places) & (places <= boxes[..., :2] + boxes[..., 2:] + 6)
    return len(boxes) <= len(places) + 2 and inside.all(axis=2).any(axis=0).all()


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
    assert not holds_copies(nnrecall.train(hands, ["one"] * 5).index, 0)
    assert holds_copies(nnrecall.train(hands[::4], ["one"] * 2).index, 0)


def assembled(fault=None):
    board = Image.new("RGB", (400, 300), (20, 90, 40))
    draw = ImageDraw.Draw(board)
    for y in range(40, 280, 40):
        draw.line([(40, y), (150, y), (170, y + 12), (350, y + 12)], (210, 170, 80), 6)
    draw.rectangle((200, 100, 280, 170), (15, 15, 15))
    if fault == "break":
        draw.rectangle((100, 74, 109, 86), (20, 90, 40))
    if fault == "bridge":
        draw.line((300, 52, 300, 92), (210, 170, 80), 5)
    return board


def by_camera(board, seed):
    pixels = np.roll(board.filter(ImageFilter.GaussianBlur(0.6)), (seed % 3, seed // 3), (0, 1))
    grain = np.random.default_rng(seed).normal(0, 3, pixels.shape)
    return (pixels + grain).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("count", [1, 6])
def test_a_break_is_no_tear_and_a_bridge_no_other_hand(mode, count):
    good = assembled().convert(mode)
    taught = [good, *(by_camera(good, seed) for seed in range(1, count))]
    asked = [by_camera(good, 7), *(assembled(each).convert(mode) for each in ("break", "bridge"))]
    results = nnrecall.train(taught, ["good"] * count).classify(asked)
    assert [each.status for each in results] == ["match", "unsure", "unsure"]


def disc(side, *mark):
    picture = Image.new("L", (256, 256), 255)
    ImageDraw.Draw(picture).ellipse((24, 24, 232, 232), 0)
    ImageDraw.Draw(picture).line(mark or (0, 0, 0, 0), 255, 22)
    return picture.resize((side, side), Image.Resampling.LANCZOS)


@pytest.mark.parametrize("side", [24, 48, 128])
def test_a_mark_that_is_gone_or_another_is_under_no_blot(side):
    model = nnrecall.train([disc(side, 75, 130, 112, 170, 185, 90)], ["ticked"])
    results = model.classify([disc(side), disc(side, 70, 128, 186, 128)])
    assert [each.status for each in results] == ["unsure", "unsure"]


def digit(name, side, frame=None, degrees=0):
    pen = ImageDraw.Draw(picture := Image.new("L", (side, side), 255))
    pen.text((side / 2, side / 2), name, 0, anchor="mm", font_size=0.6 * side)
    if frame:
        room = 1 + side // 16  # any nearer to the edge, it would be a scanner's border
        getattr(pen, frame)((room, room, side - 1 - room, side - 1 - room), outline=0, width=2)
    return picture.rotate(degrees, Image.BILINEAR, fillcolor=255)


def sure_of(model, pictures):
    return [x for x, r in zip(digits, model.classify(pictures), strict=True) if r.status == "match"]


@pytest.mark.parametrize("side", [32, 48, 96])
@pytest.mark.parametrize("frame", ["rectangle", "ellipse"])
class TestAFrameInCommonDoesNotMakeTwoDigitsOne:
    def test_among_unframed_rivals(self, side, frame):
        model = nnrecall.train([digit(x, side, frame * (x == "3")) for x in digits], digits)
        assert sure_of(model, [digit(x, side, frame) for x in digits]) == ["3"]

    def test_tilted_and_with_no_rival(self, side, frame):
        model = nnrecall.train([digit("4", side, frame, -1)], ["4"])
        assert sure_of(model, [digit(x, side, frame, 1) for x in digits]) == ["4"]
