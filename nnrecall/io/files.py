"""Writing files so that nothing is lost."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from nnrecall.errors import FileError


def write_file(path: str, data: bytes, *, replace: bool) -> bool:
    """Write all of `data` or nothing. Return False if other content is in the way, and stays."""
    try:
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            with open(path, "wb") as device:  # a device or a pipe is written to, not replaced
                device.write(data)
        elif not _holds(path, data):
            return _write_atomically(os.path.realpath(path), data, replace)
    except (OSError, ValueError) as error:
        raise FileError(path, error) from None
    return True


def _holds(path: str, data: bytes) -> bool:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return file.read(len(data) + 1) == data
    return False


def _write_atomically(path: str, data: bytes, replace: bool) -> bool:
    folder = os.path.dirname(path)
    if not os.path.exists(folder):
        os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".nnrecall-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            if os.path.exists(path):
                if not replace:
                    return False
                os.chmod(draft, os.stat(path).st_mode)
                file.flush()
                os.fsync(file.fileno())  # the old content goes only once the new is on the disk
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
    return True


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other nnrecall processes from changing this file, waiting for them if need be.

    The lock is on the folder, since the file itself is replaced and a lock file would stay.
    """
    with ExitStack() as held:
        try:
            os.makedirs(home := os.path.dirname(os.path.realpath(path)), exist_ok=True)
            if sys.platform == "win32":  # folders cannot be locked there
                from filelock import FileLock

                held.enter_context(FileLock(f"{path}.lock"))
            else:
                import fcntl

                folder = os.open(home, os.O_RDONLY)
                held.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        except OSError as error:
            raise FileError(path, error) from None
        yield


def identity(path: str | int) -> tuple[int, int] | None:
    """Return what all names of one file share, or None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
