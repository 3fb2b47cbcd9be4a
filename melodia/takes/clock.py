"""When an aligned take reaches each place in its score."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from melodia.pedalling import DOWN_FROM, is_pedal_down
from melodia.performance import Performance, PlayedPedal
from melodia.runs import group_mean
from melodia.score import Score
from melodia.table import Floats
from melodia.takes.alignment import CUT_CHORDS, Alignment

BEAT_S = 0.55
TREND_REACH_BEATS = 16  # tempo is judged against the median of 33 beats
MAX_EXTRA_NOTES = 64  # more unwritten notes between two chords are a cadenza or a repeat
MAX_OVERLAP_S = 1.0  # a chord struck this long before the one written before it belongs to another passage


class Clock(NamedTuple):
    """The chords that a take struck. A span is the time from one to the next."""

    quarters: Floats
    seconds: Floats  # the mean onset of each chord's notes
    pace: Floats  # for each span, played over written time; NaN where the take leaves the score

    def seconds_at(self, quarters: Floats) -> Floats:
        """When places were reached: NaN for those outside the passages played."""
        seconds = np.interp(quarters, self.quarters, self.seconds)
        is_played = np.isfinite(self.pace_after(quarters)) | np.isin(quarters, self.quarters)
        return np.where(is_played, seconds, np.nan)

    def pace_after(self, quarters: Floats) -> Floats:
        """Played over written time just after each place."""
        return np.asarray(np.r_[np.nan, self.pace, np.nan][np.searchsorted(self.quarters, quarters, "right")])

    def seconds_between(self, start: Floats, end: Floats) -> Floats:
        """The time taken from each start to its end: NaN if the take leaves the score on the way."""
        breaks = self.quarters[:-1][np.isnan(self.pace)]
        is_whole = np.searchsorted(breaks, start) == np.searchsorted(breaks, end)
        return np.where(is_whole, self.seconds_at(end) - self.seconds_at(start), np.nan)


def read_clock(score: Score, take: Performance, alignment: Alignment) -> Clock:
    """The clock of a take in which at least one main note was matched."""
    rows = np.flatnonzero(alignment.is_matched & score.notes.is_main)
    positions, chord = np.unique(score.note_positions[rows], return_inverse=True)
    quarters = score.positions_quarters[positions]
    seconds = group_mean(chord, take.notes.onset_s[alignment.played[rows]], len(positions))
    is_out_of_order = np.diff(seconds) < -MAX_OVERLAP_S
    runs = np.split(seconds, np.flatnonzero(is_out_of_order) + 1)
    seconds = np.concatenate([np.maximum.accumulate(run) for run in runs])
    extra_s = np.sort(np.delete(take.notes.onset_s, alignment.played[alignment.is_matched]))
    is_inserted = np.diff(np.searchsorted(extra_s, seconds)) > MAX_EXTRA_NOTES
    is_cut = np.diff(np.searchsorted(np.unique(score.note_positions), positions)) > CUT_CHORDS
    pace = np.diff(seconds) / np.diff(score.tempo.to_seconds(quarters))
    return Clock(quarters, seconds, np.where(is_out_of_order | is_inserted | is_cut, np.nan, pace))


def beat_grid(score: Score, clocks: Iterable[Clock]) -> Floats:
    """Even beats through the score, of the power-of-two number of quarters that takes about BEAT_S."""
    paces = [(np.diff(clock.seconds) / np.diff(clock.quarters))[clock.pace >= 0] for clock in clocks]
    quarter_s = np.median([float(np.median(pace)) for pace in paces if len(pace)] or [BEAT_S])
    beat = 2 ** np.round(np.log2(BEAT_S / np.clip(quarter_s, 0.01, 30)))
    onset = score.notes.onset_quarters
    return np.asarray(np.arange(np.ceil(onset[0] / beat), np.floor(onset[-1] / beat + 1e-6) + 1) * beat)


def step_pedal(score: Score, pedal: PlayedPedal, clock: Clock) -> tuple[Floats, Floats]:
    """For each step, 1 or 0: is the pedal down in its middle, and was it lifted since the middle before?"""
    positions = score.positions_quarters
    middle_s = clock.seconds_at((positions[:-1] + positions[1:]) / 2)
    if clock.quarters[-1] == score.notes.onset_quarters[-1]:
        middle_s[-1] = clock.seconds[-1] + BEAT_S / 2  # no later chord tells how long the last one is
    lifts_s = pedal.time_s[1:][np.diff((pedal.value >= DOWN_FROM).astype(int)) < 0]
    before_s = np.append(np.nan, middle_s[:-1])
    was_lifted = np.searchsorted(lifts_s, middle_s) > np.searchsorted(lifts_s, before_s)
    unknown = np.where(np.isnan(middle_s), np.nan, 0)
    return unknown + is_pedal_down(pedal, middle_s), unknown + was_lifted


def log_articulation(score: Score, take: Performance, alignment: Alignment, clock: Clock) -> Floats:
    """For each main note, the log of key-down time over the time that its written value took."""
    value_s = clock.seconds_between(score.notes.onset_quarters, score.notes.end_quarters)
    held_s = alignment.pick(take.notes.release_s - take.notes.onset_s)
    return np.asarray(np.log(np.clip(held_s / np.where(value_s < 0.01, np.nan, value_s), 0.1, 2)))
