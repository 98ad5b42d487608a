"""Things, not handwriting: fine outlines, any angle, other light, and no labels."""

import numpy as np

import nnrecall
from benchmarks import data
from benchmarks.accuracy import scored
from benchmarks.drawn_shapes import SYMBOLS, lit_from_the_side, silhouette, turned, varied
from benchmarks.timing import best_of

ANY_POSE = {"turn": "any", "mirror": True}


def accuracy():
    random, leaves = np.random.default_rng(3), data.data_set("leaves/leaves")
    images, labels = leaves["images"], leaves["labels"]
    folds = np.argsort(np.argsort(labels, kind="stable")) % 10 // 2
    results = []
    for fold in range(5):
        model = nnrecall.train(images[folds != fold], labels[folds != fold])
        results += model.classify(images[folds == fold])
    truths = labels[np.argsort(folds, kind="stable")]
    yield scored("Leaves, eight examples a class, five folds", 0.87, results, truths)
    for work, posed, options in [
        ("30 silhouettes, ten examples each, some mirrored or turned", 0.15, {}),
        ("The same at random angles, `--turn any --mirror`", 1, ANY_POSE),
    ]:
        (known, labels), (asked, truths) = (_silhouettes(random, posed) for _ in range(2))
        yield scored(work, 0.96, nnrecall.train(known, labels, **options).classify(asked), truths)
    for work, target, angle, options in [
        ("Omniglot one-shot, turned by 10°", 0.9375, lambda: random.choice([-10, 10]), {}),
        ("The same, turned by 45°", None, lambda: random.choice([-45, 45]), {}),
        ("The same at random angles, `--turn any`", 0.9, _any(random), {"turn": "any"}),
    ]:
        runs, results = data.data_set("omniglot/runs"), []
        for known, asked in zip(runs["train"], runs["test"], strict=True):
            asked = [turned(np.pad(each, 22, constant_values=255), angle()) for each in asked]
            results += nnrecall.train(known, range(len(known)), **options).classify(asked)
        yield scored(work, target, results, runs["answers"].ravel())
    mnist = data.data_set("mnist/mnist")
    known, asked = (
        _at_any_angle(each, random) for each in (mnist["train_x"][:12000], mnist["test_x"])
    )
    results = nnrecall.train(known, mnist["train_y"][:12000], turn="any").classify(asked)
    yield scored(
        "MNIST at random angles, 12,000 examples, `--turn any`", 0.965, results, mnist["test_y"]
    )
    faces = data.data_set("orl/orl")
    first = faces["shot"] <= 5
    model = nnrecall.train(faces["images"][first], faces["labels"][first])
    results = model.classify([lit_from_the_side(each, random) for each in faces["images"][~first]])
    yield scored("Unseen ORL photos, lit from one side", 0.7, results, faces["labels"][~first])
    hasy = data.data_set("hasy/hasy20")
    test = hasy["test"]
    model = nnrecall.train(hasy["images"][~test], hasy["labels"][~test])
    yield scored(
        "HASY, twenty classes", None, model.classify(hasy["images"][test]), hasy["labels"][test]
    )


def grouping():
    for name, path, images, labels in [
        ("MNIST", "mnist/mnist", "test_x", "test_y"),
        ("HASY", "hasy/hasy20", "images", "labels"),
        ("ORL", "orl/orl", "images", "labels"),
        ("Leaves", "leaves/leaves", "images", "labels"),
    ]:
        images, labels = data.data_set(path)[images], data.data_set(path)[labels]
        some = np.concatenate(
            [np.flatnonzero(labels == each)[:10] for each in np.unique(labels)[-10:]]
        )
        results = nnrecall.train(images[some], label_from="none").classify(images[some])
        groups = np.array([str(each.label) for each in results])
        counts = [np.unique_counts(labels[some][groups == each]).counts for each in set(groups)]
        purity = sum(map(max, counts)) / len(some)
        yield {
            "Pictures": name,
            "Groups": len(counts),
            "Of their group's main kind": f"{purity:.0%}",
        }


def speed():
    random, times = np.random.default_rng(4), []
    for work, side, options in [
        ("128 x 128", 128, {}),
        ("128 x 128, `--turn any`", 128, {"turn": "any"}),
        ("1,024 x 1,024", 1024, {}),
    ]:
        (known, labels), (asked, _) = (_silhouettes(random, 0, side) for _ in range(2))
        model = nnrecall.train(known, labels, **options)
        times.append(
            best_of(3, lambda model=model, asked=asked: model.classify(asked))[0] / len(asked)
        )
        ratio = f"{times[-1] / times[0]:.1f}x"
        yield {"Silhouettes": work, "A picture": f"{times[-1] * 1000:.1f} ms", "Ratio": ratio}


def _silhouettes(random, posed, side=128):
    shapes, labels = [*map(silhouette, SYMBOLS)], np.repeat(range(len(SYMBOLS)), 10)
    return [varied(shapes[each], random, posed, side) for each in labels], labels


def _any(random):
    return lambda: random.uniform(-180, 180)


def _at_any_angle(pictures, random):
    return [turned(each, random.uniform(-180, 180)) for each in pictures]
