"""Naming from 1, 5 and 20 examples a class, beside HOG and a support vector machine."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import nnrecall
from benchmarks import data
from benchmarks.drawn_meters import meter_digits
from benchmarks.drawn_shapes import lit_from_the_side
from nnrecall.arrays import repeats

MOST_ASKED = 1200


def _split(images, labels, count, random):
    order = random.permutation(len(labels))
    ranks = repeats(labels[order])
    known, asked = order[ranks < count], order[ranks >= count][:MOST_ASKED]
    return images[known], labels[known], images[asked], labels[asked]


def _official(path, count, random):
    both = data.data_set(path)
    known = _split(both["train_x"][:6000], both["train_y"][:6000], count, random)[:2]
    asked = random.permutation(len(both["test_y"]))[: 2 * MOST_ASKED]
    return *known, both["test_x"][asked], both["test_y"][asked]


def _pooled(path, count, random):
    return _split(data.data_set(path)["images"], data.data_set(path)["labels"], count, random)


def _faces(count, random):
    """Each face is an oval before a white wall, on which it casts a shadow."""
    faces, oval = data.data_set("orl/orl"), Image.new("L", (92, 112))
    ImageDraw.Draw(oval).ellipse((0, 0, 91, 111), 255)
    known, labels, asked, truths = _split(faces["images"], faces["labels"], count, random)
    head = np.pad(np.asarray(oval) > 0, room := ((8, 0), (30, 30)))

    def shown(face, lit):
        face, wall = (
            np.pad(lit_from_the_side(face, random) if lit else face, room),
            np.full(head.shape, 255),
        )
        if lit:
            darker = np.sign(face[:, :76].mean() - face[:, 76:].mean()) * random.integers(8, 28)
            shadow = Image.fromarray(
                np.roll(head, int(darker), axis=1) * np.uint8(random.integers(60, 180))
            )
            wall -= np.asarray(shadow.filter(ImageFilter.GaussianBlur(3)))
        return np.where(head, face, wall).astype(np.uint8)

    return (
        np.array([shown(x, False) for x in known]),
        labels,
        np.array([shown(x, True) for x in asked]),
        truths,
    )


SETS = {
    "Silhouettes": (lambda *x: _official("silhouettes/caltech101", *x), (1, 5, 20)),
    "Objects on a turntable": (lambda *x: _pooled("coil/coil20", *x), (1, 5, 20)),
    "Faces before a wall, lit from one side": (_faces, (1, 5)),
    "Digits of drawn meters": (lambda *x: _split(*meter_digits(1200, x[1]), *x), (1, 5, 20)),
    "MNIST": (lambda *x: _official("mnist/mnist", *x), (1, 5, 20)),
    "HASY": (lambda *x: _pooled("hasy/hasy20", *x), (1, 5, 20)),
    "Leaves": (lambda *x: _pooled("leaves/leaves", *x), (1, 5)),
}


def scores(known, labels, asked, truths):
    """Return the shares that are right, sure, and sure and wrong."""
    results = nnrecall.train(known, labels).classify(asked)
    right = np.array([each.label for each in results]) == truths.astype(str)
    sure = np.array([each.status == "match" for each in results])
    by_class = np.mean([right[truths == each].mean() for each in np.unique(truths)])
    return by_class, right.mean(), sure.mean(), (sure & ~right).mean()


def accuracy(seed=11, draws=3):
    from benchmarks.peers import best_svm

    whole = [
        data.data_set("silhouettes/caltech101")[x]
        for x in ("train_x", "train_y", "test_x", "test_y")
    ]
    works = [("Silhouettes, the official split", "all", [whole])]
    for name, (split, counts) in SETS.items():
        random = np.random.default_rng(seed)
        works += [(name, n, [split(n, random) for _ in range(draws)]) for n in counts]
    for name, count, splits in works:
        by_class, right, sure, wrong = np.mean([scores(*each) for each in splits], axis=0)
        yield {
            "Pictures": name,
            "Examples a class": count,
            "Right": f"{right:.1%}",
            "Mean over classes": f"{by_class:.1%}",
            "Sure": f"{sure:.1%}",
            "Sure and wrong": f"{wrong:.1%}",
            "HOG and an SVM": f"{best_svm(splits):.1%}",
        }
