"""Finding the beat of a file that is exactly in time, but not in the tempo that it states.

Programs that count in seconds write such files: they leave the tempo at 120, or use SMPTE time.
"""

import numpy as np

from melodia.formats.midi.conductor import Clock
from melodia.runs import distinct
from melodia.table import Floats, Ints
from melodia.timemap import TimeMap

LEAST_ONSETS = 8
LEAST_UNIT_TICKS = 40  # with a finer unit, anything would fit within a tick
USUAL_QUARTER_S = 0.6
MOST_SHARE_ON_EIGHTHS = 0.4  # with more, the notes between them are only swung


def refit_clock(clock: Clock, onset_ticks: Ints) -> Clock | None:
    """If notes miss the beats of a steady clock, one with the same seconds whose beats they follow."""
    ticks = distinct(onset_ticks).astype(np.float64)
    if len(ticks) < LEAST_ONSETS or _share_on_grid(ticks - ticks[0], clock.ticks_per_quarter) > 0.6:
        return None
    off_eighth = (ticks + 1) % (clock.ticks_per_quarter / 2)
    if np.mean(off_eighth <= 2) > MOST_SHARE_ON_EIGHTHS:
        return None
    steps = np.sort(np.diff(ticks))
    alike = np.searchsorted(steps, steps + 1, "right") - np.arange(len(steps))
    commonest = steps[alike.argmax() :][: alike.max()].mean()
    if commonest < LEAST_UNIT_TICKS or alike.max() < len(steps) / 4:
        return None
    # Counting step by step keeps the error of this first guess from adding up.
    counts = np.r_[0, np.cumsum(np.rint(np.diff(ticks) / commonest * 12))] / 12
    unit = float((ticks[-1] - ticks[0]) / counts[-1])
    tick_s = 60 / float(clock.tempo.tempo_at(0)) / clock.ticks_per_quarter
    per_quarter = unit * 2.0 ** round(np.log2(USUAL_QUARTER_S / (unit * tick_s)))
    if _share_on_grid(ticks - ticks[0], per_quarter) < 0.9:
        return None
    tempo = TimeMap.from_tempos([0], [60 / (per_quarter * tick_s)])
    return Clock(lambda tick: np.asarray(tick, np.float64) / per_quarter, tempo, per_quarter)


def _share_on_grid(ticks: Floats, per_quarter: float) -> float:
    """The share that lies on a 32nd or a triplet 32nd, to within a tick."""
    steps = per_quarter / np.array([[8], [12]])
    return float((np.abs(ticks - np.rint(ticks / steps) * steps) <= 1).any(axis=0).mean())
