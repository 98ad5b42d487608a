"""No two modules or classes share a name by accident."""

import ast
from collections import Counter

from conftest import ROOT

MODULES = [each for each in (ROOT / "nnrecall").rglob("*.py") if each.stem != "__init__"]


def repeated(names):
    return {name for name, count in Counter(names).items() if count > 1}


def test_each_class_has_a_name_of_its_own():
    statements = (each for path in MODULES for each in ast.parse(path.read_bytes()).body)
    assert not repeated(x.name.lstrip("_") for x in statements if isinstance(x, ast.ClassDef))


def test_modules_share_a_name_only_where_they_have_one_role():
    below_the_commands = (each.stem for each in MODULES if each.parent.name != "cli")
    assert repeated(below_the_commands) == {"net"}
