"""Where a job's pictures go, such that nothing is lost."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from typing import IO, Any, NamedTuple, cast
from unicodedata import normalize

from nnrecall.compiled import progress
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.files import identity, write_file
from nnrecall.io.formats import BY_EXTENSION, PDF
from nnrecall.io.inputs import STDIN, Inputs
from nnrecall.io.pictures import WRITTEN, check_extension, encode, lossless_extension
from nnrecall.running.batches import CHUNK_SOURCES, Failure, Item, Work, failure, process
from nnrecall.running.class_folders import class_folder, safe_name
from nnrecall.running.records import Result
from nnrecall.running.regions import Regions
lazy from nnrecall.io.books import Book, PdfBook, TiffBook

ONE_FILE = "one file cannot hold several pictures: name a folder or a .pdf"


class Parcel(NamedTuple):
    """Bytes on their way to a file, or to standard output."""

    stem: str
    ending: str
    data: bytes | IO[bytes]
    recorded: bool = True
    """Its path is the record's `output`."""
    renamable: bool = True
    sorted_as: tuple[str, str] | None = None
    """A folder and a label: the stem then lies in that label's folder there."""
    book: str | None = None
    """If `data` is only a page: a name that all pages of its file share."""


type Packer[R] = Callable[[Item, R], Parcel | None]
type Packed[R] = tuple[R, list[Parcel]] | Failure


