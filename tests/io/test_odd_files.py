"""Files with odd or damaged details, which viewers show all the same. Each holds a 7."""

import numpy as np
import pytest
from conftest import ROOT, opened
from PIL import Image

import nnrecall

FILES = ROOT / "tests/files"
SEVEN = opened(FILES / "plain.jpg")


def seen(images):
    return [pattern > 0 for pattern in nnrecall.patterns(images, threshold=128)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("given_as", [str, Image.open])
@pytest.mark.parametrize("name", ["mp_attr.jpg"])
def test_it_is_one_upright_picture(name, given_as):
    assert np.array_equal(seen(given_as(FILES / name)), [SEVEN])
