import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from PIL import Image

from benchmarks.data import MissingInputError
from nnrecall.cli import cli as nnrecall_cli

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def grid(rows):
    """Return the pattern (True is light) of rows of 1 (dark) and 0, split by slashes."""
    return np.array([list(row) for row in rows.split("/")]) == "0"


def enlarged(pattern, times):
    return pattern.repeat(times, axis=0).repeat(times, axis=1)


F = {
    "0": grid("111/101/101/101/111"),
    "1": grid("010/110/010/010/111"),
    "2": grid("111/001/111/100/111"),
    "3": grid("111/001/111/001/111"),
    "4": grid("101/101/111/001/001"),
    "5": grid("111/100/111/001/111"),
    "6": grid("111/100/111/101/111"),
    "7": grid("111/001/001/001/001"),
    "8": grid("111/101/111/101/111"),
    "9": grid("111/101/111/001/111"),
}
F4 = {label: enlarged(pattern, 4) for label, pattern in F.items()}


def save(path, pattern):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pattern).save(path)
    return str(path)


def save_all(folder, patterns):
    return [save(f"{folder}/{label}.png", pattern) for label, pattern in patterns.items()]


def opened(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("L")) >= 128


class Run(NamedTuple):
    code: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode("utf-8", "surrogateescape")

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def column(self, place):
        return [line.split("\t")[place] for line in self.out.split("\n")[:-1]]


@pytest.fixture
def cli():
    """Run a command in this process."""

    def run(*arguments, stdin=None):
        result = CliRunner().invoke(
            nnrecall_cli, list(map(str, arguments)), stdin, catch_exceptions=False
        )
        return Run(result.exit_code, result.stdout_bytes, result.stderr)

    return run


@pytest.fixture
def digits(cli):
    """Train model.nnr on the sample digits, and return their folder."""
    assert cli("train", SAMPLES / "digits").code == 0
    return SAMPLES / "digits"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NNRECALL_MODEL", raising=False)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # the tests already run side by side


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingInputError as missing:
        pytest.skip(str(missing))
