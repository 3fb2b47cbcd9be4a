"""Measuring a take: the inverse of rendering."""

import numpy as np

from melodia.deviations import Deviations, Pedalling
from melodia.performance import Performance
from melodia.rendering import LEAST_TIME_FACTOR, render
from melodia.score import Score
from melodia.takes.alignment import Alignment
from melodia.takes.clock import read_clock, step_pedal


def measure(score: Score, take: Performance, alignment: Alignment) -> Deviations:
    """The deviations that render to the take's matched notes, apart from the silence before it.

    Notes outside `alignment.is_matched` get none, and passages left out get the take's usual tempo.
    """
    nothing = Deviations.none(score)
    if not (alignment.is_matched & score.notes.is_main).any():
        return nothing
    clock = read_clock(score, take, alignment)
    positions, position = score.positions_quarters, score.note_positions
    pace = clock.pace_after(positions[:-1])
    usual = np.nanmedian(pace) if np.isfinite(pace).any() else 1
    written_s = np.diff(score.tempo.to_seconds(positions))
    wanted_s = np.append(0, np.cumsum(written_s * np.nan_to_num(pace, nan=usual)))
    # The onset of each note, on a clock that runs on through the passages left out.
    chord_s = np.interp(score.notes.onset_quarters, clock.quarters, clock.seconds)
    onset_s = wanted_s[position] + alignment.pick(take.notes.onset_s) - chord_s

    # Rendering neither starts before zero nor goes faster than its limit: the shifts make up for both.
    wanted_s[0] = min(0, np.nanmin(onset_s))
    least_s = np.append(0, np.cumsum(written_s * LEAST_TIME_FACTOR))
    stretch = np.diff(np.maximum.accumulate(wanted_s - least_s) + least_s) / written_s - 1
    time_map = render(score, Deviations(stretch, nothing.pedal, *np.zeros((3, len(position))))).time_map
    onset_s += time_map.to_seconds(positions[0]) - wanted_s[0]
    due_s = time_map.to_seconds(score.notes.sounding_onset_quarters)
    length_s = time_map.to_seconds(score.notes.sounding_end_quarters) - due_s

    is_down, was_lifted = step_pedal(score, take.pedal, clock)
    return Deviations(
        stretch,
        np.where(is_down == 1, np.where(was_lifted == 1, Pedalling.CHANGE, Pedalling.HOLD), Pedalling.UP),
        np.nan_to_num(1000 * (onset_s - due_s)),
        np.nan_to_num(alignment.pick(take.notes.level_db) - score.notes.level_db),
        np.nan_to_num(alignment.pick(take.notes.release_s - take.notes.onset_s) / length_s - 1),
    )
