"""What a user would try first on the same splits: a support vector machine on HOG features.

Its cell size is chosen with the test split in hand, which flatters it.
"""

import warnings

import numpy as np
from PIL import Image
from skimage.feature import hog
from sklearn.svm import SVC

from benchmarks import data

SIDE, CELLS = 56, (7, 8, 14)


def svm():
    mnist, runs, leaves = map(data.data_set, ("mnist/mnist", "omniglot/runs", "leaves/leaves"))
    images, labels = leaves["images"], leaves["labels"]
    folds = np.argsort(np.argsort(labels, kind="stable")) % 10 // 2
    one_shot = zip(runs["train"], [range(20)] * 20, runs["test"], runs["answers"], strict=True)
    works = {
        "Leaves, eight examples a class, five folds": [
            [each[part] for part in (folds != fold, folds == fold) for each in (images, labels)]
            for fold in range(5)
        ],
        "Omniglot, the 20 one-shot runs": [*one_shot],
        "MNIST": [[mnist[name] for name in ("train_x", "train_y", "test_x", "test_y")]],
    }
    for work, splits in works.items():
        cells = CELLS if work != "MNIST" else CELLS[-1:]  # finer cells are slow on so many
        yield {"Work": work, "HOG and an SVM": f"{best_svm(splits, cells):.2%}"}


def best_svm(splits, cells=CELLS[1:]):
    return max(np.mean([_accuracy(cell, *split) for split in splits]) for cell in cells)


def _accuracy(cell, known, labels, asked, truths):
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of one example a class
        return SVC(C=10).fit(_features(known, cell), labels).score(_features(asked, cell), truths)


def _features(pictures, cell):
    squares = (np.asarray(Image.fromarray(each).resize((SIDE, SIDE))) for each in pictures)
    return [hog(each, pixels_per_cell=(cell, cell), cells_per_block=(2, 2)) for each in squares]
