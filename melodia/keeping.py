"""Limits that keep a performer to what the score says: its dynamics, tempo, touch and order of notes."""

from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.timeline import Timeline
from melodia.notes import Mark
from melodia.pedalling import pedalled_steps
from melodia.runs import group_mean, range_sum, run_starts, window, window_mean
from melodia.table import Floats, Ints

LEAST_SLOWING = 0.15  # of the log of the written tempo, against the seconds before
SLOWING_REACH_S = 6.0
MAX_SHIFT_MS = 45.0
MAX_SHIFT_SHARE = 0.3  # of the time to the chord before or after, so that runs keep their order
SOFTEST_DB, LOUDEST_DB = -13.0, 16.0  # velocities 20 and 119
PASSAGE_REACH_S = 1.5
MAX_LIFT_DB = 4.0  # so that a written pianissimo stays soft, however loud the rest is
FAINT_DETAIL_DB = 1.0
LEAST_ACCENT_DB = 1.5
LEAST_CONTRAST_DB = 2.0  # just under one dynamic mark
LEAST_CONTRAST_SHARE = 1 / 3
CONTRAST_REACHES_S = (6.0, 3.0, PASSAGE_REACH_S)  # on each side of a change
MOST_PASSAGE_NOTES = 500  # so that the work stays linear in the densest music
FADE_S = 4.0
MOST_ROUNDS = 6
# Key-down time as a share of the written value:
SHORTEST, LONGEST = 0.1, 2.0
LONGEST_STACCATO = 0.6
SHORTEST_JOINED = 1.0  # under a slur or tenuto, unless the pedal joins the notes
OTHER_INSTRUMENT_SHARE = 0.25  # of a pianist's shortening, which relies on the pedal and on strings that ring
MAX_OVERLAP_S = 0.25


class Leeway(NamedTuple):
    """How far a performer may stray from written dynamics."""

    passage_db: float  # either way
    compression: float  # or else this share of the way to the piece's mean level
    is_terraced: bool = False  # whether a passage ends at each sudden change of written level


def mean_before_close(per_step: Floats, timeline: Timeline, close_from_s: float) -> float:
    """The mean over time. The close is left out, or making up for its ritardando would hurry the rest."""
    step_s = timeline.step_s * (timeline.onset_s <= close_from_s)
    return float(np.average(per_step, weights=step_s + 1e-15))


def least_log_stretch(timeline: Timeline) -> Floats:
    """For each step, how far it may be hurried: a written slowing may be halved but not undone."""
    held_back = timeline.slowness - window_mean(timeline.onset_s, timeline.slowness, SLOWING_REACH_S, 0)
    return np.where(held_back > LEAST_SLOWING, -held_back / 2, -np.inf)


def kept_shift_ms(shift_ms: Floats, timeline: Timeline) -> Floats:
    """Shifts of the main notes that move them only within their chord."""
    step = timeline.first
    shift_ms = shift_ms - group_mean(step, shift_ms, timeline.step_count)[step]
    room_s = np.minimum(timeline.step_s, np.append(np.inf, timeline.step_s[:-1]))
    limit_ms = np.minimum(1000 * MAX_SHIFT_SHARE * room_s[step], MAX_SHIFT_MS)
    return np.asarray(shift_ms.clip(-limit_ms, limit_ms))


def kept_level_db(wanted_db: Floats, timeline: Timeline, leeway: Leeway) -> Floats:
    """What to add to the main notes to play the wanted levels about the written mean.

    Where dynamics are written, each passage stays close to them and accents stand out.
    """
    written, onset_s = timeline.main.level_db, timeline.onset_s[timeline.first]
    change = wanted_db - wanted_db.mean() - (written - written.mean())
    if leeway.is_terraced:
        changes = _sudden_changes(timeline, PASSAGE_REACH_S).change
        onset_s = onset_s + 2 * PASSAGE_REACH_S * np.bincount(changes, minlength=len(written)).cumsum()

    def nearby(values: Floats) -> Floats:
        return window_mean(onset_s, values, PASSAGE_REACH_S, PASSAGE_REACH_S)

    if np.ptp(written) > 0:
        detail = written - nearby(written)  # what is written note by note, as a piano roll's velocities are
        undone = -nearby((change - nearby(change)) * detail) / (nearby(detail**2) + FAINT_DETAIL_DB**2)
        change += np.maximum(undone - leeway.compression, 0) * detail
        passage, inward = nearby(change), -leeway.compression * nearby(written - written.mean())
        lowest, highest = np.minimum(inward, -leeway.passage_db), inward.clip(leeway.passage_db, MAX_LIFT_DB)
        change -= passage - passage.clip(lowest, highest)
    level = written + change
    level = np.where(
        timeline.main.has(Mark.ACCENT), np.maximum(level, nearby(level) + LEAST_ACCENT_DB), level
    )
    return _playable(level, written) - written


