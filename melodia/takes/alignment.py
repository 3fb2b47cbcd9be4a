"""Matching a take to its score, note by note."""

from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError
from melodia.performance import Performance
from melodia.runs import window_mean
from melodia.score import Score
from melodia.table import Bools, Floats, Ints
from melodia.takes.following import build_chords, follow
from melodia.takes.pairing import pair_notes
from melodia.takes.route import Route, find_route
from melodia.takes.series import group_median
from melodia.timemap import TimeMap

MIN_AGREEMENT = 0.6
CUT_CHORDS = 8  # a longer run of chords passed over was left out, not fumbled
SPREAD_S = 0.22  # a note's timing spread is this, and a share of its length
SPREAD_PER_LENGTH = 0.4
DECORATION_WORTH = 0.9  # so that a main note wins a stroke that both could have
LEAST_FIT = 0.35  # a right note with fewer right ones around it is chance
ROUNDS = 2  # of pairing notes, each on the clock that the last one gave


class Alignment(NamedTuple):
    """Which note of a take plays each note of a score."""

    played: Ints  # for each row of score.notes, the row of take.notes or -1; unisons share a stroke
    agreement: float  # from 0 to 1: how well the take fits the passages that it plays

    @property
    def is_matched(self) -> Bools:
        """Which notes of the score were played."""
        return self.played >= 0

    def pick(self, column: Floats | Ints) -> Floats:
        """A column of the take's notes in the score's order, with NaN for notes not played."""
        return np.append(column.astype(np.float64), np.nan)[self.played]


class _Written(NamedTuple):
    """The score's strokes in the order played, on a written clock that runs on across jumps."""

    pitch: Ints
    is_main: Bools
    chord: Ints
    chord_s: Floats  # one value for each chord
    sounding_s: Floats
    length_s: Floats


def align(score: Score, take: Performance, name: str = "the take") -> Alignment:
    """Match a take to its score. A take of other music is refused under `name`."""
    if not len(take.notes):
        raise MelodiaError(f"{name}: has no notes")
    if not score.notes.is_main.any():
        raise MelodiaError(f"{score.path or 'the score'}: has no notes to match a take to")
    alignment = match_notes(score, take)
    if alignment.agreement < MIN_AGREEMENT:
        raise MelodiaError(
            f"{name}: not a take of this score: only {alignment.agreement:.0%} of the notes agree; "
            "is it another piece, or in another key?"
        )
    return alignment


def match_notes(score: Score, take: Performance) -> Alignment:
    """The best alignment there is, however poor."""
    notes = score.notes
    if not notes.is_main.any() or not len(take.notes):
        return Alignment(np.full(len(notes), -1), 0.0)
    in_time = np.lexsort((take.notes.pitch, take.notes.onset_s))
    pitch, onset_s = take.notes.pitch[in_time], take.notes.onset_s[in_time]
    strokes, stroke_of_note = _strokes(score)
    route = find_route(notes.pitch[strokes], pitch)
    written = _unfold(score, strokes[route.rows], route.passage)
    found, agreement = _match(written, route, pitch, onset_s)

    # Of a passage played twice but written once, the longer run-through counts: it is written last.
    hits = np.flatnonzero(found >= 0)
    hits = hits[np.argsort(np.bincount(route.passage[hits])[route.passage[hits]], kind="stable")]
    played = np.full(len(strokes), -1)
    played[route.rows[hits]] = in_time[found[hits]]
    return Alignment(played[stroke_of_note], agreement)


def _strokes(score: Score) -> tuple[Ints, Ints]:
    """One row for each key stroke, in sounding order, and each note's stroke: voices in unison share one."""
    notes = score.notes
    when = np.where(notes.is_main, notes.onset_quarters, notes.sounding_onset_quarters)
    order = np.lexsort((notes.pitch, notes.is_main, when, notes.onset_quarters))
    keys = np.array([notes.onset_quarters, when, notes.is_main, notes.pitch])[:, order]
    is_new = np.r_[True, np.diff(keys).any(axis=0)]
    stroke_of_note = np.empty(len(notes), np.int64)
    stroke_of_note[order] = np.cumsum(is_new) - 1
    return order[is_new], stroke_of_note


