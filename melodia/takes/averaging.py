"""What learners fit: the expression that a piece's takes have in common."""

from typing import NamedTuple

import numpy as np

from melodia.score import Score
from melodia.table import Floats
from melodia.takes.clock import TREND_REACH_BEATS, Clock, beat_grid, log_articulation, read_clock, step_pedal
from melodia.takes.piece import Piece, Take
from melodia.takes.series import consensus, running_median

MAX_LOG_STRETCH = 0.8
MAX_SHIFT_MS = 50.0
# How far one take may pull away from the others' median, so that a slip of alignment weighs little.
TOLERANCES = {"log_stretch": 0.4, "level_db": 7.0, "log_articulation": 1.0}


class Targets(NamedTuple):
    """Means over a piece's takes, with NaN where no take tells."""

    # One value for each step between neighbours in Score.positions_quarters:
    log_stretch: Floats  # log of played over written time, less `log_pace`
    log_pace: Floats  # the running median of that log over 33 beats: the passage's tempo
    pedal_down: Floats  # share of takes with the pedal down in the middle of the step
    pedal_change: Floats  # share that lifted it between the middle of the step before and of this one
    # One value for each row of Score.notes:
    level_db: Floats  # as played, not relative to the written level
    log_articulation: Floats  # log of key-down time over the time its written value took; main notes only
    shift_ms: Floats  # from the mean onset of its chord; main notes only
    # One value for each position, never NaN:
    position_s: Floats  # when it is reached, counted from the first


def targets(piece: Piece) -> Targets:
    """The piece's takes, measured and averaged."""
    score = piece.score
    clocks = [read_clock(score, take.performance, take.alignment) for take in piece.takes]
    beats = beat_grid(score, clocks)
    measured = [_measure(score, take, clock, beats) for take, clock in zip(piece.takes, clocks, strict=True)]
    means = {
        name: consensus([row[name] for row in measured], TOLERANCES.get(name, np.inf)) for name in measured[0]
    }
    pace = means.pop("pace")
    pace = np.nan_to_num(pace, nan=np.nanmedian(pace) if np.isfinite(pace).any() else 1)
    step_s = pace * np.diff(score.tempo.to_seconds(score.positions_quarters))
    return Targets(**means, position_s=np.append(0, np.cumsum(step_s)))


def _measure(score: Score, take: Take, clock: Clock, beats: Floats) -> dict[str, Floats]:
    notes, played = score.notes, take.performance.notes
    steps = score.positions_quarters[:-1]
    pace = np.maximum(clock.pace_after(steps), 1e-3)
    log_pace = _trend(score, clock, beats)
    shift_ms = 1000 * (take.alignment.pick(played.onset_s) - clock.seconds_at(notes.onset_quarters))
    pedal_down, pedal_change = step_pedal(score, take.performance.pedal, clock)
    return {
        "pace": pace,
        "log_stretch": np.clip(np.log(pace) - log_pace, -MAX_LOG_STRETCH, MAX_LOG_STRETCH),
        "log_pace": np.where(np.isnan(pace), np.nan, log_pace),
        "pedal_down": pedal_down,
        "pedal_change": pedal_change,
        "level_db": take.alignment.pick(played.level_db),
        "log_articulation": log_articulation(score, take.performance, take.alignment, clock),
        "shift_ms": np.where(notes.is_main, np.clip(shift_ms, -MAX_SHIFT_MS, MAX_SHIFT_MS), np.nan),
    }


def _trend(score: Score, clock: Clock, beats: Floats) -> Floats:
    """The log pace of the passage around each step."""
    steps = score.positions_quarters[:-1]
    pace = clock.seconds_between(beats[:-1], beats[1:]) / np.diff(score.tempo.to_seconds(beats))
    trend = running_median(np.log(np.maximum(pace, 1e-3)), TREND_REACH_BEATS)
    known = np.isfinite(trend)
    if not known.any():
        return np.full(len(steps), np.nan)
    return np.asarray(np.interp(steps, ((beats[:-1] + beats[1:]) / 2)[known], trend[known]))
