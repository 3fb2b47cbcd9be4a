"""The sostenuto pedal, which holds just the keys that are down as it is pressed. The pianos share one."""

import numpy as np

from melodia.pedalling import DOWN_FROM
from melodia.performance import Performance, PlayedNotes
from melodia.runs import run_starts
from melodia.score import Score
from melodia.table import Floats
from melodia.timemap import TimeMap

CLEARANCE_S = 0.025  # between a key's release and a press

_MOVES = {bytes([0xB0 | channel, 66]) for channel in range(16)}  # as a score's events carry them


def releases_for_sostenuto(
    score: Score, time_map: TimeMap, written: PlayedNotes, release_s: Floats
) -> Floats:
    """Releases kept on their written side of each press, which would catch a legato and miss a staccato."""
    press_s, _ = _spans_s(score, time_map)
    if not len(press_s):
        return release_s
    following = np.searchsorted(press_s, written.release_s - 1e-9)
    before_s, after_s = np.r_[-np.inf, press_s][following], np.r_[press_s, np.inf][following]
    earliest_s = np.minimum(written.release_s, before_s + CLEARANCE_S)
    latest_s = np.maximum(written.release_s, after_s - CLEARANCE_S)
    kept_s = np.clip(release_s, np.where(before_s > written.onset_s, earliest_s, -np.inf), latest_s)
    return np.where(score.is_piano, kept_s, release_s)


def held_by_sostenuto_s(performance: Performance, notes: PlayedNotes) -> Floats:
    """When each note is let go: at its release, or at the pedal's lift if the pedal caught it."""
    score = performance.score
    press_s, lift_s = _spans_s(score, performance.time_map)
    latest = np.searchsorted(press_s, notes.release_s)
    is_piano = np.array([part.is_piano for part in score.parts], bool)[notes.part]
    is_caught = is_piano & (np.r_[-np.inf, press_s][latest] > notes.onset_s)
    until_s = np.minimum(np.r_[0, lift_s][latest], performance.duration_s)
    return np.where(is_caught, np.maximum(notes.release_s, until_s), notes.release_s)


def _spans_s(score: Score, time_map: TimeMap) -> tuple[Floats, Floats]:
    """The presses and their lifts. The last lift may be infinitely late."""
    moves = [event for event in score.events if event.data[:2] in _MOVES]
    moves.sort(key=lambda move: move.onset_quarters)
    is_down = np.array([False, *(move.data[2] >= DOWN_FROM for move in moves)])
    time_s = time_map.to_seconds([move.onset_quarters for move in moves])[run_starts(is_down)[1:]]
    return time_s[::2], np.append(time_s, np.inf)[1::2]
