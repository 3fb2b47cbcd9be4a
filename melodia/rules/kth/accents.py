"""Accents on strong beats and on melodic peaks."""

import numpy as np

from melodia.analysis.line import Line
from melodia.rules.kth.neighbours import ahead, intervals, is_step
from melodia.table import Floats

# The pulses felt in each metre, in quarter notes.
_COMMON_PULSES = (0.5, 1, 2, 4)
_PULSES = {
    (3, 4): (0.5, 1, 3, 6),
    (6, 4): (0.5, 1, 3, 6),
    (6, 8): (0.5, 1.5, 3, 6),
    (12, 8): (0.5, 1.5, 3, 6),
    (9, 8): (0.5, 1.5, 4.5, 9),
    (2, 2): (1, 2, 4, 8),
    (3, 2): (1, 2, 6, 12),
    (3, 8): (0.5, 1.5, 3, 12),
}
_REACH_MS_PER_HEIGHT = 25
_MAX_REACH_EVENTS = 8


def metrical_accent(line: Line) -> tuple[Floats, Floats]:
    """Duration and level: stress on each pulse that a note falls on, most on pulses two seconds apart."""
    bar_quarters = 4 * line.beats / line.beat_unit
    pulse_quarters = 4 / line.beat_unit * np.where((line.beats > 3) & (line.beats % 3 == 0), 3, 1)
    pulses = np.array([2 / line.beat_unit, pulse_quarters, bar_quarters, 2 * bar_quarters])
    pulses[:, (line.beat_unit == 4) & ((line.beats == 2) | (line.beats == 4))] = np.c_[list(_COMMON_PULSES)]
    for (beats, unit), periods in _PULSES.items():
        pulses[:, (line.beats == beats) & (line.beat_unit == unit)] = np.c_[list(periods)]
    count = line.metre_offset_quarters / pulses
    strength = np.exp(-0.5 * (np.log(pulses * 30 / line.tempo_qpm) / np.log(1.65)) ** 2)
    salience = 0.9 * (strength * (np.abs(count - np.rint(count)) < 1e-4)).sum(axis=0)
    return _shape(line, np.where(line.is_rest, np.nan, salience))


def melodic_accent(line: Line) -> tuple[Floats, Floats]:
    """Duration and level: stress on notes that leap away from the recent mean pitch, most on high ones."""
    leaving = intervals(line)
    arriving = ahead(leaving, -1)
    height = line.pitch - _recent_mean_pitch(line)
    salience = np.sqrt(np.maximum(height, -0.7 * height) * np.maximum(arriving, -0.2 * arriving)) / 2.5
    salience[salience == 0] = np.nan
    salience[(salience > 0) & is_step(arriving) & is_step(leaving) & (arriving * leaving > 0)] = 0
    is_outdone = (salience < ahead(salience)) | (salience < ahead(salience, -1))
    is_outdone[-1:] = False
    return _shape(line, np.where(is_outdone, np.nan, salience))


def _recent_mean_pitch(line: Line) -> Floats:
    """Over the notes so far in this bar and the two before it, reaching back at least ten notes."""
    sounds = ~line.is_rest
    onsets, sums = line.onset_quarters[sounds], np.append(0, np.cumsum(line.pitch[sounds]))
    bar_line = line.onset_quarters - line.bar_offset_quarters - 1e-4
    two_bars_back = np.searchsorted(onsets, bar_line - 8 * line.beats / line.beat_unit)
    first = np.maximum(np.minimum(two_bars_back, np.searchsorted(onsets, bar_line) - 10), 0)
    notes_before = np.append(0, np.cumsum(sounds))[:-1]
    return np.asarray((sums[notes_before] - sums[first]) / np.maximum(notes_before - first, 1))


def _shape(line: Line, salience: Floats) -> tuple[Floats, Floats]:
    """Spread each salience (NaN is none) over its nearest neighbours as a narrow triangle."""
    peaks, time = np.flatnonzero(salience >= 0), line.onset_ms
    height = 0.625 * salience[peaks] + 1.875
    reach_ms = _REACH_MS_PER_HEIGHT * height
    first = np.maximum(np.searchsorted(time, time[peaks] - reach_ms, "right") - 1, 0)
    last = np.minimum(np.searchsorted(time + line.nominal_ms, time[peaks] + reach_ms), len(line) - 1)
    accent = np.zeros(len(line))
    accent[peaks] = height
    for side, feet in ((-1, first), (1, last)):
        events_to_foot = side * (feet - peaks)
        for distance in range(1, min(events_to_foot.max(initial=0), _MAX_REACH_EVENTS)):
            reaches = events_to_foot > distance
            peak, foot = peaks[reaches], feet[reaches]
            event = peak + side * distance
            slope = height[reaches] * (time[event] - time[foot]) / (time[peak] - time[foot])
            accent[event] = np.maximum(accent[event], slope)
    return 0.05 * accent * line.nominal_ms, 2 * accent * ~line.is_rest
