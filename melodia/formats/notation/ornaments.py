"""Plays out grace notes, rolled chords, ornaments and glissandi."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from melodia.formats.notation.figures import (
    Accidentals,
    Played,
    glissando_notes,
    measured_notes,
    ornament_notes,
)
from melodia.formats.notation.graces import Runs, grace_runs, place_graces, roll_chords, with_room
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.strokes import Stroke
from melodia.formats.notation.written import TREMOLOS, Sheet
from melodia.level import ACCENT_DB
from melodia.notes import POSITION_DECIMALS, Mark, Notes
from melodia.score import Key
from melodia.table import Bools, Floats
from melodia.timemap import TimeMap


def play_out(
    notes: Notes, strokes: Sequence[Stroke], tempo: TimeMap, sheet: Sheet, keys: Sequence[Key]
) -> tuple[Notes, TimeMap]:
    """The notes as they sound, and the tempo with room for long runs of grace notes.

    `strokes` match `notes` row for row.
    """
    runs = grace_runs(strokes)
    tempo = with_room(tempo, runs, strokes, notes)
    onset_s, end_s = tempo.to_seconds(notes.onset_quarters), tempo.to_seconds(notes.end_quarters)
    roll_chords(notes, strokes, onset_s, end_s)
    place_graces(runs, notes, strokes, tempo, onset_s, end_s)
    is_cut = notes.end_quarters < [stroke.end for stroke in strokes]  # by a breath or a caesura
    marks = notes.marks.copy()
    added: list[tuple[int, int, float, float]] = []
    for row, played in _figures(strokes, runs, tempo, sheet, keys, onset_s.tolist(), end_s.tolist(), is_cut):
        stroke = strokes[row]
        if is_cut[row]:
            played = [(pitch, a, min(b, end_s[row])) for pitch, a, b in played if a < end_s[row] - 1e-3]
        if len(played) < 2 or all(pitch != stroke.note.pitch for pitch, _, _ in played):
            continue
        struck_s = float(onset_s[row])
        own = min((p for p in played if p[0] == stroke.note.pitch), key=lambda p: abs(p[1] - struck_s))
        if stroke.figure_from == stroke.onset and not stroke.grace_rank:
            onset_s[row] = own[1]
        end_s[row] = own[2]
        marks[row] |= int(Mark.ORNAMENTED)
        added += [(row, *other) for other in played if other is not own and 0 <= other[0] <= 127]
        check_size(played_notes=len(strokes) + len(added))
    notes = replace(
        notes,
        marks=marks,
        sounding_onset_quarters=tempo.to_quarters(onset_s).round(POSITION_DECIMALS).clip(0),
        sounding_end_quarters=tempo.to_quarters(end_s).round(POSITION_DECIMALS),
    )
    return _with_added(notes, np.array(added).reshape(-1, 4), tempo), tempo


def _figures(
    strokes: Sequence[Stroke],
    runs: Runs,
    tempo: TimeMap,
    sheet: Sheet,
    keys: Sequence[Key],
    onset_s: list[float],
    end_s: list[float],
    is_cut: Bools,
) -> Iterator[tuple[int, Played]]:
    """The row and the notes of each stroke that is more than one note."""
    measured: list[int] = []
    free: list[int] = []
    for row, stroke in enumerate(strokes):
        if (stroke.ornament or stroke.spelled_out or stroke.glides_to) and stroke.end > stroke.onset:
            is_measured = stroke.spelled_out or (stroke.ornament and stroke.ornament.figure in TREMOLOS)
            (measured if is_measured else free).append(row)
    yield from zip(measured, measured_notes([strokes[row] for row in measured], tempo), strict=True)

    accidentals = Accidentals(sheet.bars)
    first_grace_s = {run: min(onset_s[row] for row in rows) for run, rows in runs.items()}
    spans = [
        (s.figure_from, s.glides_to.onset if s.glides_to else s.end) for s in map(strokes.__getitem__, free)
    ]
    for row, (from_s, goal_s) in zip(free, tempo.to_seconds(spans).tolist(), strict=True):
        stroke, note = strokes[row], strokes[row].note
        signatures = bisect_right(keys, stroke.onset, key=lambda key: key.onset_quarters)
        sharps = keys[signatures - 1].sharps if signatures else 0
        goal = None if stroke.ornament else stroke.glides_to
        start_s, stop_s = max(from_s, onset_s[row]), goal_s if goal and not is_cut[row] else end_s[row]
        closing_s = first_grace_s.get((note.part, note.voice, goal.onset if goal else stroke.end), stop_s)
        stop_s = max(min(stop_s, closing_s), (start_s + stop_s) / 2)
        if goal:
            yield (
                row,
                glissando_notes(note.pitch, goal.note.pitch, sheet.parts[note.part], sharps, start_s, stop_s),
            )
        elif stroke.ornament:
            pitches = accidentals.neighbours(note, stroke.ornament, stroke.bar, sharps)
            is_held = stroke.figure_from > stroke.onset
            yield row, ornament_notes(stroke.ornament.figure, pitches, start_s, stop_s, is_held=is_held)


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
