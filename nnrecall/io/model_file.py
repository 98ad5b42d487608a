"""The model file: an uncompressed zip of JSON settings and NumPy arrays. See docs/model-file.md."""

import json
import os
import zipfile
from io import BytesIO
from typing import Any

import numpy as np

from nnrecall.arrays import Array
from nnrecall.errors import FileError, NnrecallError

FORMAT_VERSION = 3
MAX_MODEL_BYTES = 4_000_000_000
_SETTINGS = "model.json"


def encode_model(settings: dict[str, Any], arrays: dict[str, Array]) -> bytes:
    """Return the bytes of a model, which depend on nothing but its content."""
    header = {"format": "nnrecall", "version": FORMAT_VERSION, "arrays": sorted(arrays)}
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_member(_SETTINGS), json.dumps(header | settings, allow_nan=False))
        for name in sorted(arrays):
            with archive.open(_member(f"{name}.npy"), "w", force_zip64=True) as member:
                array = np.asarray(arrays[name], order="C")
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
    _check_length(buffer.tell())
    return buffer.getvalue()


def read_model(path: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the settings and the arrays. Every byte used has passed its checksum."""
    try:
        with open(path, "rb") as file:
            length = os.fstat(file.fileno()).st_size
            _check_length(length)
            return _read_archive(file, length)
    except FileNotFoundError:
        raise FileError(path, "there is no such model: make one with `nnrecall train`") from None
    except (OSError, NnrecallError) as error:
        raise FileError(path, error) from None


def _read_archive(file: Any, length: int) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        archive = zipfile.ZipFile(file)
        members = archive.infolist()
        if (
            any(each.compress_type for each in members)
            or sum(m.file_size for m in members) > length
        ):
            raise ValueError("its members are compressed or of impossible size")
        settings = json.loads(archive.read(_SETTINGS))
        if settings["format"] != "nnrecall":
            raise ValueError("it names another format")
        if type(settings["version"]) is not int or settings["version"] < 1:
            raise ValueError("it has no version")
        if settings["version"] > FORMAT_VERSION:
            raise NnrecallError(
                f"the model has format version {settings['version']}, newer than this "
                f"nnrecall's {FORMAT_VERSION}: upgrade nnrecall"
            )
        return settings, {name: _array(archive.read(f"{name}.npy")) for name in settings["arrays"]}
    except NnrecallError:
        raise
    except Exception as error:  # zipfile raises many kinds of error on damaged files
        raise NnrecallError(f"not an nnrecall model, or a damaged one ({error})") from None


def _array(data: bytes) -> Array:
    # `np.load` would allocate whatever shape the header declares.
    stream = BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf":
        raise ValueError(f"it holds an array of {dtype}")
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    array = flat.reshape(shape, order="F" if by_columns else "C")
    return np.asarray(array, dtype.newbyteorder("="), order="C")


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # dated 1980, whenever it is written
    member.create_system = 3
    return member


def _check_length(length: int) -> None:
    if length > MAX_MODEL_BYTES:
        raise NnrecallError(f"the model is larger than the limit of {MAX_MODEL_BYTES:,} bytes")
