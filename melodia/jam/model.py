"""The improviser's model file: the network's weights and, if it has learned one, the cue for a tune."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.array_file import load_arrays, save_arrays
from melodia.errors import MelodiaError
from melodia.files import locate
from melodia.jam.changes import MAX_BEATS_PER_BAR, Changes
from melodia.jam.harmony import CHORD_LIMIT
from melodia.jam.network import Weights, weight_shapes
from melodia.table import Ints

KIND, VERSION = "jam model", 1
MAX_TUNE_NOTES = 600
MAX_WEIGHT = 1000


class Cue(NamedTuple):
    """What the network is told when it plays a tune back: the chords, the first note and when to stop."""

    changes: Changes
    first_tick: int
    first_pitch: int
    notes: int
    tempo_bpm: int


class Model(NamedTuple):
    """A trained network."""

    weights: Weights
    cue: Cue | None = None


def find_model(name: str | Path = "jazz") -> Path:
    """A user's model file, or the shipped one."""
    return locate(name, "model", "models", ".npz")


def save_model(path: Path, model: Model) -> None:
    """Write a model, with its weights at half precision."""
    arrays: dict[str, NDArray[np.generic]] = {
        name: layer.astype(np.float16) for name, layer in model.weights.items()
    }
    if cue := model.cue:
        arrays["changes"] = np.array([cue.changes.start_ticks, cue.changes.chords])
        arrays["cue"] = np.array([cue.changes.length_ticks, cue.changes.beats_per_bar, *cue[1:]])
    save_arrays(path, KIND, VERSION, {}, arrays)


def load_model(name: str | Path = "jazz") -> Model:
    """Read a model that `melodia train-jam` wrote, or the shipped one."""
    path = find_model(name)
    arrays, shapes = load_arrays(path, KIND, VERSION).arrays, weight_shapes()
    changes, cue = arrays.pop("changes", None), arrays.pop("cue", None)
    is_sound = {name: layer.shape for name, layer in arrays.items()} == shapes
    is_sound = is_sound and all(abs(layer).max() <= MAX_WEIGHT for layer in arrays.values())
    if not is_sound or (cue is not None and (changes is None or not _is_cue(changes, cue))):
        raise MelodiaError(f"{path}: a damaged {KIND}")
    weights = {name: layer.astype(np.float32) for name, layer in arrays.items()}
    if cue is None or changes is None:
        return Model(weights)
    length_ticks, beats_per_bar, *opening = cue.tolist()
    return Model(weights, Cue(Changes(changes[0], changes[1], length_ticks, beats_per_bar), *opening))


def _is_cue(changes: Ints, cue: Ints) -> bool:
    if not changes.dtype == cue.dtype == np.int64 or cue.shape != (6,) or changes.shape[:-1] != (2,):
        return False
    lowest, highest = [1, 0, 0, 0, 1, 1], [2**24, MAX_BEATS_PER_BAR, 2**10, 127, MAX_TUNE_NOTES, 1000]
    has_chords = changes.size > 0 and changes.min() >= 0 and changes.max() < CHORD_LIMIT
    return bool(has_chords and (cue >= lowest).all() and (cue <= highest).all())
