"""When grace notes and the notes of rolled chords are struck."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from melodia.formats.notation.figures import SHORTEST_ORNAMENT_NOTE_S
from melodia.formats.notation.strokes import Stroke
from melodia.formats.notation.tempo import lengthened
from melodia.notes import Mark, Notes
from melodia.table import Floats
from melodia.timemap import TimeMap

GRACE_S = 0.075
SHORTEST_GRACE_S = 0.05  # a longer run of grace notes holds back the beat instead
ROLL_STEP_S = 0.04

Runs = dict[tuple[int, int, float], list[int]]  # rows by part, voice and place


def grace_runs(strokes: Sequence[Stroke]) -> Runs:
    """The rows of the grace notes before each place, by part, voice and that place."""
    runs = defaultdict(list)
    for row, stroke in enumerate(strokes):
        if stroke.grace_rank:
            runs[stroke.note.part, stroke.note.voice, stroke.onset].append(row)
    return runs


def _onsets_before(notes: Notes, places: Floats) -> Floats:
    return notes.onset_quarters[np.maximum(np.searchsorted(notes.onset_quarters, places) - 1, 0)]


def with_room(tempo: TimeMap, runs: Runs, strokes: Sequence[Stroke], notes: Notes) -> TimeMap:
    """Slow down before runs of grace notes, such as cadenzas, that do not fit after the note before."""
    counts: dict[float, int] = defaultdict(int)
    for (_, _, place), rows in runs.items():
        counts[place] = max(counts[place], *(strokes[row].grace_rank for row in rows))
    stops = np.array(sorted(place for place, count in counts.items() if count > 3))
    starts = _onsets_before(notes, stops)
    needed_s = np.array([(counts[place] + 1) * SHORTEST_GRACE_S for place in stops])
    lacking_s = needed_s - (tempo.to_seconds(stops) - tempo.to_seconds(starts))
    short = (lacking_s > 0) & (starts < stops)
    return lengthened(tempo, starts[short], stops[short], lacking_s[short])


def place_graces(
    runs: Runs,
    notes: Notes,
    strokes: Sequence[Stroke],
    tempo: TimeMap,
    onset_s: Floats,
    end_s: Floats,
) -> None:
    """Put grace notes just before their beat, or on it at the very start, where there is no before."""
    places = np.array([place for _, _, place in runs])
    times_s = tempo.to_seconds(np.c_[places, _onsets_before(notes, places)]).tolist()
    opening: Runs = defaultdict(list)  # the main notes that may have to wait
    longest_s = GRACE_S * max((strokes[row].grace_rank for rows in runs.values() for row in rows), default=0)
    for row in np.flatnonzero(tempo.to_seconds(notes.onset_quarters) < longest_s).tolist():
        if not (stroke := strokes[row]).grace_rank:
            opening[stroke.note.part, stroke.note.voice, stroke.onset].append(row)
    for ((part, voice, place), rows), (beat_s, before_s) in zip(runs.items(), times_s, strict=True):
        count = max(strokes[row].grace_rank for row in rows)
        step_s = min(GRACE_S, max((beat_s - before_s) / (count + 1), SHORTEST_ORNAMENT_NOTE_S))
        first_s = beat_s - count * step_s
        if first_s < 0:
            mains = opening[part, voice, place]
            first_s, step_s = beat_s, min([GRACE_S, *(end_s[mains] - beat_s) / 2 / count])
            onset_s[mains] = np.maximum(onset_s[mains], beat_s + count * step_s)
        for row in rows:
            onset_s[row] = first_s + (strokes[row].grace_rank - 1) * step_s
            if strokes[row].end == strokes[row].onset:
                end_s[row] = onset_s[row] + step_s


def roll_chords(notes: Notes, strokes: Sequence[Stroke], onset_s: Floats, end_s: Floats) -> None:
    """Spread the onsets of each rolled chord from its beat."""
    chords = defaultdict(list)
    for row in np.flatnonzero(notes.has(Mark.ARPEGGIO) & notes.is_main).tolist():
        chords[strokes[row].note.part, strokes[row].onset].append(row)
    for rows in chords.values():
        if any(strokes[row].note.rolls_down for row in rows):
            rows.reverse()
        step_s = min(ROLL_STEP_S, (end_s[rows] - onset_s[rows]).min() / 2 / len(rows))
        onset_s[rows] += step_s * np.arange(len(rows))
