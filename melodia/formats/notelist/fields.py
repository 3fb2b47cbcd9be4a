"""Which fields of an instrument hold pitch and amplitude, and in what units."""

from typing import NamedTuple

import numpy as np

from melodia.level import VELOCITY_PER_DB
from melodia.table import Floats

MAX_FIELD = 64  # later fields are carried along, but never taken for pitch or amplitude
PITCH_UNITS = ("pch", "oct", "hz", "key")
AMPLITUDE_UNITS = ("linear", "db", "dbfs", "velocity")
_UNIT_WORDS = {"hz": "Hz", "key": "MIDI key", "db": "dB", "dbfs": "dBFS", "computed": "through the orchestra"}


class Field(NamedTuple):
    """A field's number, counted from 1, and its unit."""

    number: int
    unit: str

    def __str__(self) -> str:
        return f"p{self.number} ({_UNIT_WORDS.get(self.unit, self.unit)})"

    def column(self, values: Floats) -> Floats:
        """This field of each note."""
        return values[:, self.number - 1]


class Reading(NamedTuple):
    """How one instrument's notes are understood."""

    pitch: Field | None = None
    amplitude: Field | None = None  # None when unsure: then only the timing changes
    basis: str = "the values"
    is_fixed: bool = False  # an effect or a control: its notes only move with the music
    keys: Floats | None = None  # each note's pitch as a MIDI number, where no plain unit gives it
    gain: float = 1.0  # the output's estimated peak over the amplitude field's face value
    is_gain_known: bool = False  # no resonance or unknown opcode can raise the peak further
    send_share: float = 0.0  # how much of `gain` goes to the effects
    effects_gain: float = 1.0  # the most that they multiply the peak by
    tail_s: float = 0.0  # how long a note sounds after its end
    envelope_s: Floats | float = 0.0  # the length that each note's attack and decay need

    def __str__(self) -> str:
        if self.is_fixed:
            return f"an effect or control, which only moves with the music (from {self.basis})"
        pitch = f"pitch {self.pitch}" if self.pitch else "no pitch found"
        if self.amplitude:
            return f"{pitch}, amplitude {self.amplitude}, from {self.basis}"
        return f"{pitch}, from {self.basis}; amplitude unsure, so only its timing changes (see --fields)"


class Instrument(NamedTuple):
    """An instrument's name or number, and the fields of its notes: NaN where one is missing or text."""

    name: str
    values: Floats
    first_free_field: int  # the earlier fields say which instrument plays, when and how long


def field_values(rows: list[list[str]], first_free_field: int) -> Floats:
    """The numbers in the free fields of some notes, with column 0 for field 1."""
    skipped, width = first_free_field - 1, min(max(map(len, rows)), MAX_FIELD)
    values = np.full((len(rows), width), np.nan)
    try:
        values[:, skipped:] = np.array([row[skipped:width] for row in rows], np.float64)
    except ValueError:  # ragged rows, or text
        for index, row in enumerate(rows):
            values[index, skipped : len(row)] = [_number_or_nan(field) for field in row[skipped:width]]
    return np.where(np.abs(values) < 1e15, values, np.nan)


def _number_or_nan(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan


def to_keys(values: Floats, unit: str) -> Floats:
    """Pitches as fractional MIDI numbers; NaN where there is none."""
    if unit == "hz":
        return np.asarray(69 + 12 * np.log2(np.where(values > 0, values, np.nan) / 440))
    if unit == "pch":
        octave = np.trunc(values)
        return np.asarray(12 * (octave - 3) + 100 * (values - octave))
    return 12 * (values - 3) if unit == "oct" else values


def to_dbfs(values: Floats, unit: str, full_scale: float) -> Floats:
    """Amplitudes at face value, in dB over full scale; NaN for silence."""
    if unit == "linear":
        return np.asarray(20 * np.log10(np.where(values != 0, np.abs(values), np.nan) / full_scale))
    if unit == "velocity":
        return np.where(values > 0, (values - 127) / VELOCITY_PER_DB, np.nan)
    return np.asarray(values - 20 * np.log10(full_scale)) if unit == "db" else values


def louder(values: Floats, unit: str, gain_db: Floats) -> Floats:
    """Amplitudes raised by some decibels, in their own unit."""
    if unit == "linear":
        return np.asarray(values * 10 ** (gain_db / 20))
    if unit != "velocity":
        return values + gain_db
    velocities = np.maximum(values + gain_db * VELOCITY_PER_DB, np.minimum(values, 1))
    return np.where(values == np.rint(values), np.rint(velocities), velocities)
