"""Finding the inputs: files, folders, lists of names, standard input, and pictures in memory."""

import os
import re
import stat
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any, NamedTuple

from nnrecall.errors import FileError, NnrecallError
from nnrecall.io import formats
from nnrecall.io.files import identity
from nnrecall.io.in_memory import area, as_items, picture_of
from nnrecall.io.pictures import Page, Picture, decode, format_of, page_of, read_file
lazy from nnrecall.io import pdf
lazy from nnrecall.io.streams import frames

STDIN = "-"
TRANSCRIPT = ".gt.txt"
UNKNOWN_SIZE = 1 << 40
DOUBT_FOLDERS = ("_unsure", "_tie", "_unknown")
_OF_PICTURES = frozenset({*formats.BY_EXTENSION, *formats.UNREAD_EXTENSIONS, ".pdf"})


class Source(NamedTuple):
    """Something that holds pictures and has not been decoded yet."""

    name: str
    content: Any = None
    """Bytes, or a picture in memory; an error met in finding it; or None for the file `name`."""
    argument: int = 0
    """Which of the caller's inputs it came from."""
    root: str = ""
    """The folder in whose walk it was found."""
    part: int | None = None
    """Its place in a stream."""
    page: Page | None = None
    """Each page of a PDF file is a source of its own, so that workers can share them."""

    @property
    def full_name(self) -> str:
        """Its name in an error, which tells the frames of a stream apart."""
        part = self.page.part if self.page else self.part or None
        return self.name if part is None else f"{self.name}[{part}]"

    @property
    def pdf(self) -> str | None:
        """The file of which it is a page."""
        return self.name if self.page else None

    def size(self) -> int:
        """Return a rough measure of the work that it holds."""
        if self.page:
            return UNKNOWN_SIZE
        if self.content is not None:
            return len(self.content) if isinstance(self.content, bytes) else area(self.content)
        with suppress(OSError, ValueError):
            status = os.stat(self.name)
            return status.st_size if stat.S_ISREG(status.st_mode) else UNKNOWN_SIZE
        return 0

    def pictures(self, in_colour: bool = False) -> Iterator[Picture]:
        if self.page:
            yield page_of(self.name, self.page, in_colour)
            return
        content = read_file(self.name) if self.content is None else self.content
        if isinstance(content, bytes):
            yield from decode(self.name, content, self.part, in_colour)
        elif isinstance(content, Exception):
            raise FileError(self.name, content)
        else:
            try:
                picture = picture_of(content, in_colour)
            except NnrecallError as error:
                raise FileError(self.name, error) from None
            yield picture._replace(source=self.name)


class Inputs:
    """The inputs of one job, which may be read while they are still arriving."""

    def __init__(self, items: Any = (), files_from: str | None = None, null: bool = False) -> None:
        if null and files_from is None:
            raise NnrecallError("-0 needs --files-from, whose paths it describes")
        self.items = as_items(items)
        self.paths = [item for item in self.items if isinstance(item, str)]
        self.files_from = files_from
        self.passed_over: list[str] = []
        """Output folders, which a walk does not enter."""
        self.output_tags: tuple[str, ...] = (".restored", ".gt")
        """Endings of the stems of our own outputs and of transcripts, which a walk passes over."""
        self._folder_names_passed_over: tuple[str, ...] = ()
        self.watches_outputs = False
        """Set by a job that writes files: only then need listed files be remembered."""
        self._lists = iter(() if files_from is None else _name_lists(files_from, null))
        self._read_ahead: deque[list[str]] = deque()
        self._listed_files: set[int] = set()

    @property
    def several(self) -> bool:
        """Whether there may be more than one source."""
        return len(self.items) > 1 or bool(self.files_from) or any(map(os.path.isdir, self.paths))

    def pass_over_non_examples(self) -> None:
        """For training: walk past damaged copies, and what `--sort-into` could not name."""
        self.output_tags += (".distorted",)
        self._folder_names_passed_over = DOUBT_FOLDERS

    def pass_over_transcripts(self) -> None:
        """A shell's `*` names them too."""
        self.items = [i for i in self.items if not (isinstance(i, str) and i.endswith(TRANSCRIPT))]

    def arrivals(self) -> Iterator[Iterable[Source]]:
        """Yield runs of sources. Only the step from one run to the next may have to wait."""
        start = 0
        for place in [i for i, item in enumerate(self.items) if _is_stdin(item)]:
            yield self._expand(self.items[start:place], start)
            # The name and format of an output depend on whether its picture came alone.
            yield from _standard_input(place, look_ahead=self.watches_outputs)
            start = place + 1
        yield self._expand(self.items[start:], start)
        while (
            names := self._read_ahead.popleft() if self._read_ahead else self._list()
        ) is not None:
            yield self._expand(names, None)

    def count(self) -> int | None:
        """Return the number of sources, if it can be known beforehand."""
        if self.files_from or STDIN in self.paths:
            return None
        return sum(1 for _ in self._expand(self.items, 0))

    def holds(self, path: str) -> bool:
        """Say whether this file is an input under any name. A list is read to its end for that."""
        while (names := self._list()) is not None:
            self._read_ahead.append(names)
        key = hash(identity(path))
        return key in self._named_files or key in self._listed_files

    @cached_property
    def _named_files(self) -> set[int]:
        names = [source.name for source in self._expand(self.paths, 0)]
        files = {
            hash(identity(name)) for name in [*names, self.files_from or STDIN] if name != STDIN
        }
        if STDIN in (*self.paths, self.files_from):
            files.add(hash(identity(0)))
        return files

    def _list(self) -> list[str] | None:
        names = next(self._lists, None)
        if self.watches_outputs:
            self._listed_files.update(
                hash(identity(each.name)) for each in self._expand(names or (), None)
            )
        return names

    def _expand(self, items: Iterable[Any], first: int | None) -> Iterator[Source]:
        for offset, item in enumerate(items):
            argument = -1 if first is None else first + offset
            if not isinstance(item, str):
                yield Source(f"<{argument}>", item if item is not None else (), argument)
            elif os.path.isdir(item):
                found = False
                for path, error in self._walk(item, ()):
                    found = True
                    yield from _by_page(Source(path, error, argument, item))
                if not found and first is not None:
                    yield Source(item, NnrecallError("the folder holds no pictures"), argument)
            else:
                yield from _by_page(Source(item, None, argument))

    def _walk(self, folder: str, above: tuple[Any, ...]) -> Iterator[tuple[str, OSError | None]]:
        here = identity(folder)
        if here in above or (above and here in map(identity, self.passed_over)):
            return
        try:
            with os.scandir(folder) as entries:
                names = sorted(filter(None, map(_marked_name, entries)))
        except OSError as error:
            yield folder, error
            return
        prefix = os.path.join(folder, "")
        for name in names:
            path, (stem, extension) = prefix + name.rstrip("\0"), os.path.splitext(name.lower())
            if name.startswith(".") or stem.endswith(self.output_tags):
                continue
            if name.endswith("\0"):
                if name[:-1] not in self._folder_names_passed_over:
                    yield from self._walk(path, (*above, here))
            elif extension in _OF_PICTURES or _looks_like_picture(path):
                yield path, None


