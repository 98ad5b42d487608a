"""How often pictures of taught classes are sure and right, and those of no taught class sure."""

import numpy as np
from PIL import Image, ImageDraw

import nnrecall
from benchmarks import data
from benchmarks.accuracy import FONTS
from benchmarks.data import CHARACTERS

DRAWS = 8  # random choices of the taught classes


def strangers():
    for model, least, most, measure in [
        ("Five MNIST digits, 100 examples each", 0.88, 0.02, lambda r: _mnist(r, 5, 100)),
        ("Five MNIST digits, 1,000 examples each", 0.88, 0.02, lambda r: _mnist(r, 5, 1000)),
        ("Two MNIST digits, 100 examples each", 0.88, 0.03, lambda r: _mnist(r, 2, 100)),
        ("Two MNIST digits, 1,000 examples each", 0.88, 0.03, lambda r: _mnist(r, 2, 1000)),
        ("Half of the HASY classes, 50 examples each", 0.85, 0.02, _hasy),
        ("20 ORL people, five photos each", 0.75, 0.01, _twenty_people),
        ("One ORL person, five photos", 0.6, 0.01, _one_person),
        ("One font's digits; shown numbers of two or three digits", None, 0, _numbers),
        ("A taught font; `read` on noise, faces, QR-like squares and boxes", None, 0, _no_text),
    ]:
        taught, untaught = np.transpose([*measure(np.random.default_rng(3))])
        yield {
            "Model": model,
            "Taught, sure and right": f"{taught.mean():.1%} (worst {taught.min():.1%})",
            "At least": f"{least:.0%}" if least else "",
            "Untaught, sure": f"{untaught.mean():.1%} (worst {untaught.max():.1%})",
            "At most": f"{most:.0%}",
        }


def _shares(known, known_labels, asked, asked_labels):
    results = nnrecall.train(known, known_labels).classify(asked)
    sure = np.array([each.status == "match" for each in results])
    right = np.array([each.label for each in results]) == asked_labels.astype(str)
    taught = np.isin(asked_labels, known_labels)
    return (sure & right)[taught].mean(), sure[~taught].mean()


def _some(labels, classes, count, random):
    """Return so many random places of each of these classes."""
    return np.concatenate(
        [random.permutation(np.flatnonzero(labels == c))[:count] for c in classes]
    )


def _mnist(random, classes, count):
    mnist = data.data_set("mnist/mnist")
    for _ in range(DRAWS):
        known = _some(mnist["train_y"], random.permutation(10)[:classes], count, random)
        asked = random.permutation(len(mnist["test_y"]))[:2500]
        test = mnist["test_x"][asked], mnist["test_y"][asked]
        yield _shares(mnist["train_x"][known], mnist["train_y"][known], *test)


def _hasy(random):
    hasy = data.data_set("hasy/hasy20")
    images, labels = hasy["images"][~hasy["test"]], hasy["labels"][~hasy["test"]]
    for _ in range(DRAWS):
        known = _some(labels, random.permutation(np.unique(labels))[:10], 50, random)
        test = hasy["images"][hasy["test"]], hasy["labels"][hasy["test"]]
        yield _shares(images[known], labels[known], *test)


def _faces(people):
    orl = data.data_set("orl/orl")
    known = np.isin(orl["labels"], people) & (orl["shot"] <= 5)
    return _shares(*(orl[key][part] for part in (known, ~known) for key in ("images", "labels")))


def _twenty_people(random):
    return (_faces(random.permutation(40)[:20] + 1) for _ in range(5 * DRAWS))


def _one_person(_):
    return (_faces([person]) for person in range(1, 41))


def written(text, font, size=24, margin=8):
    left, top, right, bottom = data.font(font, size).getbbox(text)
    page = Image.new("L", (right - left + 2 * margin, bottom - top + 2 * margin), 255)
    ImageDraw.Draw(page).text((margin - left, margin - top), text, 0, data.font(font, size))
    return np.asarray(page)


def _sure(results):
    return np.mean([each.status == "match" for each in results])


def _numbers(random):
    numbers = [*range(10, 100), *random.integers(100, 1000, 60)]
    for font in FONTS:
        model = nnrecall.train([data.glyph(digit, font) for digit in "0123456789"], range(10))
        digits, others = (
            [written(str(each), font, size) for each in some for size in (18, 24, 48)]
            for some in (range(10), numbers)
        )
        yield _sure(model.classify(digits)), _sure(model.classify(others))


def no_text(random, count=20):
    """Yield noise, fields of squares, and filled and hollow boxes."""
    for _ in range(count):
        height, width = random.integers(20, 200, 2)
        yield random.random((height, width)) < random.uniform(0.1, 0.9)
        yield random.integers(0, 256, (height, width), dtype=np.uint8)
        side, zoom = random.integers(21, 34), random.integers(1, 7)
        squares = np.pad(random.random((side, side)) < 0.5, 4, constant_values=True)
        yield squares.repeat(zoom, axis=0).repeat(zoom, axis=1)
        box, margin = np.zeros((height // 2, width // 2), dtype=bool), random.integers(3, 30)
        yield np.pad(box, margin, constant_values=True)
        yield np.pad(np.pad(~box, random.integers(1, 4)), margin, constant_values=True)


def _no_text(random):
    faces = list(data.data_set("orl/orl")["images"][::10])
    for font in FONTS:
        for size in 16, 32:
            strip = " ".join(CHARACTERS + ".-")
            model = nnrecall.train([written(strip, font, size)], text=strip)
            codes = ["".join(random.choice(list("0123456789ABCDEF"), 8)) for _ in range(20)]
            readings = model.read([written(code, font, size) for code in codes])
            right = [(each.text, each.status) for each in readings]
            sure = np.mean(
                [each == (code, "match") for each, code in zip(right, codes, strict=True)]
            )
            yield sure, _sure(model.read([*no_text(random), *faces]))
