"""Plays out grace notes, rolled chords and ornaments at speeds that a hand can manage."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.notation.strokes import Stroke
from melodia.formats.notation.tempo import lengthened
from melodia.formats.notation.written import TREMOLOS, Bar, Figure, Note, Ornament, alter_in_key, pitch_of
from melodia.level import ACCENT_DB
from melodia.notes import Mark, Notes
from melodia.score import MAX_NOTES
from melodia.table import Floats
from melodia.timemap import TimeMap

GRACE_S = 0.075
SHORTEST_GRACE_S = 0.05  # a longer run of grace notes holds back the beat instead
ORNAMENT_NOTE_S = 0.075
SHORTEST_ORNAMENT_NOTE_S = 0.04
REPEATED_KEY_S = 0.1
ROLL_STEP_S = 0.04
LONG_NOTE_S = 0.7  # a turn on a longer note comes at its end
MOST_NOTES_SEARCHED = 1000  # of a bar, for an earlier accidental

# Steps from the written note: 1 is its upper neighbour.
_SHAPES = {
    Figure.MORDENT: (0, -1, 0),
    Figure.INVERTED_MORDENT: (0, 1, 0),
    Figure.TURN: (1, 0, -1, 0),
    Figure.INVERTED_TURN: (-1, 0, 1, 0),
}
_DELAYED = {Figure.DELAYED_TURN: Figure.TURN, Figure.DELAYED_INVERTED_TURN: Figure.INVERTED_TURN}

_Played = list[tuple[int, float, float]]  # pitch, onset and end in seconds


def play_out(
    notes: Notes, strokes: Sequence[Stroke], tempo: TimeMap, bars: Sequence[Bar], sharps: Sequence[int]
) -> tuple[Notes, TimeMap]:
    """The notes as they sound, and the tempo with room for long runs of grace notes.

    `strokes` match `notes` row for row, and `sharps` is the key signature at each.
    """
    runs = _grace_runs(strokes)
    tempo = _with_room(tempo, runs, strokes, notes)
    onset_s, end_s = tempo.to_seconds(notes.onset_quarters), tempo.to_seconds(notes.end_quarters)
    _roll_chords(notes, strokes, onset_s, end_s)
    _place_graces(runs, notes, strokes, tempo, onset_s, end_s)
    marks, figure_from_s = notes.marks.copy(), tempo.to_seconds([stroke.figure_from for stroke in strokes])
    added: list[tuple[int, int, float, float]] = []
    for row, stroke in enumerate(strokes):
        if not (stroke.ornament or stroke.spelled_out) or stroke.end == stroke.onset:
            continue
        start = max(figure_from_s[row], onset_s[row])
        closing = runs.get((stroke.note.part, stroke.note.voice, stroke.end), [])
        stop = max(min([end_s[row], *onset_s[closing]]), (start + end_s[row]) / 2)
        if (stop - start) / ORNAMENT_NOTE_S + len(added) > MAX_NOTES:
            raise MelodiaError(f"with its ornaments, more notes than the limit of {MAX_NOTES:,}")
        if stroke.spelled_out or not stroke.ornament:
            played = _as_spelled(stroke, tempo)
        elif stroke.ornament.figure in TREMOLOS:
            played = _tremolo(stroke, stroke.ornament, tempo)
        else:
            pitches = _neighbours(stroke.note, stroke.ornament, bars[stroke.bar], sharps[row])
            played = _figure(
                stroke.ornament.figure, pitches, start, stop, is_held=stroke.figure_from > stroke.onset
            )
        if len(played) < 2 or all(pitch != stroke.note.pitch for pitch, _, _ in played):
            continue
        own = min((p for p in played if p[0] == stroke.note.pitch), key=lambda p: abs(p[1] - onset_s[row]))
        if stroke.figure_from == stroke.onset and not stroke.grace_rank:
            onset_s[row] = own[1]
        end_s[row] = own[2]
        marks[row] |= int(Mark.ORNAMENTED)
        added += [(row, *other) for other in played if other is not own and 0 <= other[0] <= 127]
    notes = replace(
        notes,
        marks=marks,
        sounding_onset_quarters=tempo.to_quarters(onset_s).round(6).clip(0),
        sounding_end_quarters=tempo.to_quarters(end_s).round(6),
    )
    return _with_added(notes, np.array(added).reshape(-1, 4), tempo), tempo


def _with_added(notes: Notes, added: Floats, tempo: TimeMap) -> Notes:
    principals = notes.take(added[:, 0].astype(np.int64))
    extra = replace(
        principals,
        duration_quarters=np.zeros(len(added)),
        pitch=added[:, 1].astype(np.int64),
        sounding_onset_quarters=tempo.to_quarters(added[:, 2]).clip(0),
        sounding_end_quarters=tempo.to_quarters(added[:, 3]),
        level_db=principals.level_db - ACCENT_DB * principals.has(Mark.ACCENT),
        marks=np.full(len(added), int(Mark.ORNAMENT)),
    )
    columns: dict[str, Floats] = Notes.join([notes, extra]).columns()
    return Notes.build(**columns)


def _grace_runs(strokes: Sequence[Stroke]) -> dict[tuple[int, int, float], list[int]]:
    """The rows of the grace notes before each place, by part, voice and that place."""
    runs = defaultdict(list)
    for row, stroke in enumerate(strokes):
        if stroke.grace_rank:
            runs[stroke.note.part, stroke.note.voice, stroke.onset].append(row)
    return runs


def _onsets_before(notes: Notes, places: Floats) -> Floats:
    return notes.onset_quarters[np.maximum(np.searchsorted(notes.onset_quarters, places) - 1, 0)]


def _with_room(
    tempo: TimeMap, runs: dict[tuple[int, int, float], list[int]], strokes: Sequence[Stroke], notes: Notes
) -> TimeMap:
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


def _place_graces(
    runs: dict[tuple[int, int, float], list[int]],
    notes: Notes,
    strokes: Sequence[Stroke],
    tempo: TimeMap,
    onset_s: Floats,
    end_s: Floats,
) -> None:
    """Put grace notes just before their beat, or on it at the very start, where there is no before."""
    places = np.array([place for _, _, place in runs])
    times_s = tempo.to_seconds(np.c_[places, _onsets_before(notes, places)]).tolist()
    for ((part, voice, place), rows), (beat_s, before_s) in zip(runs.items(), times_s, strict=True):
        count = max(strokes[row].grace_rank for row in rows)
        step_s = min(GRACE_S, max((beat_s - before_s) / (count + 1), SHORTEST_ORNAMENT_NOTE_S))
        first_s = beat_s - count * step_s
        if first_s < 0:
            here = range(*np.searchsorted(notes.onset_quarters, [place, place + 1e-6]))
            mains = [
                r
                for r in here
                if (notes.part[r], notes.voice[r]) == (part, voice) and not strokes[r].grace_rank
            ]
            first_s, step_s = beat_s, min([GRACE_S, *(end_s[mains] - beat_s) / 2 / count])
            onset_s[mains] = np.maximum(onset_s[mains], beat_s + count * step_s)
        for row in rows:
            onset_s[row] = first_s + (strokes[row].grace_rank - 1) * step_s
            if strokes[row].end == strokes[row].onset:
                end_s[row] = onset_s[row] + step_s


def _roll_chords(notes: Notes, strokes: Sequence[Stroke], onset_s: Floats, end_s: Floats) -> None:
    chords = defaultdict(list)
    for row in np.flatnonzero(notes.has(Mark.ARPEGGIO) & notes.is_main).tolist():
        chords[strokes[row].note.part, strokes[row].onset].append(row)
    for rows in chords.values():
        if any(strokes[row].note.rolls_down for row in rows):
            rows.reverse()
        step_s = min(ROLL_STEP_S, (end_s[rows] - onset_s[rows]).min() / 2 / len(rows))
        onset_s[rows] += step_s * np.arange(len(rows))


def _neighbours(note: Note, ornament: Ornament, bar: Bar, sharps: int) -> dict[int, int]:
    """The pitches one step below, at and one step above a note."""
    pitches = {0: note.pitch}
    for way, written in ((1, ornament.above_semitones), (-1, ornament.below_semitones)):
        letter = (note.letter + way) % 7
        in_key = pitch_of(letter, 0, alter_in_key(letter, sharps))
        earlier = [
            (other.offset_quarters, other.pitch)
            for other in bar.notes[:MOST_NOTES_SEARCHED]
            if other.letter == letter
            and (other.part, other.staff) == (note.part, note.staff)
            and other.offset_quarters <= note.offset_quarters
            and abs(other.pitch - note.pitch) <= 3
        ]
        semitones = (way * ((max(earlier)[1] if earlier else in_key) - note.pitch) + 6) % 12 - 6
        pitches[way] = note.pitch + way * (written or min(max(semitones, 1), 2))
    return pitches


def _figure(
    figure: Figure, pitches: dict[int, int], start_s: float, stop_s: float, *, is_held: bool
) -> _Played:
    length_s = stop_s - start_s
    if figure is Figure.TRILL:
        shape = (0, 1) * max(round((length_s / ORNAMENT_NOTE_S - 1) / 2), 1) + (0,)
        step_s = length_s / len(shape)
    else:
        shape = _SHAPES[_DELAYED.get(figure, figure)]
        step_s = min(ORNAMENT_NOTE_S, length_s / (len(shape) + 0.5))
    onsets = [start_s + step_s * index for index in range(len(shape))]
    if shape[0] and (figure in _DELAYED or is_held or length_s > LONG_NOTE_S):
        step_s = min(1.3 * ORNAMENT_NOTE_S, length_s / 6)
        shape, onsets = (0, *shape), [start_s, *(stop_s - step_s * left for left in (4, 3, 2, 1))]
    if step_s < SHORTEST_ORNAMENT_NOTE_S / 2:
        return []
    return [(pitches[step], a, b) for step, a, b in zip(shape, onsets, [*onsets[1:], stop_s], strict=True)]


def _as_spelled(stroke: Stroke, tempo: TimeMap) -> _Played:
    """The hidden notes, after the note itself if they start later."""
    spans = [(hidden.note.pitch, hidden.onset, hidden.end) for hidden in stroke.spelled_out]
    if spans[0][1] > stroke.onset:
        spans.insert(0, (stroke.note.pitch, stroke.onset, spans[0][1]))
    seconds = tempo.to_seconds([span[1:] for span in spans]).tolist()
    return [(span[0], onset, end) for span, (onset, end) in zip(spans, seconds, strict=True)]


def _tremolo(stroke: Stroke, ornament: Ornament, tempo: TimeMap) -> _Played:
    """Strokes of the written value, or of the next longer one that can be played."""
    start, stop, length = stroke.figure_from, stroke.end, stroke.end - stroke.figure_from
    is_second = ornament.figure is Figure.TREMOLO_SECOND
    turns = 1 if ornament.figure is Figure.TREMOLO else 2
    if turns == 2:
        start, stop = (max(start - length, 0), stop) if is_second else (start, stop + length)
    count = max(round((stop - start) / ornament.stroke_quarters / turns), 1)
    seconds = float(np.diff(tempo.to_seconds([start, stop]))[0])
    while count > 1 and seconds / count < REPEATED_KEY_S:
        count //= 2
    edges = tempo.to_seconds(np.linspace(start, stop, count * turns + 1)).tolist()
    return [(stroke.note.pitch, edges[i], edges[i + 1]) for i in range(is_second, count * turns, turns)]
