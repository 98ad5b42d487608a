"""Writing files so that nothing is lost."""

import os
import stat
import zlib
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from typing import IO

lazy from filelock import FileLock

from nnrecall.errors import FileError, NnrecallError


def write_file(path: str, data: bytes | IO[bytes], *, replace: bool) -> bool:
    """Write all of `data` or nothing. Return False if other content is in the way, and stays."""
    data = BytesIO(data) if isinstance(data, bytes) else data
    try:
        if not os.path.lexists(path):  # as is usual, so nothing more need be asked
            return _write_atomically(path, data, replace)
        if _is_device(path):
            with open(path, "wb") as device:  # a device or a pipe is written to, not replaced
                device.writelines(_blocks(data))
        elif not _holds(path, data):
            return _write_atomically(os.path.realpath(path), data, replace)
    except (OSError, ValueError) as error:
        raise FileError(path, error) from None
    return True


def _holds(path: str, data: IO[bytes]) -> bool:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return all(file.read(len(block)) == block for block in _blocks(data)) and not file.read(1)
    return False


def _blocks(data: IO[bytes]) -> Iterator[bytes]:
    data.seek(0)
    while block := data.read(1 << 20):
        yield block


def _write_atomically(path: str, data: IO[bytes], replace: bool) -> bool:
    folder = os.path.dirname(path) or os.curdir
    if not os.path.exists(folder):
        os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".nnrecall-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.writelines(_blocks(data))
            if os.path.exists(path):
                if not replace:
                    return False
                _inherit_mode(draft, path)
                file.flush()
                os.fsync(file.fileno())  # the old content goes only once the new is on the disk
        os.replace(draft, path)
    finally:
        _discard(draft)
    return True


def _inherit_mode(draft: str, path: str) -> None:
    """Renaming ignores the mode of what it replaces, so honour that here, even for root."""
    if not os.stat(path).st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise NnrecallError("is read-only: make it writable to replace it")
    with suppress(OSError):  # some disks have no modes
        os.chmod(draft, os.stat(path).st_mode)


def _is_device(path: str) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other nnrecall processes from changing this file, waiting for them if need be."""
    with ExitStack() as held:
        if not _is_device(path):
            # The file itself is replaced, so it cannot bear the lock. Its name may leave no room.
            folder, name = os.path.split(os.path.realpath(path))
            lock = os.path.join(
                folder, f".nnrecall-{zlib.crc32(os.fsencode(name.lower())):08x}.lock"
            )
            try:
                held.enter_context(FileLock(lock))
            except OSError as error:
                raise FileError(path, error) from None
            held.callback(_discard, lock)  # while it is held: filelock's waiters then start anew
        yield


def _discard(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


def identity(path: str | int) -> Hashable:
    """Return what all names of one file share, or None if there is no such file."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    if status.st_ino or isinstance(path, int):
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))  # some network disks number every file 0
