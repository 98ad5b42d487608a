"""Writing to the standard streams, such that a user's text stays text."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, TextIO

import click
lazy from rich import console, progress

from nnrecall.errors import FileError, NnrecallError
lazy from nnrecall.compiled.progress import listeners

PROGRESS_AFTER_SECONDS = 0.5

# Controls, line separators, direction overrides, and raw bytes that a terminal takes for controls.
_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\udc80-\udc9f"
_SHORT_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": r"\\", "|": r"\|"}
_bars: list[Any] = []


def escaped(text: str, also: str = "") -> str:
    """Return text that fits on one line and cannot drive a terminal.

    >>> print(escaped("a\\tb|\\x1b", also="|"))
    a\\tb\\|\\x1b
    """
    if text.isprintable() and not any(map(text.__contains__, also)):
        return text
    return re.sub(f"[{_UNPRINTABLE}{re.escape(also)}]", _escape, text)


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0]) - (0xDC00 if found[0] >= "\udc80" else 0)
    return _SHORT_ESCAPES.get(found[0]) or (f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}")


def as_bytes(text: str) -> bytes:
    """A name that is not UTF-8 goes out as the bytes that it came in as."""
    return text.encode("utf-8", "surrogateescape")


def write(data: str | bytes, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    data = as_bytes(data) if isinstance(data, str) else data
    try:
        with _bars_hidden(stream):
            stream.buffer.write(data)
            stream.buffer.flush()
    except OSError as error:
        raise lost_output(stream, error) from None


def lost_output(stream: TextIO, error: OSError) -> FileError:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or the exit would fail again
    return FileError("standard output", error)


def write_picture(data: bytes) -> None:
    if sys.stdout.isatty():
        raise NnrecallError("a picture is not written to a terminal: pipe it on, or give -o FILE")
    write(data)


def say(lines: Iterable[str]) -> None:
    """Write remarks to standard error."""
    for line in lines:
        if sys.stderr is not None:  # it is None if it was closed
            write(escaped(line) + "\n", sys.stderr)


def complain(message: str) -> None:
    say([f"nnrecall: {message}"])


def styled(text: str, stream: TextIO, **style: Any) -> str:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    return click.style(text, **style) if coloured else text


def with_progress[T](
    batches: Iterable[list[T]], total: Callable[[], int | None], quiet: bool
) -> Iterator[list[T]]:
    """Pass batches through, counting them."""
    with showing_progress(total, quiet) as advance:
        for batch in batches:
            advance(len(batch))
            yield batch


@contextmanager
def showing_progress(
    total: Callable[[], int | None], quiet: bool
) -> Iterator[Callable[[int], None]]:
    """Show a bar on a terminal's standard error, once the work proves long."""
    start, done, process, lock = time.monotonic(), 0, os.getpid(), Lock()

    def show(part: float = 0) -> None:
        if quiet or os.getpid() != process:  # a worker has inherited this
            return
        with lock:
            if _bars:
                _bars[0].update(_bars[0].task_ids[0], completed=done + part, refresh=True)
            elif time.monotonic() - start > PROGRESS_AFTER_SECONDS and sys.stderr.isatty():
                _bars.append(_progress_bar(done + part, total()))

    def advance(count: int) -> None:
        nonlocal done
        done += count
        show()

    listeners.append(show)
    try:
        yield advance
    finally:
        listeners.remove(show)
        while _bars:
            _bars.pop().stop()


def _progress_bar(done: float, total: int | None) -> Any:
    if total is not None and done >= total:  # a file has proved to hold several pictures
        total = None
    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn() if total == 1 else progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", completed=int(done), total=total)
    bar.start()
    bar.console.show_cursor()  # a closed pipe would leave it hidden
    return bar


@contextmanager
def _bars_hidden(stream: TextIO) -> Iterator[None]:
    hidden = _bars if stream.isatty() else []
    for bar in hidden:
        bar.stop()
    yield
    for bar in hidden:
        bar.start()
        bar.console.show_cursor()
