"""Extreme options get our own message or none, and training leaves the host as it was."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nnrecall import NnrecallError
from nnrecall.engines import engine_class
from nnrecall.engines.options import declared_options
from nnrecall.engines.training import repeatable_arithmetic
from tests.engines.small_sets import DIGITS

ENGINES = ["hopfield", "hamming", "perceptron", "rosenblatt", "lms", "mlp", "kohonen"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", ["1e308", "1e-308", "9" * 20, "9e17", "2e-18"])
@pytest.mark.parametrize("name", ENGINES)
def test_an_extreme_option_works_or_is_refused_by_name(name, value):
    options = [each.name for each in declared_options(engine_class(name))]
    for option in options:
        brief = {"epochs": 2} if "epochs" in options and option != "steps" else {}
        engine = engine_class(name)(**brief | {option: value})
        try:
            engine.set_params(**engine.settings()).fit(DIGITS, range(10))
        except NnrecallError as error:
            assert option in str(error) or "diverged" in str(error)
        else:
            assert len(engine.predict(DIGITS)) == 10


def test_trainings_that_overlap_give_blas_its_threads_back():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    first, second = repeatable_arithmetic(), repeatable_arithmetic()
    with threadpool_limits(2, user_api="blas"), np.errstate():
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}
