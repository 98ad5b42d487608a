"""The jobs give one account of a picture, however many examples the model has."""

import numpy as np
import pytest

import nnrecall
from benchmarks import data

TAUGHT, UNTAUGHT = "0123456789", "KRWx"
STRIP = np.hstack([np.pad(data.glyph(c, None), 2, mode="edge") for c in TAUGHT])


def moved(character, random):
    return np.pad(data.glyph(character, None), random.integers(2, 12, (2, 2)), mode="edge")


def sure_labels(model, picture):
    classified, restored = model.classify([picture])[0], model.restore([picture])[0]
    return [
        classified.label if classified.status == "match" else None,
        restored.label if restored.status in ("stored", "restored") else None,
        "".join(x.label for x in model.find([picture]) if x.status == "match") or None,
        "".join(x.text for x in model.read([picture]) if x.status == "match") or None,
    ]


@pytest.mark.parametrize("character", TAUGHT + UNTAUGHT)
def test_the_jobs_agree_on_a_lone_glyph(character):
    model, random = nnrecall.train([STRIP], text=TAUGHT), np.random.default_rng(ord(character))
    expected = character if character in TAUGHT else None
    assert sure_labels(model, moved(character, random)) == [expected] * 4


@pytest.mark.parametrize("seed", range(3))
def test_copies_of_the_examples_lose_no_answer(seed):
    random, examples = np.random.default_rng(seed), [data.glyph(c, None) for c in TAUGHT]
    asked = [moved(c, random) for c in TAUGHT] + [data.glyph(c, None, 2) for c in TAUGHT]
    asked += nnrecall.distort(asked[:10], flip=0.1, seed=seed)
    copies = [np.roll(x, random.integers(-2, 3, 2), (0, 1)) for x in 6 * examples]
    few, many = (
        nnrecall.train(some, [*TAUGHT] * (len(some) // 10)).classify(asked)
        for some in (examples, examples + copies)
    )
    sure = [(x.label, y.label, y.status) for x, y in zip(few, many, strict=True) if not x.doubt]
    assert len(sure) > 25 and sure == [(label, label, "match") for label, _, _ in sure]
