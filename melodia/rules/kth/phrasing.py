"""The arch of a phrase, the breath at its end, and the final ritardando."""

import numpy as np

from melodia.analysis.line import PHRASE, SUBPHRASE, Line
from melodia.table import Bools, Floats

SLOWING_PER_ARCH = 0.2  # an arch of height 1 makes a note a fifth longer, and 1 dB softer


def ends_phrase(line: Line, level: int) -> Bools:
    """Which events are the last of a phrase of this level."""
    return np.asarray(line.phrase_end & (1 << level) != 0)


def phrase_arch(
    line: Line,
    level: int,
    *,
    turn: float = 0.3,
    turn_notes: int = 0,
    power: float = 2,
    opening: float = 1,
    higher_end: float = 1,
    last: float = 1,
) -> tuple[Floats, Floats]:
    """Duration and level: slow and soft at both ends of each phrase of one level.

    The fastest point is `turn_notes` into the phrase or, if that is 0, at the share `turn` of it. `opening`
    scales the start, `higher_end` an end that also closes a longer phrase, and `last` the last note's time.
    """
    starts, ends = np.flatnonzero(line.phrase_start & (1 << level)), np.flatnonzero(ends_phrase(line, level))
    starts = starts[starts <= ends.max(initial=-1)]
    height = np.zeros(len(line))
    if not len(starts):
        return height, height
    ends, time = ends[np.searchsorted(ends, starts)], line.onset_ms
    span = time[ends] - time[starts]
    peak = time[np.minimum(starts + turn_notes, ends)] - time[starts] if turn_notes else turn * span
    peak = np.minimum(peak, 0.999 * span)
    closing = np.where(ends_phrase(line, level - 1)[ends], higher_end, 1)

    events = np.arange(starts[0], len(line))
    phrase = np.searchsorted(starts, events, "right") - 1
    inside = (events <= ends[phrase]) & (span[phrase] > 0)
    events, phrase = events[inside], phrase[inside]
    past_peak = time[events] - (time[starts] + peak)[phrase]
    is_opening = past_peak < -1e-6
    distance = np.abs(past_peak) / np.where(is_opening, peak[phrase], (span - peak)[phrase])
    height[events] = np.where(is_opening, 0.5 * opening, closing[phrase]) * distance**power
    duration_ms = SLOWING_PER_ARCH * height * line.nominal_ms
    duration_ms[ends] *= last
    return duration_ms, -height


def phrase_articulation(line: Line) -> tuple[Floats, Floats]:
    """Duration and off-time: a short silence after each phrase and subphrase."""
    duration_ms = np.where(ends_phrase(line, PHRASE), 40.0, 0)
    off_ms = np.where(ends_phrase(line, PHRASE) | ends_phrase(line, SUBPHRASE), 80.0, 0)
    duration_ms[:1] = off_ms[:1] = off_ms[-1:] = 0
    duration_ms[-1:] = 80
    return duration_ms, off_ms


def final_ritardando(line: Line, *, span_ms: float = 1300, end_tempo: float = 0.25) -> Floats:
    """Duration: over the last `span_ms` the tempo falls to the share `end_tempo`, as a runner stops."""
    nominal, duration_ms = line.nominal_ms, np.zeros(len(line))
    if len(line) < 2:
        return duration_ms
    time = line.onset_ms
    first = max(int(np.searchsorted(time, time[-1] - span_ms, "right")) - 1, 0)
    span, fall = time[-1] - time[first], end_tempo**3 - 1
    progress = (time[first:] - time[first]) / span
    elapsed = 1.5 * span * ((1 + fall * progress) ** (2 / 3) - 1) / fall
    duration_ms[first:-1] = np.diff(elapsed) - nominal[first:-1]
    before_last = nominal[-2] + duration_ms[-2]
    if 1.25 * nominal[-1] < before_last:
        duration_ms[-1] = 1.25 * before_last - nominal[-1]
    return duration_ms
