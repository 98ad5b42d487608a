"""The folder that holds a class, and the class that a folder stands for."""

import os
import re
import zlib
from collections.abc import Iterator
from unicodedata import normalize
lazy from ntpath import isreserved
lazy from urllib.parse import unquote

# What some disk forbids, what would hide a folder, and the start of our own folders' names.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|%]|^[._ ]|[. ]$')
_LONGEST_NAME = 200  # bytes


def class_folder(parent: str, label: str) -> str:
    """Make the label's folder. On a disk that ignores case, `A` beside `a` is spelled `%41`."""
    for name in _spellings(label):
        os.makedirs(path := os.path.join(parent, name), exist_ok=True)
        if normalize("NFC", name) in {normalize("NFC", each) for each in os.listdir(parent)}:
            break
    return path


def safe_name(text: str) -> str:
    """Return the text as a part of a file's name that is safe on every disk."""
    return next(_spellings(text))


def label_of_folder(name: str) -> str:
    """Undo `class_folder`. Any name that it would not have given stands for itself.

    >>> [label_of_folder(name) for name in ("a%2Fb", "%41", "50%", "my%20cats")]
    ['a/b', 'A', '50%', 'my%20cats']
    """
    if "%" not in name:
        return name
    return label if name in _spellings(label := unquote(name)) else name


def _spellings(label: str) -> Iterator[str]:
    """Yield names that are safe on every disk, with more and more of the start percent-encoded.

    >>> [next(_spellings(label)) for label in ("cat", "..", "a/b", "50%")]
    ['cat', '%2E%2E', 'a%2Fb', '50%25']
    """
    for count in range(len(label) + 1):
        start = "".join(f"%{byte:02X}" for byte in label[:count].encode(errors="surrogateescape"))
        name = start + _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label[count:])
        if not isreserved(name):
            yield _shortened(name)


def _shortened(name: str) -> str:
    encoded = os.fsencode(name)
    if len(encoded) <= _LONGEST_NAME:
        return name
    return f"{encoded[:_LONGEST_NAME].decode(errors='ignore')}%-{zlib.crc32(encoded):08x}"
