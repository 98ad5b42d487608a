"""Giving each picture its label."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.files import identity
from nnrecall.io.inputs import STDIN, Inputs, Source
from nnrecall.running.class_folders import label_of_folder
from nnrecall.settings import LABEL_SOURCES, check_choice
lazy from nnrecall.io.lists import read_labels

_SPACES = 0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F
_UNSEEN = (
    0xAD,
    0x61C,
    0x200B,
    0x200E,
    0x200F,
    *range(0x202A, 0x202F),
    *range(0x2060, 0x2070),
    0xFEFF,
)
_PLAIN = dict.fromkeys(_SPACES, " ") | dict.fromkeys(_UNSEEN, "")


def normal_label(text: str) -> str:
    """Return the one spelling of text that can be typed in several ways that look the same.

    That is NFC, with plain spaces, and without the marks that only steer breaks and direction.

    >>> normal_label("e\\u0301\\u00a0b\\u200b") == "\\u00e9 b"
    True
    """
    return text if text.isascii() else normalize("NFC", text.translate(_PLAIN) or text)


class Origin(NamedTuple):
    """As much of a source as labelling needs."""

    name: str
    argument: int
    root: str
    is_file: bool
    typed: Any = None
    """The notation of a typed grid."""

    @classmethod
    def of(cls, source: Source) -> Origin:
        return cls(source.name, source.argument, source.root, source.content is None)


class Labels:
    """Labels from one of: a text for all, one for each input, a table, or the files' paths."""

    def __init__(
        self,
        label: str | None = None,
        table: str | None = None,
        source: str | None = None,
        each: Iterable[Any] | None = None,
    ) -> None:
        if sum(way is not None for way in (label, table, source, each)) > 1:
            raise NnrecallError("give only one of --label, --labels and --label-from")
        self.label, self.table = label and normal_label(label), table
        self.source = source and check_choice("label-from", source, LABEL_SOURCES)
        self.each = (
            None if each is None else ["" if v is None else normal_label(str(v)) for v in each]
        )
        if label == "" or "" in (self.each or ()):
            raise NnrecallError("a label cannot be empty")
        self._rows: dict[str, str] = {}
        if table is not None:
            self._rows = {path: normal_label(text) for path, text in read_labels(table).items()}

    @classmethod
    def for_inputs(cls, inputs: Inputs, labels: Any, source: str | None = None) -> Labels:
        """Take the labels of a Python call: one an input, and a lone input's need be no list."""
        if labels is None:
            return cls(source=source)
        alone = len(inputs.items) == 1 and (isinstance(labels, str) or not np.iterable(labels))
        each = [labels] if alone else list(labels)
        if len(each) != len(inputs.items):
            raise NnrecallError(f"there are {len(inputs.items)} images but {len(each)} labels")
        return cls(source=source, each=each)

    def complete(self, inputs: Inputs) -> Inputs:
        """Return the inputs, which are the table's pictures if no others were named."""
        named = inputs.items or inputs.files_from
        return Inputs(list(self._rows)) if self._rows and not named else inputs

    def of(
        self, origins: Sequence[Origin], usual: str | None = None, known: Collection[str] = ()
    ) -> list[str]:
        """Return the labels. Paths are read in the `usual` way, or so as to hit `known` classes."""
        if self.label is not None:
            return [self.label] * len(origins)
        if self.each is not None:
            return [self.each[origin.argument] for origin in origins]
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
        by_file = {identity(path): label for path, label in self._rows.items()}
        labels = []
        for origin in origins:
            if (label := self._rows.get(origin.name) or by_file.get(identity(origin.name))) is None:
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
    names = {folder: _folder_label(folder) for folder in set(folders)}
    return [names[folder] for folder in folders]


def _folder_label(folder: str) -> str:
    return normal_label(label_of_folder(os.path.basename(os.path.abspath(folder)) or os.sep))


def _stem(path: str) -> str:
    return normal_label(os.path.splitext(os.path.basename(path))[0])
