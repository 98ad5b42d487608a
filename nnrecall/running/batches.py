"""Working through many inputs: in batches, on several cores, in input order."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from math import prod
from typing import Any, NamedTuple

import numpy as np
lazy from threadpoolctl import threadpool_limits

from nnrecall.arrays import Array, Grey, Mask, grouped, in_groups
from nnrecall.compiled import Threads
from nnrecall.errors import FileError, NnrecallError
from nnrecall.image.colour import on_paper
from nnrecall.image.levels import as_levels
from nnrecall.image.threshold import two_level
from nnrecall.io.inputs import Inputs, Source
from nnrecall.io.pictures import Picture
from nnrecall.io.pixels import Pixels
from nnrecall.running.regions import Regions
lazy from nnrecall.running.workers import Pool

CHUNK_SOURCES = 768
FIRST_CHUNKS = 3  # fewer do not repay starting workers; these are small, to show results early
FIRST_CHUNK_SOURCES = 256
CHUNK_BYTES = 1 << 20
BATCH_PIXELS = 1 << 20
ONLY_IN_CUES = "the grid mixes -1 and 0: there a 0 is unknown, which only restore and classify take"


class Item(NamedTuple):
    """One decoded picture, and where it came from."""

    source: Source
    picture: Picture


class Failure(NamedTuple):
    """An input that could not be dealt with. The others go on."""

    input: str
    message: str
    pdf: str | None = None
    """The file that now lacks a page."""


type Work[T] = Callable[[list[Item]], Sequence[T | Failure]]
"""Answers each picture of a batch, and an error fails them all.

They have one size, unless the work has a true attribute `any_size`. If it has a true
`in_colour`, they keep their `colours`. Only with `takes_cues` may they have unknown units.
"""
type Watch = Callable[[Iterator[list[Any]]], Iterable[list[Any]]]
"""Passes batches through, to show progress."""


def process[T](
    inputs: Inputs,
    work: Work[T],
    jobs: int | None = 1,
    chunk: int = CHUNK_SOURCES,
    regions: Regions | None = None,
) -> Iterator[list[T | Failure]]:
    """Yield the answers to all pictures as they become ready. `jobs=None` uses every core."""
    if jobs is not None and jobs < 1:
        raise NnrecallError(f"jobs must be 1 or more, not {jobs}")
    jobs, pool = jobs or Threads.limit, None
    try:
        for arrival in inputs.arrivals():
            chunks = _chunks(arrival, chunk)
            first = list(islice(chunks, FIRST_CHUNKS))
            if jobs == 1 or len(first) < FIRST_CHUNKS:
                for sources in chain(first, chunks):
                    yield from _answers(sources, work, regions)
                continue
            pool = pool or Pool(
                lambda sources: list(_answers(sources, work, regions)), jobs, lambda: use_cores(1)
            )
            yield from chain.from_iterable(pool.in_order(chain(first, chunks)))
    finally:
        if pool is not None:
            pool.close()


def use_cores(count: int) -> None:
    """Limit this process's compiled kernels and matrix products to so many threads."""
    Threads.limit = count
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        threadpool_limits(count)


def all_or_nothing[T](batches: Iterable[list[T | Failure]]) -> list[T]:
    """Return every answer, or raise the first failure."""
    answers = []
    for answer in chain.from_iterable(batches):
        if isinstance(answer, Failure):
            raise NnrecallError(answer.message)
        answers.append(answer)
    return answers


def read_mask(mask: Any) -> Mask | None:
    """Return True for the pixels that are known: the light ones."""
    if mask is None:
        return None
    source = next(source for arrival in Inputs(mask).arrivals() for source in arrival)
    known: Mask = two_level(next(source.pictures()).grey[None])[0]
    if not known.any():
        raise NnrecallError("the mask is all dark, so no pixel is known")
    return known


def by_depth[T](items: list[Item], work: Callable[[list[Item]], Iterable[T]]) -> list[T]:
    """Give `work` pictures whose greys have one type, which in colour shows only on first use."""
    depths = [item.picture.grey.dtype for item in items]
    return in_groups(depths, lambda rows: work([items[row] for row in rows]))


