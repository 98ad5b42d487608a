"""The examples weigh the views of a picture, and say how far their answers can be trusted."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import nnrecall
from benchmarks import few_examples
from benchmarks.drawn_shapes import leaves
from nnrecall.model.views import View


def on_a_meter(digit, meter):
    """Each meter has its own frame, light and polarity, which differ more than its digits do."""
    random, picture = np.random.default_rng(meter), Image.new("L", (80, 128))
    place, font = (
        (40 + random.integers(-5, 6), 64),
        ImageFont.load_default(random.integers(90, 120)),
    )
    ImageDraw.Draw(picture).text(place, str(digit), 255, font, "mm")
    paper, ink = random.permutation([random.integers(60, 110), random.integers(150, 210)])
    levels = paper + (ink - paper) / 255 * np.asarray(picture) + np.linspace(-30, 30, 80)
    levels[: random.integers(4, 20)] = levels[:, : random.integers(1, 12)] = random.integers(30)
    return Image.fromarray(levels.astype(np.uint8)).filter(ImageFilter.GaussianBlur(2)).reduce(4)


@pytest.fixture(scope="module")
def meters():
    return nnrecall.train([on_a_meter(i % 10, i) for i in range(80)], [i % 10 for i in range(80)])


def test_another_digit_on_a_taught_meter(meters):
    digits = [(i + 3) % 10 for i in range(80)]
    results = meters.classify([on_a_meter(digit, i) for i, digit in enumerate(digits)])
    right = np.equal([each.label for each in results], [*map(str, digits)])
    sure = np.array([each.status == "match" for each in results])
    assert right.mean() > 0.9 and sure.mean() > 0.5 and not (sure & ~right).any()


@pytest.mark.parametrize("level", [0, 255])
def test_padding_and_one_more_example_change_no_model_s_nature(level):
    def answers(count, room):
        pictures = [
            np.pad(on_a_meter(i % 10, i), room, constant_values=level) for i in range(count)
        ]
        model = nnrecall.train(pictures, [i % 10 for i in range(count)])
        asked = [
            np.pad(on_a_meter(i % 10, 200 + i), room, constant_values=level) for i in range(50)
        ]
        return np.mean([each.label == str(i % 10) for i, each in enumerate(model.classify(asked))])

    assert min(answers(59, 0), answers(60, 0), answers(60, 4)) >= 0.8


def test_a_padded_picture_gets_the_examples_margins(meters):
    asked = [np.pad(on_a_meter(i, 300 + i), (9, 20), constant_values=255) for i in range(10)]
    assert sum(each.label == str(i) for i, each in enumerate(meters.classify(asked))) >= 9


def test_leaving_out_equals_never_having_learned():
    random = np.random.default_rng(0)
    vectors, targets = random.normal(size=(12, 5)), np.arange(12) // 4
    view = View.fitted("gradients", vectors, targets, 3)
    apart = view.distances(np.vstack([vectors, asked := random.normal(size=(1, 5))]))
    kernel, others = np.exp(-apart), np.r_[:2, 4:12]
    duals = np.linalg.solve(
        kernel[others][:, others] + 0.015 * np.eye(10), np.eye(3)[targets[others]] - 1 / 3
    )
    scores = view.scores(view.distances(asked), np.array([[2, 3]]))
    np.testing.assert_allclose(scores[0], kernel[-1, others] @ duals, atol=0.01)


def test_examples_that_tell_nothing_earn_a_warning_and_no_sure_answer(cli):
    pictures, _ = leaves(10, seed=0)
    model = nnrecall.train(pictures, ["abc"[i % 3] for i in range(30)])
    assert "Most confused: " in next(model.warnings({}))
    assert not [each for each in model.classify(leaves(5, seed=1)[0]) if each.status == "match"]
    assert model.evaluate()["correct"] < 18
    model.save("model.nnr")
    expected = "expected\t{right:.0%} right, {sure:.0%} sure".format(**model.inspect()["expected"])
    assert expected in cli("inspect").out and model.inspect()["expected"]["right"] < 0.6


def test_networks_see_the_views():
    (asked, truths), taught = leaves(5, seed=1), leaves(8, seed=0)
    nnrecall.train(*taught, engines=["perceptron"]).save("net.nnr")
    assert [each.label for each in nnrecall.load("net.nnr").classify(asked)] == truths


def test_real_objects_from_five_examples():
    split, _ = few_examples.SETS["Objects on a turntable"]
    known, labels, asked, truths = split(5, np.random.default_rng(0))
    _, right, sure, wrong = few_examples.scores(known, labels, asked[:300], truths[:300])
    assert right > 0.88 and sure > 0.5 and wrong <= 0.015
