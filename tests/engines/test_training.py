"""What the engines that learn step by step promise with their default options."""

import subprocess
import sys

import numpy as np
import pytest

from nnrecall.engines import engine_class
from tests.engines.small_sets import DIGITS, look_alikes

LEARNERS = ["perceptron", "rosenblatt", "lms", "mlp", "kohonen"]


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("rows", [DIGITS[:1], DIGITS[8:], DIGITS, look_alikes(62, 256)])
def test_one_example_a_class_is_learned_completely(name, rows):
    net = engine_class(name)().fit(rows, range(len(rows)))
    assert net.winners(rows) == [[label] for label in range(len(rows))]
    assert "warning" not in net.report()


@pytest.mark.parametrize("name", LEARNERS)
def test_contradictory_examples_end_in_a_warning(name):
    assert "warning" in engine_class(name)(epochs=50).fit(DIGITS[[0, 0, 1]], list("abc")).report()


@pytest.mark.parametrize("name", LEARNERS)
def test_a_row_scores_the_same_alone_as_in_a_batch(name):
    rows = np.random.default_rng(0).normal(size=(37, 101))
    net = engine_class(name)(epochs=2).fit(rows, np.arange(37) % 5)
    alone = np.vstack([net.class_scores(row[None]) for row in rows])
    assert np.array_equal(net.class_scores(np.asfortranarray(rows)), alone)


def test_a_small_job_does_not_import_numba():
    script = f"""
import sys
import numpy as np
from nnrecall.engines import engine_class
rows = np.random.default_rng(0).choice([-1, 1], (62, 1600)).astype("int8")
for name in {LEARNERS}:
    engine_class(name)().fit(rows, range(62)).predict(rows)
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
