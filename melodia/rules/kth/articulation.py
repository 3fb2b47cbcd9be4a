"""Gaps and overlaps between notes. Each function gives off-times."""

import numpy as np

from melodia.analysis.line import Line
from melodia.notes import Mark
from melodia.rules.kth.neighbours import LEAP_SEMITONES, intervals, marked
from melodia.rules.kth.rhythm import shortness
from melodia.table import Bools, Floats

STACCATO_OFF_SHARE = 0.665


def duration_contrast_articulation(line: Line) -> Floats:
    """Short notes are detached by up to 50 ms, unless they are marked or repeated."""
    is_plain = ~marked(line, Mark.STACCATO | Mark.SLURRED) & (intervals(line) != 0)
    return np.where(is_plain, 4.5 * shortness(line), 0)


def leap_articulation(line: Line) -> Floats:
    """A gap before a leap, which grows with the leap and with the note."""
    size = np.abs(intervals(line))
    gap_ms = np.rint(8 * np.minimum(size, 9) * (0.25 + line.nominal_ms / 2000))
    return np.where((size >= LEAP_SEMITONES) & (line.nominal_ms > 100), gap_ms, 0)


def repetition_articulation(line: Line) -> Floats:
    """A gap of 35 ms before the same pitch is played again."""
    return np.where(intervals(line) == 0, 35.0, 0)


def legato(line: Line, is_joined: Bools) -> Floats:
    """The joined notes overlap the next of another pitch: by 59 ms at 500 ms, and by less when long."""
    percent = np.maximum(17.1683 - 0.0109 * line.nominal_ms, 0)
    return np.asarray(-line.nominal_ms * percent / 100 * (is_joined & (np.abs(intervals(line)) > 0)))


def staccato(line: Line) -> Floats:
    """A third of a staccato note sounds."""
    return STACCATO_OFF_SHARE * line.nominal_ms * marked(line, Mark.STACCATO)


def overall_articulation(line: Line) -> Floats:
    """All notes over 100 ms but the last lose a quarter of their length."""
    off_ms = 0.25 * line.nominal_ms * ((line.nominal_ms > 100) & ~line.is_rest)
    off_ms[-1:] = 0
    return np.asarray(off_ms)
