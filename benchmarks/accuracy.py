"""How often nnrecall is right, with default settings. A tie or an unknown counts as wrong."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import nnrecall
from benchmarks import data
from benchmarks.data import CHARACTERS

# None of these was used in choosing the matcher's constants.
FONTS = (
    "NotoSans-Regular.ttf",
    "NotoSerif-Bold.ttf",
    "Roboto-Medium.ttf",
    "JetBrainsMono-Regular.ttf",
)
ROUNDS = 8  # damaged copies of each glyph


def restoration():
    """Exact restorations, beside the share that the nearest stored pattern allows."""
    random = np.random.default_rng(1)
    sets = {
        "62 glyphs, 32 x 32, four fonts": [(data.glyphs(name), ROUNDS) for name in FONTS],
        "2,000 Chinese characters, 16 x 16": [(data.chinese_characters(), 1)],
    }
    for name, parts in sets.items():
        models = [nnrecall.train(patterns, range(len(patterns))) for patterns, _ in parts]
        for share in (0.1, 0.2, 0.3, 0.4, 0.5):
            figures = [
                _restored(m, *part, share, random) for m, part in zip(models, parts, strict=True)
            ]
            columns = ("Bound", "`--match pixels`", "Default", "Sure", "Sure and wrong")
            means = map(_percent, np.mean(figures, axis=0))
            yield {"Patterns": name, "Flips": f"{share:.0%}"} | dict(
                zip(columns, means, strict=True)
            )


def _restored(model, patterns, rounds, share, random):
    truths = np.tile(np.arange(len(patterns)), rounds)
    cues = data.flipped(patterns[truths], share, random)
    textbook, default = model.restore(cues, match="pixels"), model.restore(cues)
    exact = [_exact(results, patterns[truths]) for results in (textbook, default)]
    sure = np.array([each.status in ("stored", "restored") for each in default])
    bound = data.nearest_bound(patterns, cues, truths)
    return bound, exact[0].mean(), exact[1].mean(), sure.mean(), (sure & ~exact[1]).mean()


def _exact(results, originals):
    return np.array([np.array_equal(r.image, x) for r, x in zip(results, originals, strict=True)])


def recognition():
    """Moved, faded, scaled, handwritten and photographed pictures."""
    for work, target, measure in [
        ("62 glyphs moved by up to 3 px, 20% flips: named, and restored in place", 0.98, _moved),
        ("The bound for that: the nearest of all glyphs at all 49 shifts", None, _moved_bound),
        ("62 glyphs with 60% of the ink gone: named and restored", 0.98, _faded),
        ("Digits and capitals at 0.75x to 4x, any margin, either polarity", 0.98, _scaled),
        ("Noise of any density, and blanks: `unknown`", 0.99, _noise),
        ("Letters shown to a model of digits: `unsure` or `unknown`", 0.8, _untrained),
    ]:
        random = np.random.default_rng(2)
        shares = [np.mean(measure(name, random)) for name in FONTS]
        yield _row(
            work, target, f"{_percent(np.mean(shares))} (worst font {_percent(min(shares))})"
        )
    yield scored("Omniglot, the 20 one-shot runs", 0.93, *_omniglot())
    mnist = data.data_set("mnist/mnist")
    model = nnrecall.train(
        mnist["train_x"], mnist["train_y"], engines=["hamming", "perceptron", "mlp"]
    )
    for engine, target in (("hamming", 0.992), ("perceptron", 0.991), ("mlp", 0.992)):
        results = model.classify(mnist["test_x"], engine=engine)
        yield scored(f"MNIST, `{engine}`", target, results, mnist["test_y"])
    results = model.classify(mnist["test_x"], engine="mlp", match="pixels")
    yield scored("MNIST, `mlp --match pixels`", 0.977, results, mnist["test_y"])
    digits = data.data_set("optdigits/optdigits_orig")
    known = (np.concatenate([digits[f"train_{v}"], digits[f"cv_{v}"]]) for v in "xy")
    results = nnrecall.train(*known).classify(digits["test_x"])
    yield scored("optdigits, unseen writers", 0.992, results, digits["test_y"])
    faces = data.data_set("orl/orl")
    first = faces["shot"] <= 5
    model = nnrecall.train(faces["images"][first], faces["labels"][first])
    results = model.classify(faces["images"][~first])
    yield scored(
        "ORL faces, five photos train and five test", 0.96, results, faces["labels"][~first]
    )


def _named_and_restored(patterns, cues, originals):
    model, truths = nnrecall.train(patterns, CHARACTERS), CHARACTERS * ROUNDS
    return _right(model.classify(cues), truths) & _exact(model.restore(cues), originals)


def _moves(name, random):
    """Return the glyphs, all their moves, and some moves that are picked and then damaged."""
    patterns = data.glyphs(name)
    padded = np.pad(patterns, ((0, 0), (3, 3), (3, 3)), constant_values=True)
    moves = sliding_window_view(padded, (32, 32), axis=(1, 2)).reshape(-1, 32, 32)
    picked = np.tile(np.arange(len(patterns)), ROUNDS) * 49 + random.integers(0, 49, 62 * ROUNDS)
    return patterns, moves, picked, data.flipped(moves[picked], 0.2, random)


def _moved(name, random):
    patterns, moves, picked, cues = _moves(name, random)
    return _named_and_restored(patterns, cues, moves[picked])


def _moved_bound(name, random):
    _, moves, picked, cues = _moves(name, random)
    return data.nearest_bound(moves, cues, picked)


def _faded(name, random):
    patterns = data.glyphs(name)
    originals = np.tile(patterns, (ROUNDS, 1, 1))
    return _named_and_restored(
        patterns, originals | (random.random(originals.shape) < 0.6), originals
    )


def _scaled(name, random):
    characters = CHARACTERS[:36]
    model = nnrecall.train([data.glyph(each, name) for each in characters], characters)
    zooms = (0.75, 0.9, 1.25, 1.5, 2, 3, 4)
    pictures = [
        data.glyph(c, name, z, random.integers(0, 30, 4)) for z in zooms for c in characters
    ]
    pictures = [255 - each if random.random() < 0.5 else each for each in pictures]
    return _right(model.classify(pictures), characters * len(zooms))


def _noise(name, random):
    pictures = random.random((1001, 32, 32)) < np.linspace(0, 1, 1001)[:, None, None]
    results = nnrecall.train(data.glyphs(name), CHARACTERS).classify(pictures)
    return [each.status == "unknown" for each in results]


def _untrained(name, random):
    pictures = [data.glyph(each, name) for each in CHARACTERS]
    results = nnrecall.train(pictures[:10], CHARACTERS[:10]).classify(pictures[10:])
    return [each.status in ("unsure", "unknown") for each in results]


def _omniglot():
    runs, results = data.data_set("omniglot/runs"), []
    for known, asked in zip(runs["train"], runs["test"], strict=True):
        results += nnrecall.train(known, range(len(known))).classify(asked)
    return results, runs["answers"].ravel()


def _right(results, truths):
    return np.array([r.label == str(truth) for r, truth in zip(results, truths, strict=True)])


def scored(work, target, results, truths):
    right, sure = _right(results, truths), np.array([each.status == "match" for each in results])
    return _row(
        work, target, f"{right.mean():.2%}", _percent(sure.mean()), f"{(sure & ~right).mean():.2%}"
    )


def _row(work, target, measured, sure="", sure_and_wrong=""):
    figures = {"Measured": measured, "Sure": sure, "Sure and wrong": sure_and_wrong}
    return {"Work": work, "Target": _percent(target) if target else ""} | figures


def _percent(share):
    return f"{share:.1%}"
