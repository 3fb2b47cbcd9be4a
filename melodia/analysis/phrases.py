"""Sections, phrases and subphrases: the written ones, and those that rests, long notes and bars suggest."""

from dataclasses import dataclass

import numpy as np

from melodia.analysis.harmony import Harmony
from melodia.analysis.line import PHRASE, PHRASE_LEVELS, SECTION, SUBPHRASE
from melodia.analysis.metre import MetricalPlaces
from melodia.analysis.timeline import Timeline
from melodia.notes import Mark
from melodia.runs import range_max, run_starts, window, window_mean
from melodia.table import Bools, Floats, Ints

# A boundary of each level is the strongest within this many seconds either side.
REACH_S = {SECTION: 14.0, PHRASE: 4.0, SUBPHRASE: 1.5}
LEAST_SHARE = 0.45  # of the strongest boundary within twice that reach


@dataclass(frozen=True, eq=False)
class Phrases:
    """How the steps are grouped."""

    boundary_strength: Floats  # how strongly each step's melody note suggests a new start; about 0 to 5
    number: dict[int, Ints]  # for each level, the phrase that each step lies in; -1 between written phrases

    def first_steps(self, level: int) -> Ints:
        """The steps on which phrases of a level start."""
        return np.flatnonzero(run_starts(self.number[level]) & (self.number[level] >= 0))


def find_phrases(timeline: Timeline, is_melody: Bools, metre: MetricalPlaces, harmony: Harmony) -> Phrases:
    """Three nested levels. A level that the score marks is taken as written."""
    strength = _boundary_strength(timeline, is_melody, metre, harmony)
    written = {level: _written_numbers(timeline, level) for level in PHRASE_LEVELS}
    marked = {
        level: run_starts(number) & (number >= 0) for level, number in written.items() if number.max() >= 0
    }
    rank = strength + 10.0 * sum(marked.values()) - 1e-9 * np.arange(len(strength))  # the earlier wins a tie
    rank[0] = np.inf
    number, starts = {}, np.zeros(timeline.step_count, bool)
    for level in PHRASE_LEVELS:
        reach_s = REACH_S[level]
        is_peak = rank == range_max(rank, *window(timeline.onset_s, reach_s, reach_s))
        is_peak &= rank >= LEAST_SHARE * range_max(
            strength, *window(timeline.onset_s, 2 * reach_s, 2 * reach_s)
        )
        has_room = timeline.position_s[-1] - timeline.onset_s > reach_s
        starts = starts | marked.get(level, is_peak & (rank > 0) & has_room)
        starts[0] = True
        number[level] = written[level] if level in marked else np.cumsum(starts) - 1
    return Phrases(strength, number)


def _written_numbers(timeline: Timeline, level: int) -> Ints:
    spans = sorted(phrase[:2] for phrase in timeline.score.phrases if phrase.level == level)
    onset, end = np.array([*spans, (np.inf, -np.inf)]).T
    steps = timeline.score.positions_quarters[:-1] + 1e-6
    number = np.searchsorted(onset, steps, "right") - 1
    return np.where(steps < end[number], number, -1)


def _boundary_strength(
    timeline: Timeline, is_melody: Bools, metre: MetricalPlaces, harmony: Harmony
) -> Floats:
    notes = np.flatnonzero(is_melody)
    notes = notes[run_starts(timeline.first[notes])]
    melody, step = timeline.main.take(notes), timeline.first[notes]
    strength = np.zeros(timeline.step_count)
    if len(notes) < 2:
        return strength
    onset_s, last, new = timeline.onset_s[step], step[:-1], step[1:]
    interval_s = np.maximum(np.diff(onset_s), 1e-3)
    pace = np.log2(interval_s)
    pace_before, pace_after = (window_mean(onset_s[:-1], pace, *reach) for reach in ((3, 0), (0, 4)))
    rest_s = np.maximum(interval_s - timeline.length_s[notes[:-1]], 0)
    bars_gone = metre.bar[new] - 1 + (metre.bar_offset_quarters[new] >= 0.5 * metre.bar_quarters[new])
    near_bar_line = np.where(
        metre.weight[new] == 1, 1, 0.6 * (metre.weight[new] < 0.75) * (pace > pace_after + 0.3)
    )
    size_before, size_after = (
        window_mean(timeline.onset_s, timeline.chord_size, *r) for r in ((2, 0), (0, 2))
    )
    degree = (harmony.chord_root[last] - harmony.tonic[last]) % 12
    is_long = np.clip(pace - (pace_before + pace_after) / 2, 0, 2)
    strength[new] = (
        0.05
        + is_long * (0.7 + 0.3 * metre.weight[last] + 0.2 * (degree == 0) + 0.1 * (degree == 7))
        + 0.5 * (rest_s > 0.02)
        + np.minimum(rest_s, 1.0)
        + 0.3 * np.minimum(np.abs(np.diff(melody.pitch)) / 12, 1)
        + near_bar_line
        * (0.3 + 0.25 * (bars_gone % 2 == 0) + 0.35 * (bars_gone % 4 == 0) + 0.2 * (bars_gone % 8 == 0))
        + 0.4 * np.minimum(np.abs(np.log2((size_after[new] + 0.1) / (size_before[last] + 0.1))), 1)
        + 0.7 * melody.has(Mark.SLUR_END)[:-1]
        + 0.3 * melody.has(Mark.SLUR_START)[1:]
        + 3.0 * melody.has(Mark.FERMATA)[:-1]
    ) * np.where(melody.has(Mark.SLURRED)[:-1], 0.3, 1)
    return strength