def _by_page(source: Source) -> Iterable[Source]:
    if (
        source.content is None
        and source.name[-4:].lower() == ".pdf"
        and os.path.isfile(source.name)
    ):
        try:
            with open(source.name, "rb") as file:
                is_pdf = format_of(file.read(formats.HEAD)) == formats.PDF
            pages = pdf.page_count(source.name) if is_pdf else 0
        except (NnrecallError, OSError) as error:
            return [source._replace(content=error)]
        if pages:
            return (source._replace(page=Page(number, pages)) for number in range(pages))
    return [source]


def _marked_name(entry: os.DirEntry[str]) -> str | None:
    """Return a file's name, or a folder's with a NUL, which leaves the order that of the names.

    A pipe or a device gives None, since reading it could wait for ever.
    """
    try:
        if entry.is_file():
            return entry.name
        if entry.is_dir():
            return entry.name + "\0"
        entry.stat()
    except OSError:  # a broken link, which is reported if it is named like a picture
        return entry.name
    return None


def _looks_like_picture(path: str) -> bool:
    with suppress(OSError, NnrecallError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return bool(
                    formats.unread_format(head := file.read(formats.HEAD)) or format_of(head)
                )
    return False


def _standard_input(argument: int, look_ahead: bool) -> Iterator[list[Source]]:
    empty = True
    try:
        for arrived in frames(_blocks(STDIN), look_ahead=look_ahead):
            empty &= not arrived
            yield [Source(STDIN, data, argument, part=part) for data, part in arrived]
        if empty:
            raise NnrecallError("nothing came on standard input")
    except NnrecallError as error:
        yield [Source(STDIN, error, argument)]


def _name_lists(path: str, null: bool) -> Iterator[list[str]]:
    separator, pending = b"\0" if null else b"[\r\n]", b""
    for block in _blocks(path):
        *lines, pending = re.split(separator, pending + block)
        if b"\0" in block and not null:
            raise FileError(path, "holds NUL bytes: give -0 for such a list, or save it as UTF-8")
        if len(pending) > 1 << 16:
            raise FileError(path, "is not a list of file names")
        yield _names(lines, null)
    yield _names([pending], null)


def _names(lines: list[bytes], null: bool) -> list[str]:
    names = [os.fsdecode(line) for line in lines]
    if null:
        return [name for name in names if name]
    # Editors add byte order marks and spaces; "Copy as path" adds quotes.
    tidied = (name if os.path.exists(name) else name.strip('\ufeff\t "') for name in names)
    return [name for name in tidied if name]


def _blocks(path: str) -> Iterator[bytes]:
    """Yield whatever has arrived, without waiting for more."""
    try:
        file: Any
        with nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as file:
            while block := file.read1(1 << 20):
                yield block
    except OSError as error:
        raise FileError(path, error) from None


def _is_stdin(item: Any) -> bool:
    return isinstance(item, str) and item == STDIN