def _unfold(score: Score, rows: Ints, passage: Ints) -> _Written:
    notes = score.notes.take(rows)
    onset_s = score.tempo.to_seconds(notes.onset_quarters)
    gap_s = np.diff(onset_s, prepend=onset_s[0] - 1)
    gap_s[np.diff(passage, prepend=0) > 0] = 0.5
    starts_chord = gap_s > 0
    chord, chord_s = np.cumsum(starts_chord) - 1, np.cumsum(gap_s[starts_chord])
    sounding_s = chord_s[chord] + score.tempo.to_seconds(notes.sounding_onset_quarters) - onset_s
    length_s = score.tempo.to_seconds(notes.end_quarters) - onset_s
    return _Written(notes.pitch, notes.is_main, chord, chord_s, sounding_s, length_s)


def _match(written: _Written, route: Route, pitch: Ints, onset_s: Floats) -> tuple[Ints, float]:
    """The played note of each written one, and how well they agree."""
    size = len(written.chord_s)
    sounds_in = np.maximum(np.searchsorted(written.chord_s, written.sounding_s, "right") - 1, 0)
    gap_s = np.diff(written.chord_s, prepend=0)
    chords = build_chords(written.chord, written.pitch, sounds_in, written.is_main, gap_s)
    near = written.chord[route.place]
    pace = _local_pace(written, route, onset_s)
    path = follow(chords, pitch, onset_s, near, 2 * route.block_notes, pace)

    cost = chords.key_costs[path, pitch]
    fit_around = window_mean(np.arange(len(cost), dtype=float), cost < 1, 4, 4)
    fits = np.flatnonzero((cost == 0) & (fit_around > LEAST_FIT))
    found = np.full(len(written.pitch), -1)
    if not len(fits):
        return found, 0.0
    first = fits[np.unique(path[fits] * 128 + pitch[fits], return_index=True)[1]]
    struck_s = group_median(path[first], onset_s[first], size)
    rows = np.flatnonzero(_is_reached(np.isfinite(struck_s))[written.chord])
    chord, is_main = written.chord[rows], written.is_main[rows]
    for _ in range(ROUNDS):
        clock = _clock(written.chord_s, struck_s)
        due_s = clock.to_seconds(written.sounding_s[rows])
        chord_due_s = clock.to_seconds(written.chord_s)
        room_s = np.gradient(chord_due_s)[chord] if size > 1 else 0
        held_s = clock.to_seconds(written.sounding_s[rows] + written.length_s[rows]) - due_s
        spread_s = SPREAD_S + SPREAD_PER_LENGTH * np.maximum(room_s, np.minimum(held_s, 1))
        worth = np.where(is_main, 1, DECORATION_WORTH)
        found[rows] = pair_notes(written.pitch[rows], due_s, spread_s, worth, pitch, onset_s)
        anchors = rows[is_main & (found[rows] >= 0)]
        if not len(anchors):
            break
        struck_s = group_median(written.chord[anchors], onset_s[found[anchors]], size)
    heard = len(first) / max(is_main.sum(), 1)
    explained = (found >= 0).sum() / len(pitch)
    return found, float(np.sqrt(heard * explained))


def _local_pace(written: _Written, route: Route, played_s: Floats) -> Floats:
    """Played over written time around each played note."""
    index, reach = np.arange(len(played_s)), 3 * route.block_notes
    if len(index) <= reach:
        return np.full(len(index), (played_s[-1] - played_s[0] + 1) / written.chord_s[-1])
    advance_s = np.diff(written.chord_s[written.chord[route.place]])
    written_s = np.append(0, np.cumsum(advance_s * (np.diff(route.passage[route.place]) == 0)))
    early, late = np.maximum(index - reach, 0), np.minimum(index + reach, index[-1])
    return np.asarray((played_s[late] - played_s[early] + 0.5) / (written_s[late] - written_s[early] + 0.5))


def _is_reached(is_struck: Bools) -> Bools:
    """The chords that lie in the passages played."""
    struck = np.flatnonzero(is_struck)
    gap = np.diff(struck, prepend=-CUT_CHORDS - 2, append=len(is_struck) + CUT_CHORDS + 1)
    return is_struck | (gap[np.searchsorted(struck, np.arange(len(is_struck)))] <= CUT_CHORDS)


def _clock(chord_s: Floats, struck_s: Floats) -> TimeMap:
    """From written to played seconds, through the chords struck."""
    known = np.isfinite(struck_s)
    written_s, played_s = chord_s[known], np.sort(struck_s[known])
    return TimeMap(
        np.r_[written_s[0] - 1, written_s, written_s[-1] + 1],
        np.r_[played_s[0] - 1, played_s, played_s[-1] + 1],
    )
