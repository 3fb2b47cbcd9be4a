"""Looking along a line. What is undefined is NaN, so that every comparison with it is false."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from melodia.analysis.line import Line
from melodia.notes import Mark
from melodia.table import Bools, Floats, Ints

Value = TypeVar("Value", np.float64, np.bool_)

LEAP_SEMITONES = 3


def ahead(values: NDArray[Value], places: int = 1) -> NDArray[Value]:
    """For each event, the value so many places later (earlier if negative). NaN or False past the ends."""
    moved = np.full(len(values), False if values.dtype == bool else np.nan, values.dtype)
    if places > 0:
        moved[:-places] = values[places:]
    else:
        moved[-places:] = values[: max(len(values) + places, 0)]
    return moved


def intervals(line: Line) -> Floats:
    """Semitones from each note to the next."""
    pitch = np.where(line.is_rest, np.nan, line.pitch)
    return np.diff(pitch, append=np.nan)


def lengths_ms(line: Line) -> Floats:
    """Written lengths, rounded so that equal note values compare as equal."""
    return np.maximum(line.nominal_ms.round(3), 0.001)


def is_step(semitones: Floats | Ints) -> Bools:
    """Which intervals are a semitone or a tone."""
    return np.asarray((semitones != 0) & (np.abs(semitones) < LEAP_SEMITONES))


def marked(line: Line, marks: Mark) -> Bools:
    """Which events carry any of these marks."""
    return np.asarray(line.marks & int(marks) != 0)


def taken_from_previous(gain_ms: Floats) -> Floats:
    """Durations in which each event's gain is paid for by the event before it."""
    return -np.diff(gain_ms, append=0)
