"""Giving each picture its label."""

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.files import identity
from nnrecall.io.inputs import STDIN, Inputs, Source
from nnrecall.settings import LABEL_SOURCES, check_choice


class Origin(NamedTuple):
    """As much of a source as labelling needs."""

    name: str
    argument: int
    root: str
    is_file: bool

    @classmethod
    def of(cls, source: Source) -> "Origin":
        return cls(source.name, source.argument, source.root, source.content is None)


class Labels:
    """Labels from one of: a text for all, one for each input, a table, or the files' paths."""

    def __init__(
        self, given: Any = None, table: str | None = None, source: str | None = None
    ) -> None:
        if sum(each is not None for each in (given, table, source)) > 1:
            raise NnrecallError("give only one of --label, --labels and --label-from")
        self.source = source and check_choice("label-from", source, LABEL_SOURCES)
        self.given = given if given is None or isinstance(given, str) else list(map(str, given))
        self.table = table
        self.rows: dict[str, str] = {}
        if table is not None:
            from nnrecall.io.tables import read_labels

            self.rows = read_labels(table)

    def complete(self, inputs: Inputs) -> Inputs:
        """Return the inputs, which are the table's pictures if no others were named."""
        if isinstance(self.given, list) and len(self.given) != len(inputs.items):
            raise NnrecallError(
                f"there are {len(inputs.items)} images but {len(self.given)} labels"
            )
        if self.given is not None and "" in (
            self.given if isinstance(self.given, list) else [self.given]
        ):
            raise NnrecallError("a label cannot be empty")
        return (
            Inputs(list(self.rows))
            if self.rows and not (inputs.items or inputs.files_from)
            else inputs
        )

    def of(
        self, origins: Sequence[Origin], usual: str | None = None, known: Collection[str] = ()
    ) -> list[str]:
        """Return the labels. Paths are read in the `usual` way, or so as to hit `known` classes."""
        if isinstance(self.given, str):
            return [self.given] * len(origins)
        if self.given is not None:
            return [self.given[each.argument] for each in origins]
        if self.table is not None:
            return self._from_table(origins)
        if self.source is None and known:
            self.source = max(
                ("name", "folder") if usual != "folder" else ("folder", "name"),
                key=lambda source: sum(label in known for label in _from_paths(origins, source)),
            )
        if (self.source or usual or "auto") == "auto":
            self.source = _natural_source(origins)
        self.source = self.source or usual
        return _from_paths(origins, self.source or "name")

    def _from_table(self, origins: Sequence[Origin]) -> list[str]:
        by_file = {identity(path): label for path, label in self.rows.items()}
        labels = []
        for origin in origins:
            if (label := self.rows.get(origin.name) or by_file.get(identity(origin.name))) is None:
                raise FileError(origin.name, f"has no label in {self.table}")
            labels.append(label)
        return labels


def _natural_source(origins: Sequence[Origin]) -> str:
    folders = {os.path.abspath(each) for each in {os.path.dirname(o.name) for o in origins}}
    first_seen_in: dict[str, str] = {}
    for origin in origins:
        folder, stem = os.path.dirname(origin.name), _stem(origin.name)
        if origin.root and os.path.normpath(origin.root) == os.path.normpath(folder):
            other = first_seen_in.setdefault(stem, folder)
            if other != folder and identity(other) != identity(folder):
                raise NnrecallError(
                    f"{other} and {folder} both hold a picture named {stem}: say whether the "
                    "labels are the folders or the names, with --label-from folder or name"
                )
    return "folder" if len(folders) > 1 else "name"


def _from_paths(origins: Sequence[Origin], source: str) -> list[str]:
    if source == "none":
        return [""] * len(origins)
    if any(origin.name == STDIN for origin in origins):
        raise NnrecallError("a picture on standard input has no name: give it a --label")
    if source == "name":
        return [_stem(each.name) if each.is_file else str(each.argument) for each in origins]
    folders = [os.path.dirname(origin.name) for origin in origins]
    names = {folder: os.path.basename(os.path.abspath(folder)) or os.sep for folder in set(folders)}
    return [names[folder] for folder in folders]


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
