"""Versioned files of named arrays with JSON metadata: models and memories. They hold no pickles."""

import io
import json
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.errors import MelodiaError
from melodia.files import read_bytes, write_bytes

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_ARRAYS, MAX_METADATA_BYTES = 10_000, 4 * 2**20
_METADATA = "metadata"
_BOUNDED_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others all at once


class NewerVersionError(MelodiaError):
    """The file is sound, but was saved by a later release."""


class ArrayFile(NamedTuple):
    """What one file holds. The metadata includes its `format` and `version`."""

    metadata: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def save_arrays(
    path: Path, kind: str, version: int, metadata: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write an .npz file atomically. `kind` is the format's name, such as "net"."""
    header = json.dumps({**metadata, "format": f"melodia {kind}", "version": version}).encode()
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays, **{_METADATA: np.frombuffer(header, np.uint8)})
    write_bytes(path, packed.getvalue())


def load_arrays(path: Path, kind: str, newest_version: int) -> ArrayFile:
    """Read a file of this kind, whose arrays are all finite numbers. The caller checks their shapes."""
    data = read_bytes(path)
    damaged = MelodiaError(f"{path}: not a melodia {kind} file, or a damaged one")
    try:
        # numpy mends some damaged headers with a warning.
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="error"):
            members = archive.infolist()
            if (
                len(members) > MAX_ARRAYS
                or archive.getinfo(f"{_METADATA}.npy").file_size > MAX_METADATA_BYTES
                or any(member.compress_type not in _BOUNDED_PACKINGS for member in members)
            ):
                raise damaged
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise MelodiaError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
            arrays = {member.filename.removesuffix(".npy"): _unpack(archive, member) for member in members}
        metadata = json.loads(arrays.pop(_METADATA).tobytes())
        version = metadata["version"]
        is_this_kind = metadata["format"] == f"melodia {kind}" and isinstance(version, int) and version >= 1
    except MelodiaError:
        raise
    except Exception as error:  # zipfile, zlib, numpy and json raise a dozen types between them
        raise damaged from error
    if is_this_kind and version > newest_version:
        raise NewerVersionError(
            f"{path}: saved by a newer melodia (version {version!s:.20}); upgrade to open it"
        )
    if not is_this_kind or not all(a.dtype.kind in "biuf" and np.isfinite(a).all() for a in arrays.values()):
        raise damaged
    return ArrayFile(metadata, arrays)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:  # without a size, zipfile unpacks far past the one declared
        return np.lib.format.read_array(io.BytesIO(file.read(member.file_size)), allow_pickle=False)