def kept_articulation(share: Floats, wanted_pedal: Ints, pedal: Ints, attributes: Attributes) -> Floats:
    """The main notes' articulation, from the share of its written value for which a pianist would hold each.

    Where the wanted pedal is not played, fingers hold what it would have.
    """
    timeline, main = attributes.timeline, attributes.timeline.main
    is_piano, is_staccato = attributes.score.is_piano[timeline.main_rows], main.has(Mark.STACCATO)
    is_pedalled = is_piano & pedalled_steps(attributes.score, pedal)[timeline.first]
    is_free = is_pedalled | is_staccato | (is_piano & (wanted_pedal[timeline.first] == 0))
    share = share.clip(SHORTEST, LONGEST)
    share = np.where(is_free, share, 1 + OTHER_INSTRUMENT_SHARE * np.minimum(share - 1, 0))
    is_joined = main.has(Mark.SLURRED | Mark.TENUTO) & ~is_pedalled & (timeline.length_s > 0.15)
    share = np.where(is_joined, np.maximum(share, SHORTEST_JOINED), share)
    longest = np.where(is_staccato, LONGEST_STACCATO, 1 + MAX_OVERLAP_S / np.maximum(timeline.length_s, 1e-6))
    keeps_length = main.has(Mark.ORNAMENTED) | attributes.score.is_performance
    return np.where(
        keeps_length, 0, np.minimum(share, longest) / np.maximum(timeline.sounding_share, 0.05) - 1
    )


def restored_contrast_db(level_db: Floats, attributes: Attributes) -> Floats:
    """What to add to each note's deviation so that a third of every written change of dynamics is heard.

    It is 0 unless such a change would be lost. It then moves the passage after the change, and fades.
    """
    timeline = attributes.timeline
    written, onset_s = timeline.main.level_db, timeline.onset_s[timeline.first]
    if not np.ptp(written):
        return np.zeros(len(level_db))
    wanted = written + level_db[timeline.main_rows]
    played, contrasts = wanted.copy(), [_sudden_changes(timeline, reach_s) for reach_s in CONTRAST_REACHES_S]
    for changes in contrasts * MOST_ROUNDS:  # restoring one change can weaken its neighbour
        heard_db = _contrast_db(played, changes.first, changes.change, changes.stop)
        is_lost = heard_db / changes.written_db < LEAST_CONTRAST_SHARE - 0.01
        for first, change, stop, written_db in zip(*(column[is_lost] for column in changes), strict=True):
            now_db = played[change:stop].mean() - played[first:change].mean()
            lack_db = LEAST_CONTRAST_SHARE * written_db - now_db
            if lack_db * written_db > 0:
                since_s = onset_s[change : stop + MOST_PASSAGE_NOTES] - onset_s[stop - 1]
                played[change : change + len(since_s)] += np.interp(since_s, [0, FADE_S], [lack_db, 0])
    return np.asarray((_playable(played, wanted) - wanted)[attributes.principal])


def _playable(level_db: Floats, before_db: Floats) -> Floats:
    """No note is moved out of a piano's usual range, or further out than it was."""
    return np.asarray(level_db.clip(np.minimum(before_db, SOFTEST_DB), np.maximum(before_db, LOUDEST_DB)))


class _Changes(NamedTuple):
    """Changes of written level. Each compares the main notes [first, change) with [change, stop)."""

    first: Ints
    change: Ints
    stop: Ints
    written_db: Floats


def _contrast_db(level_db: Floats, first: Ints, change: Ints, stop: Ints) -> Floats:
    before_db, after_db = (range_sum(level_db, a, b) / (b - a) for a, b in ((first, change), (change, stop)))
    return after_db - before_db


def _sudden_changes(timeline: Timeline, reach_s: float) -> _Changes:
    """Where the written level jumps from one chord to the next, and stays there."""
    written, chords = timeline.main.level_db, np.flatnonzero(run_starts(timeline.first))
    change, (firsts, stops) = chords[1:], window(timeline.onset_s[timeline.first], reach_s, reach_s)
    first = np.maximum(firsts[change - 1], change - MOST_PASSAGE_NOTES)
    stop = np.minimum(stops[change], change + MOST_PASSAGE_NOTES)
    jump_db = _contrast_db(written, chords[:-1], change, np.append(chords, len(written))[2:])
    lasting_db = _contrast_db(written, first, change, stop)
    counts = np.minimum(np.abs(jump_db), np.sign(jump_db) * lasting_db) >= LEAST_CONTRAST_DB
    return _Changes(first[counts], change[counts], stop[counts], lasting_db[counts])
