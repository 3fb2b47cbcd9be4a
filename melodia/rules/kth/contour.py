"""Rules that follow from the rise and fall of a line."""

import numpy as np

from melodia.analysis.line import Line
from melodia.rules.kth.neighbours import LEAP_SEMITONES, ahead, intervals
from melodia.table import Floats

DB_PER_SEMITONE = 0.25


def high_loud(line: Line) -> Floats:
    """Level: 3 dB more for each octave above the line's mean pitch."""
    sounds = ~line.is_rest
    mean_pitch = line.pitch[sounds].sum() / max(sounds.sum(), 1)
    return np.asarray(DB_PER_SEMITONE * (line.pitch - mean_pitch) * sounds)


def faster_uphill(line: Line) -> Floats:
    """Duration: in a rising run of three notes or more, all but the top one lose 2 ms."""
    rises = intervals(line) > 0
    return np.where(rises & (ahead(rises) | ahead(rises, -1)), -2.0, 0)


def leap_tone_duration(line: Line) -> Floats:
    """Duration: the upper note of a leap is lengthened and the lower one shortened, except in a zigzag."""
    leaving = intervals(line)
    arriving = ahead(leaving, -1)
    direction = np.sign(arriving)
    is_zigzag = (direction * leaving <= -LEAP_SEMITONES) & (direction * ahead(leaving) >= LEAP_SEMITONES)
    counts = (np.abs(arriving) >= LEAP_SEMITONES) & ~is_zigzag & (line.phrase_start == 0)
    counts[-1:] = False
    size = np.where(counts, direction * np.sqrt(np.abs(arriving)), 0)
    duration_ms = 4.2 * size
    duration_ms[:-1] -= np.where(size > 0, 4.2, 2.4)[1:] * size[1:]
    return duration_ms
