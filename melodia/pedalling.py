"""The sustain pedal in seconds: a score's own marks, and a performer's choices where it has none."""

import numpy as np

from melodia.deviations import Pedalling
from melodia.performance import PlayedPedal
from melodia.runs import distinct
from melodia.score import Score
from melodia.table import Bools, Floats, Ints
from melodia.timemap import TimeMap

DOWN_FROM = 64
LEAST_WRITTEN_LIFT_S = 0.06
LEAST_ADDED_LIFT_S = 0.09  # time for the dampers to stop the strings
LEAST_PRESS_S = 0.06
UNMARKED_S = 4.0  # a passage this long without written pedal is left to the performer


def play_pedal(score: Score, choices: Ints, time_map: TimeMap, last_release_s: float) -> PlayedPedal:
    """Every pedal movement of a performance, ending with all pedals up."""
    marks = score.pedal
    tables = [PlayedPedal(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64))]
    pianos = distinct(score.notes.part[score.is_piano]).tolist()
    for part, marked_part in _marked_parts(score, pianos).items():
        own = marks.take(marks.part == marked_part)
        time_s, value = _follow_marks(time_map.to_seconds(own.onset_quarters), own.value, last_release_s)
        tables.append(PlayedPedal(time_s, np.full(len(value), part), value))
    if choices.any():
        position_s = time_map.to_seconds(score.positions_quarters)
        written = PlayedPedal.join(tables)
        written = written.take(np.array([part.is_piano for part in score.parts])[written.part])
        time_s = _press_and_lift(
            np.where(_is_unmarked(written, position_s), choices, Pedalling.UP), position_s
        )
        value = np.tile([127, 0], len(time_s) // 2)
        tables += [PlayedPedal(time_s, np.full(len(value), part), value) for part in pianos]
    pedal = PlayedPedal.join(tables)
    return pedal.take(np.argsort(pedal.time_s, kind="stable"))


def is_pedal_down(pedal: PlayedPedal, time_s: Floats) -> Bools:
    """Whether the sustain pedal is down at each time."""
    return np.asarray(np.append(0, pedal.value)[np.searchsorted(pedal.time_s, time_s)] >= DOWN_FROM)


def pedalled_steps(score: Score, choices: Ints) -> Bools:
    """For each step, whether the pedal ends up down in its middle, by the score's marks or by the choices."""
    if not len(score.pedal):
        return np.asarray(choices != Pedalling.UP)
    position_s = score.tempo.to_seconds(score.positions_quarters)
    pedal = play_pedal(score, choices, score.tempo, position_s[-1])
    return is_pedal_down(pedal, (position_s[:-1] + position_s[1:]) / 2)


def _marked_parts(score: Score, pianos: list[int]) -> dict[int, int]:
    """For each part with written pedal, whose marks it follows. Notation shows one pedal for both hands."""
    own = {part: part for part in distinct(score.pedal.part).tolist()}
    marked = [part for part in pianos if part in own]
    is_notated = score.source is None
    return (dict.fromkeys(pianos, marked[0]) if marked and is_notated else {}) | own


def _follow_marks(time_s: Floats, value: Ints, last_release_s: float) -> tuple[Floats, Ints]:
    """One part's written movements, with each lift long enough and a last one."""
    times = time_s.tolist()
    was_down, earliest_press_s, now_s = False, -np.inf, -np.inf
    for index, is_down in enumerate((value >= DOWN_FROM).tolist()):
        now_s = times[index] = max(times[index], now_s, earliest_press_s if is_down else now_s)
        if was_down and not is_down:
            earliest_press_s = now_s + LEAST_WRITTEN_LIFT_S
        was_down = is_down
    if value[-1] > 0:
        return np.array([*times, max(last_release_s, now_s + LEAST_PRESS_S)]), np.append(value, 0)
    return np.array(times), value


def _is_unmarked(written: PlayedPedal, position_s: Floats) -> Bools:
    """The steps that lie in a long passage with no written pedal down."""
    if not len(written):
        return np.ones(len(position_s) - 1, bool)
    written = written.take(np.argsort(written.time_s, kind="stable"))
    edges_s = np.concatenate([[position_s[0] - 1], written.time_s, [position_s[-1] + 1]])
    is_free = np.append(True, written.value == 0) & (np.diff(edges_s) > UNMARKED_S)
    margin_s = 2 * LEAST_ADDED_LIFT_S
    first = np.searchsorted(written.time_s, position_s[:-1] - margin_s)
    return np.asarray(is_free[first] & (first == np.searchsorted(written.time_s, position_s[1:] + margin_s)))


def _press_and_lift(choices: Ints, position_s: Floats) -> Floats:
    """Alternating times of pressing and lifting. The foot goes down just after the keys, as pianists do."""
    padded = np.pad(choices, 1)
    is_down = padded != Pedalling.UP
    breaks = ~is_down[1:] | ~is_down[:-1] | (padded[1:] == Pedalling.CHANGE)
    pressed, lifted = np.flatnonzero(breaks & is_down[1:]), np.flatnonzero(breaks & is_down[:-1])
    press_s = position_s[pressed] + np.clip(0.4 * np.diff(position_s)[pressed], 0.025, 0.13)
    lift_s = np.minimum(
        position_s[lifted], np.append(press_s[1:], np.inf)[: len(lifted)] - LEAST_ADDED_LIFT_S
    )
    return np.asarray(np.column_stack([press_s, lift_s])[lift_s - press_s >= LEAST_PRESS_S].ravel())