def by_mask[T](
    items: list[Item], known: Mask | None, work: Callable[[list[Item], Mask | None], Iterable[T]]
) -> list[T]:
    """Give `work` pictures that have one mask, since a typed cue may bring its own."""

    def masked(rows: Array) -> Iterable[T]:
        own = items[rows[0]].picture.known
        both = own if known is None else known if own is None else own & known
        return work([items[row] for row in rows], both)

    own = (item.picture.known for item in items)
    return in_groups((each if each is None else each.tobytes() for each in own), masked)


def greys_of(items: list[Item]) -> Grey:
    return (
        items[0].picture.grey[None]
        if len(items) == 1
        else np.array([i.picture.grey for i in items])
    )


def shown(pixels: Pixels) -> Array:
    """Return a picture as 8-bit RGB or grey."""
    return as_levels(pixels.grey[None])[0] if pixels.colours is None else on_paper(pixels.colours)


def _chunks(sources: Iterable[Source], most: int) -> Iterator[list[Source]]:
    chunk: list[Source] = []
    size = 0
    limits = chain([min(most, FIRST_CHUNK_SOURCES)] * FIRST_CHUNKS, repeat(most))
    limit = next(limits)
    for source in sources:
        weight = source.size()
        if chunk and (len(chunk) == limit or size + weight > CHUNK_BYTES):
            yield chunk
            chunk, size, limit = [], 0, next(limits)
        chunk.append(source)
        size += weight
    if chunk:
        yield chunk


def _answers[T](
    sources: list[Source], work: Work[T], regions: Regions | None
) -> Iterator[list[T | Failure]]:
    batch: list[Item | Failure] = []
    pixels = 0
    whole = None
    for item in _items(sources, regions, getattr(work, "in_colour", False)):
        if (
            isinstance(item, Item)
            and item.picture.known is not None
            and not getattr(work, "takes_cues", False)
        ):
            item = failure(item.picture.name, NnrecallError(ONLY_IN_CUES))
        batch.append(item)
        if isinstance(item, Item):
            pixels += prod(item.picture.shape)
            if item.picture.whole and item.picture.whole is not whole:
                whole = item.picture.whole
                pixels += prod(whole.shape)  # its regions keep all of it in memory
        if pixels >= BATCH_PIXELS or len(batch) >= CHUNK_SOURCES:
            yield _by_size(batch, work)
            batch, pixels = [], 0
    if batch:
        yield _by_size(batch, work)


def _items(
    sources: list[Source], regions: Regions | None, in_colour: bool
) -> Iterator[Item | Failure]:
    keeps_colour = in_colour or bool(regions and regions.copied)
    for source in sources:
        try:
            for picture in source.pictures(keeps_colour):
                for part in regions.of(picture, in_colour) if regions else (picture,):
                    if isinstance(part, Picture):
                        yield Item(source, part)
                    else:
                        yield failure(*part)
        except FileError as error:
            name = source.full_name
            yield Failure(name, str(error).replace(source.name, name, 1), source.pdf)


def _by_size[T](batch: list[Item | Failure], work: Work[T]) -> list[T | Failure]:
    answers: list[Any] = list(batch)
    any_size = getattr(work, "any_size", False)
    kinds = (isinstance(each, Item) and (any_size or each.picture.pixels.kind) for each in batch)
    for places in grouped(kinds):
        items = [item for place in places if isinstance(item := batch[place], Item)]
        try:
            results = work(items) if items else ()
        except NnrecallError as error:
            results = [failure(item.picture.name, error) for item in items]
        for place, item, result in zip(places, items, results, strict=False):
            answers[place] = result
            if isinstance(result, Failure):
                answers[place] = result._replace(pdf=item.source.pdf)
    return answers


def failure(name: str, error: NnrecallError) -> Failure:
    return Failure(name, str(error if isinstance(error, FileError) else FileError(name, error)))
