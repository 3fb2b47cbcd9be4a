"""scikit-fuzzy's curves, kept on disk so that only the first use of a rule base imports it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import numpy as np
from platformdirs import user_cache_path

from melodia.array_file import load_arrays, save_arrays
from melodia.errors import MelodiaError
from melodia.fuzzy.base import Shape
from melodia.table import Floats

KIND, VERSION = "fuzzy curves", 1  # raise the version when surfaces.py gives other numbers
SLOTS = 256  # files are reused in turn, so the cache cannot grow without end


def curves_of(inputs: Sequence[Shape], outputs: Sequence[Shape]) -> list[Floats]:
    """The membership curves of `inputs`, then the response curves of `outputs`."""
    key = json.dumps([VERSION, inputs, outputs])
    path = user_cache_path("melodia") / f"fuzzy-{crc32(key.encode()) % SLOTS:03}.npz"
    with suppress(MelodiaError, KeyError):
        return _load(path, key)
    from melodia.fuzzy.surfaces import membership_curve, response_curve

    curves = [*map(membership_curve, inputs), *map(response_curve, outputs)]
    arrays = {"points": np.hstack(curves), "stops": np.cumsum([curve.shape[1] for curve in curves])}
    with suppress(MelodiaError):  # without a cache it is only slower
        save_arrays(path, KIND, VERSION, {"key": key}, arrays)
    return curves


def _load(path: Path, key: str) -> list[Floats]:
    metadata, arrays = load_arrays(path, KIND, VERSION)
    if metadata["key"] != key:
        raise KeyError(key)
    return np.split(arrays["points"], arrays["stops"][:-1], axis=1)
