"""Where each step lies in the bar, and a guess at the metre of a score that gives none."""

from dataclasses import dataclass, replace

import numpy as np

from melodia.analysis.timeline import Timeline
from melodia.runs import group_mean
from melodia.score import Metre, Score
from melodia.table import Bools, Floats, Ints, Table

LEAST_STEPS_TO_GUESS = 12


@dataclass(frozen=True, eq=False)
class MetricalPlaces(Table):
    """One row per step."""

    beats: Ints
    beat_unit: Ints
    bar_quarters: Floats
    pulse_quarters: Floats
    bar: Ints  # as played, from 1; an upbeat is 0
    bar_offset_quarters: Floats  # an upbeat counts as the end of a full bar
    metre_offset_quarters: Floats  # since the first full bar in this metre
    weight: Floats  # 1 on a bar line, 0.75 mid-bar, 0.5 on a beat, 0.25 on its subdivision, else 0


def metrical_places(timeline: Timeline) -> MetricalPlaces:
    """The place of each step in the written metre, or else in the likeliest one."""
    score = timeline.score if timeline.score.metres else _with_guessed_metre(timeline)
    onset = timeline.score.positions_quarters[:-1]
    metres = score.metres if score.metres[0].onset_quarters <= 0 else (Metre(), *score.metres)
    table = np.array([(*metre, metre.bar_quarters, metre.pulse_quarters) for metre in metres])
    start, beats, unit, bar_quarters, pulse = table[np.searchsorted(table[:, 0], onset + 1e-6, "right") - 1].T
    line = np.searchsorted(score.bar_lines_quarters, onset + 1e-6, "right") - 1
    bar = line + (score.upbeat_quarters == 0)
    offset = onset - score.bar_lines_quarters[line]
    offset = np.where(bar == 0, (onset - score.upbeat_quarters) % bar_quarters, offset)
    pulses_per_bar, is_compound = np.rint(bar_quarters / pulse), pulse * unit > 4.5
    weight = np.select(
        [
            _falls_on(offset, bar_quarters),
            _falls_on(offset, bar_quarters / 2) & (pulses_per_bar % 2 == 0),
            _falls_on(offset, pulse),
            _falls_on(offset, pulse / np.where(is_compound, 3, 2)),
        ],
        [1, 0.75, 0.5, 0.25],
    )
    since_metre = onset - np.maximum(start, score.upbeat_quarters)
    return MetricalPlaces(
        beats.astype(np.int64), unit.astype(np.int64), bar_quarters, pulse, bar, offset, since_metre, weight
    )


def _falls_on(offset: Floats, period: Floats | float) -> Bools:
    return np.asarray(np.abs((offset + 0.01) % period - 0.01) < 0.01)


def _with_guessed_metre(timeline: Timeline) -> Score:
    """The metre and upbeat that put the most long notes, full chords and bass notes on bar lines."""
    score, steps = timeline.score, timeline.step_count
    if steps < LEAST_STEPS_TO_GUESS or score.is_performance:
        return replace(score, metres=(Metre(),))
    main, onset = timeline.main, score.positions_quarters[:-1]
    is_bass = main.pitch == timeline.bass_pitch[timeline.first]
    depth = np.clip((main.pitch.mean() - main.pitch) / 12, 0, 2) * is_bass
    stress = np.bincount(timeline.first, np.sqrt(np.minimum(main.duration_quarters, 4)) + depth, steps)
    eighth = np.rint(2 * onset).astype(np.int64)
    on_grid = _falls_on(onset, 0.5)
    profile = np.bincount(eighth[on_grid] % 24, stress[on_grid], 24) / stress.sum()

    def fit(metre: Metre, upbeat_eighths: int) -> float:
        bar_eighths = round(2 * metre.bar_quarters)
        in_bar = group_mean((np.arange(24) - upbeat_eighths) % bar_eighths, profile, bar_eighths)
        pulses = in_bar[:: round(2 * metre.pulse_quarters)]
        prior = (1.15 if metre.beats == 4 else 1) * (1.1 if upbeat_eighths == 0 else 1)
        return float(prior * (in_bar[0] + pulses.mean()))

    candidates = [Metre(0, 4, 4), Metre(0, 3, 4), Metre(0, 6, 8)]
    options = [(metre, upbeat) for metre in candidates for upbeat in range(round(2 * metre.bar_quarters))]
    metre, upbeat_eighths = max(options, key=lambda option: fit(*option))
    return replace(score, metres=(metre,), upbeat_quarters=upbeat_eighths / 2)
