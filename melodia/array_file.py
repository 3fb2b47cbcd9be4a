"""Versioned files of named arrays with JSON metadata: models and memories. They hold no pickles."""

import io
import json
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
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if (
                len(archive.infolist()) > MAX_ARRAYS
                or archive.getinfo(f"{_METADATA}.npy").file_size > MAX_METADATA_BYTES
            ):
                raise damaged
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise MelodiaError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        metadata = json.loads(arrays.pop(_METADATA).tobytes())
        is_this_kind, is_newer = metadata["format"] == f"melodia {kind}", metadata["version"] > newest_version
    except MelodiaError:
        raise
    except Exception as error:  # zipfile, zlib, numpy and json raise a dozen types between them
        raise damaged from error
    if is_this_kind and is_newer:
        raise NewerVersionError(
            f"{path}: saved by a newer melodia (version {metadata['version']}); upgrade to open it"
        )
    if not is_this_kind or not all(a.dtype.kind in "biuf" and np.isfinite(a).all() for a in arrays.values()):
        raise damaged
    return ArrayFile(metadata, arrays)