class Outputs:
    """Writes files for one job. No input is replaced, and no two pictures share a path."""

    def __init__(
        self,
        inputs: Inputs,
        *,
        regions: Regions | None = None,
        force: bool = False,
        also_read: Sequence[str | None] = (),
        stdout: Callable[[Any], object] | None = None,
        previews: bool = False,
    ) -> None:
        self.inputs, self._force, self._stdout = inputs, force, stdout
        self.regions, self._previews = regions or Regions(), previews
        self._also_read = [path for path in also_read if path]
        self._taken: dict[int, int] = {}
        self._binds_all = self._binds_pdfs = False
        """Whether all pages go into one file, or those of each PDF into a file of its own."""
        self._class_folder = cache(class_folder)
        self._real_folder = cache(lambda folder: os.path.join(os.path.realpath(folder), ""))

    def pictures_to(self, target: str | None, tag: str) -> Packer[Result]:
        """Return what packs each result's image for a file, a folder, `-`, or beside its input."""
        self.inputs.watches_outputs = True
        self.inputs.output_tags += (f".{tag}",)
        several = self.inputs.several or self.regions.several
        to_folder = target not in (None, STDIN) and self._names_folder(target or "", several)
        self._binds_pdfs = target is None
        if target and to_folder:
            self.inputs.passed_over.append(target)
        elif target and target != STDIN:
            kind = WRITTEN[check_extension(target)]
            self._binds_all = kind == PDF or (kind == "TIFF" and not several)
            if not self._binds_all and (self.regions.several or (self.inputs.count() or 0) > 1):
                raise FileError(target, ONE_FILE)

        def pack(item: Item, result: Result) -> Parcel | None:
            if result.image is None:
                return None
            image, extension = result.image, lossless_extension(item.picture)
            dpi = item.picture.dpi if image.size[::-1] == item.picture.shape else None
            if target == STDIN or (target is None and item.source.name == STDIN):
                streamed = several or item.picture.part is not None
                joinable = ".png" if tag == "restored" and image.mode != "1" else ".pbm"
                return Parcel(STDIN, "", encode(image, joinable if streamed else extension, dpi))
            if target and not to_folder:
                stem, extension = os.path.splitext(target)
                book = target if self._binds_all else None
                page = encode(image, extension, dpi)
                return Parcel(stem, extension, page, renamable=False, book=book)
            if target:
                stem = os.path.join(target, relative_stem(item))
                return Parcel(stem, extension, encode(image, extension, dpi))
            if item.picture.format == PDF:
                stem = os.path.splitext(item.source.name)[0]
                return Parcel(
                    stem, f".{tag}.pdf", encode(image, ".pdf", dpi), book=item.source.name
                )
            stem = os.path.join(os.path.dirname(item.source.name), own_stem(item))
            return Parcel(stem, f".{tag}{extension}", encode(image, extension, dpi))

        return pack

    def run[R: Result](
        self,
        work: Work[R],
        kind: type[R],
        packers: Sequence[Packer[R]] = (),
        jobs: int | None = 1,
        chunk: int = CHUNK_SOURCES,
    ) -> Iterator[list[R]]:
        """Yield batches of records, once the files that `packers` make of them are written."""

        def work_and_pack(items: list[Item]) -> list[Packed[R]]:
            pairs = list(zip(items, work(items), strict=True))
            for item, result in pairs if self._previews else ():
                if not isinstance(result, Failure):
                    result.keep_preview(item.picture)
            return [
                result if isinstance(result, Failure) else _packed(item, result, packers)
                for item, result in pairs
            ]

        for wish in ("any_size", "in_colour", "takes_cues"):
            vars(work_and_pack)[wish] = getattr(work, wish, False)
        batches = process(
            self.inputs, work_and_pack, jobs, getattr(work, "chunk", chunk), self.regions
        )
        for book, run in groupby(self._by_book(batches), lambda each: each[0]):
            if book is None:
                yield from ([self._deliver(answer, kind) for answer in batch] for _, batch in run)
            else:
                yield self._deliver_bound(chain.from_iterable(batch for _, batch in run), kind)

    def write(
        self, path: str, data: bytes | IO[bytes], cure: str = "use --force to replace it"
    ) -> None:
        """Write one file, unless that would replace an input."""
        replaces_input = os.path.isfile(path) and (
            identity(path) in map(identity, self._also_read) or self.inputs.holds(path)
        )
        if not write_file(path, data, replace=self._force and not replaces_input):
            if replaces_input:
                raise FileError(path, "is an input, and inputs are never replaced")
            raise FileError(path, f"exists with other content: {cure}")

    def _deliver[R: Result](self, answer: Packed[R], kind: type[R]) -> R:
        if isinstance(answer, Failure):
            return kind(input=answer.input, status="error", error=answer.message)
        result, parcels = answer
        for parcel in parcels:
            if parcel.stem == STDIN and not (parcel.ending or parcel.sorted_as) and self._stdout:
                self._stdout(parcel.data)
                result.output = STDIN
                continue
            try:
                self.write(path := self._claim(parcel), parcel.data)
            except NnrecallError as error:
                return kind(input=result.input, status="error", error=str(error))
            if parcel.recorded:
                result.output = path
        return result

    def _by_book[R](
        self, batches: Iterable[list[Packed[R]]]
    ) -> Iterator[tuple[str | None, list[Packed[R]]]]:
        """Yield runs of answers, each with a name for the book that they go into, if any."""

        def book_of(answer: Packed[R]) -> str | None:
            if self._binds_all:
                return "all"
            if isinstance(answer, Failure):
                return answer.pdf if self._binds_pdfs else None
            return answer[1][0].book if answer[1] else None

        for batch in batches:
            yield from ((book, list(run)) for book, run in groupby(batch, book_of))

    def _deliver_bound[R: Result](self, answers: Iterable[Packed[R]], kind: type[R]) -> list[R]:
        """Write all pages or none, since a page that is left out would go unnoticed."""
        book: Book | None = None
        results, failures = [], []
        for answer in answers:
            if isinstance(answer, Failure):
                failures.append(self._deliver(answer, kind))
                continue
            result, (page, *others) = answer
            book = book or (PdfBook() if page.ending.lower().endswith(".pdf") else TiffBook())
            book.add(cast(bytes, page.data))
            results.append(self._deliver((result, others), kind))
            progress.report(len(results), 1)
        if book is None:
            return failures
        with book.finished() as file:
            if failures:
                return failures
            if (first := self._deliver((results[0], [page._replace(data=file)]), kind)).error:
                return [first]
        for result in results:
            result.output = first.output
        return results

    def _claim(self, parcel: Parcel) -> str:
        """Return a path that no other picture has, even on a disk that ignores case."""
        stem = parcel.stem
        if parcel.sorted_as:
            try:
                stem = os.path.join(self._class_folder(*parcel.sorted_as), stem)
            except (OSError, ValueError) as error:
                raise FileError(parcel.sorted_as[0], error) from None
        path = stem + parcel.ending
        key = free = self._path_key(path)
        while free in self._taken:
            if not parcel.renamable:
                raise FileError(path, ONE_FILE)
            self._taken[key] += 1
            path = f"{stem}-{self._taken[key]}{parcel.ending}"
            free = self._path_key(path)
        self._taken[free] = 1
        return path

    def _path_key(self, path: str) -> int:
        folder, name = os.path.split(path)
        real = os.path.realpath(path) if os.path.islink(path) else self._real_folder(folder) + name
        return hash(normalize("NFC", real).casefold())

    @staticmethod
    def _names_folder(target: str, several: bool) -> bool:
        extension = os.path.splitext(target)[1].lower()
        if os.path.exists(target):
            return os.path.isdir(target)
        return not extension or (several and extension not in (*BY_EXTENSION, *WRITTEN))


def own_stem(item: Item) -> str:
    name = "stdin" if item.source.name == STDIN else os.path.basename(item.source.name)
    part = item.picture.part
    stem = os.path.splitext(name)[0] + ("" if part is None else f"-{part}")
    return "-".join([stem, *map(safe_name, item.picture.region)])


def relative_stem(item: Item) -> str:
    """Return the stem, behind the folders between the walked one and the file."""
    below = os.path.dirname(item.source.name[len(item.source.root) :].lstrip("/" + os.sep))
    return os.path.join(below if item.source.root else "", own_stem(item))


def _packed[R: Result](item: Item, result: R, packers: Sequence[Packer[R]]) -> Packed[R]:
    try:
        parcels = [parcel for pack in packers if (parcel := pack(item, result))]
    except NnrecallError as error:
        return failure(result.input, error)
    if packers:
        result.image = None
    return result, parcels
