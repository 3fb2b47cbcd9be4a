"""The repertoire: all that the player has played, and the file that keeps it between runs."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_data_path

from melodia.array_file import NewerVersionError, load_arrays, save_arrays
from melodia.errors import MelodiaError
from melodia.files import read_bytes, write_bytes
from melodia.jam.critic import MAX_TASTE, TRAITS
from melodia.jam.harmony import CHORD_LIMIT
from melodia.jam.playing import CHORD_SPAN, LONGEST_GAP_S, Playing
from melodia.jam.solo import NO_METRE, Solo
from melodia.table import Floats

KIND, VERSION = "jam memory", 1
MAX_EVENTS = 60_000  # over three hours of playing; the oldest are forgotten
_RANGES = {
    "gap_s": (0, LONGEST_GAP_S),
    "held_s": (0, LONGEST_GAP_S),
    "pitch": (0, 127),
    "velocity": (1, 127),
    "beneath": (0, 2 << CHORD_SPAN),
    "tick": (-(2**40), 2**40),
    "held_ticks": (1, 2**20),
    "chord": (0, CHORD_LIMIT),
    "beat": (NO_METRE, 64),
    "tempo_bpm": (1, 1000),
}


class Repertoire(NamedTuple):
    """The same events twice: in seconds for the riffs, and on the grid for the network."""

    playing: Playing = Playing.build()
    solo: Solo = Solo.build()

    def last(self, events: int) -> "Repertoire":
        """The latest events."""
        rows = slice(max(len(self.solo) - events, 0), None)
        return Repertoire(self.playing.take(rows), self.solo.take(rows))

    def followed_by(self, later: "Repertoire") -> "Repertoire":
        """Both, within the limit."""
        both = Repertoire(Playing.join([self.playing, later.playing]), Solo.join([self.solo, later.solo]))
        return both.last(MAX_EVENTS)


class Remembered(NamedTuple):
    """What a memory file holds."""

    repertoire: Repertoire = Repertoire()
    taste: Floats = np.zeros(len(TRAITS))


def data_folder() -> Path:
    """Where this user's memory and duets are kept."""
    return user_data_path("melodia", appauthor=False) / "jam"


class MemoryFile:
    """A memory on disk, with the state before its last change beside it as a backup."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))  # a link to a synced folder must stay a link
        self.backup = Path(f"{self.path}.backup")

    def load(self) -> tuple[Remembered, list[str]]:
        """What is remembered, and notices. A damaged file is kept aside, and its backup takes over."""
        data = self._bytes()
        if not data and not (self.path.exists() and self.backup.exists()):
            return Remembered(), []
        try:
            return _read(self.path), []
        except NewerVersionError:
            raise
        except MelodiaError as error:
            try:
                remembered = _read(self.backup)
            except MelodiaError:
                raise MelodiaError(f"{error}; move it away, or choose another --memory") from error
        names = (self.path.with_name(f"{self.path.name}.damaged-{number}") for number in count(1))
        aside = next(name for name in names if not name.exists())
        write_bytes(aside, data)
        write_bytes(self.path, read_bytes(self.backup))
        return remembered, [
            f"{self.path} was damaged, so its backup is used; the damaged file is now {aside.name}"
        ]

    def add(self, new: Repertoire, taste_change: Floats) -> None:
        """Add to what the file holds now, so that two jams at once keep each other's notes."""
        if not (len(new.solo) or taste_change.any()):
            return
        (repertoire, taste), _ = self.load()
        playing, solo = repertoire.followed_by(new)
        arrays = {
            **playing.columns(),
            **solo.columns(),
            "taste": (taste + taste_change).clip(-MAX_TASTE, MAX_TASTE),
        }
        if earlier := self._bytes():
            write_bytes(self.backup, earlier)
            _flush(self.backup)
        save_arrays(self.path, KIND, VERSION, {}, arrays)
        _flush(self.path)
        if not earlier:
            write_bytes(self.backup, self._bytes())

    def _bytes(self) -> bytes:
        return read_bytes(self.path) if os.path.lexists(self.path) else b""


def _flush(path: Path) -> None:
    """Have one file safely on the disk before the other is replaced, so that a power cut cannot take both."""
    with suppress(OSError), path.open("r+b") as file:
        os.fsync(file.fileno())


def _read(path: Path) -> Remembered:
    arrays = {name: each.astype(np.float64) for name, each in load_arrays(path, KIND, VERSION).arrays.items()}
    taste = arrays.pop("taste", np.zeros(0))
    is_sound = (
        taste.shape == (len(TRAITS),) and abs(taste).max() <= MAX_TASTE and arrays.keys() == _RANGES.keys()
    )
    if not is_sound or any(
        arrays[name].shape != (arrays["pitch"].size,) or ((arrays[name] < low) | (arrays[name] > high)).any()
        for name, (low, high) in _RANGES.items()
    ):
        raise MelodiaError(f"{path}: a damaged {KIND}")
    playing = Playing.build(**{name: arrays[name] for name in Playing.build().columns()})
    solo = Solo.build(**{name: arrays[name] for name in Solo.build().columns()})
    return Remembered(Repertoire(playing, solo).last(MAX_EVENTS), taste)
