"""No option is silently dropped."""

import click
import pytest

from nnrecall.cli import COMMANDS
from nnrecall.cli import cli as group


@pytest.mark.parametrize("name", COMMANDS)
def test_two_values_for_one_option_are_a_usage_error(cli, name):
    command = group.get_command(None, name)
    for option in command.get_params(click.Context(command)):
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            run = cli(name, option.opts[0], "1", f"{option.opts[-1]}=2")
            assert run.code == 2 and "takes one value, but was given '1' and '2'" in run.err


def test_one_value_may_be_repeated_or_replace_the_environments(cli, digits, monkeypatch):
    monkeypatch.setenv("NNRECALL_MODEL", "other.nnr")
    run = cli("classify", digits, "-m", "model.nnr", "--model=model.nnr", "-qq")
    assert (run.code, run.out, run.err) == (0, "", "")


def test_null_needs_a_list(cli, digits):
    run = cli("classify", digits, "-0")
    assert run.code == 2 and "-0 needs --files-from" in run.err
