"""The manual's examples are run, and must print what the manual says."""

import doctest
import re
import shutil
import subprocess
import tomllib

import own_files
import pytest
from conftest import ROOT

from nnrecall.cli import COMMANDS

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
OTHER_PROGRAMS = {"parallel"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture(autouse=True)
def beside_the_samples(tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")


@pytest.mark.parametrize("page", pages_with("console"))
def test_shell_examples(page):
    session = "".join(blocks(page, "console"))
    for command, printed in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
        if any(word in OTHER_PROGRAMS and not shutil.which(word) for word in command.split()):
            continue
        run = subprocess.run(
            ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        pattern = ".*".join(map(re.escape, printed.split("…")))
        assert re.fullmatch(pattern, run.stdout, re.S), f"$ {command}\n{run.stdout}"


@pytest.mark.parametrize("page", pages_with("sh"))
def test_examples_on_a_users_own_files(page, tmp_path):
    """The files are drawn here. Stand-ins play the screen, the mouse and the video."""
    own_files.write_all()
    for block in (each for each in blocks(page, "sh") if " install " not in each):
        if "jq " in block and not shutil.which("jq"):
            continue
        script = f"set -eo pipefail\n{own_files.STAND_INS}\n{block}"
        run = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        assert run.returncode == 0, f"{block}\n{run.stdout}{run.stderr}"
        if "xdotool" in block:
            assert run.stdout == "mousemove 386 66 click 1\n"


def test_what_the_manual_installs_exists():
    """These commands need the network; `.ci/run` runs the one for the tests."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    commands = "".join(block for page in PAGES for block in blocks(page, "sh"))
    assert {*re.findall(r'"\.\[(\w+)\]"', commands)} <= project["optional-dependencies"].keys()
    assert all(
        (ROOT / each / "__main__.py").exists() for each in re.findall(r"python -m (\w+)", commands)
    )


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python_examples(page):
    session = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, "", "", 0)
    assert doctest.DocTestRunner().run(session).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert heading in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example_and_a_place_in_the_manual(cli, command):
    assert f"nnrecall {command}" in cli(command, "--help").out.partition("\n")[2]
    assert f"| `{command}" in (ROOT / "docs/commands.md").read_text("utf-8")
