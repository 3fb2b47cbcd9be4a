"""A note list as a Score that the analysis can make sense of."""

from dataclasses import replace

import numpy as np

from melodia.formats.midi.codes import DRUM_CHANNEL
from melodia.formats.midi.recovery.draft import Draft
from melodia.formats.midi.recovery.played import gather_chords, is_played
from melodia.formats.midi.recovery.values import restore_values
from melodia.formats.notelist.fields import to_dbfs, to_keys
from melodia.formats.notelist.piece import NoteListSource, Piece, Player
from melodia.formats.notelist.timeline import Timeline
from melodia.level import DYNAMICS_DB, velocity_to_db
from melodia.notes import POSITION_DECIMALS, Notes
from melodia.score import Part, Score
from melodia.table import Bools, Floats
from melodia.timemap import TimeMap

MIDDLE_C = 60
QUARTER_RANGE_S = (0.36, 1.05)  # the tempos at which a listener would count the beat
SOFTEST_DB, LOUDEST_DB = -14.0, 10.0  # around the usual level; a wider range is squeezed into this
LEAST_QUARTERS = 1e-4
MOST_OVERHANG = 1.2  # times its value; a note typed longer than this is meant to ring on
TICKS_PER_QUARTER = 240  # how exactly typed times, such as 0.333, meet the grid


def build_score(piece: Piece, title: str, notices: list[str], text: object) -> Score:
    """The sounding notes of all but the effects. Each note's source index is its row in the timeline."""
    timeline = piece.timeline
    voices = [player for player in piece.players if not player.reading.is_fixed]
    count = len(timeline.section)
    part, keys, level_db = np.full(count, -1), np.zeros(count), np.zeros(count)
    for index, player in enumerate(voices):
        part[player.rows], keys[player.rows] = index, _keys(player)
    is_scaled = _fill_levels(level_db, voices, piece.full_scale)
    rows = np.flatnonzero(
        (part >= 0) & (piece.sounding_beats > 0) & timeline.has_start & np.isfinite(level_db)
    )
    if not len(rows):
        source = NoteListSource(piece, TimeMap.from_tempos(), text)
        return Score(Notes.build(), title=title, notices=tuple(notices), source=source)
    if len(scaled := rows[is_scaled[rows]]):
        level_db[scaled] = _around_mezzo_forte(level_db[scaled])

    offset_beats = timeline.section_beats[timeline.section]
    onset_beats = offset_beats + timeline.start_beats
    quarters_per_beat = _quarters_per_beat(onset_beats[rows], timeline.start_s[rows])
    tempo = _tempo(timeline, quarters_per_beat)
    onset = onset_beats[rows] * quarters_per_beat
    end_s = timeline.section_s[timeline.section] + timeline.to_seconds(
        timeline.start_beats + piece.sounding_beats
    )
    has_pitch = any(player.reading.pitch for player in voices)
    notes = Notes.build(
        onset,
        np.maximum(tempo.to_quarters(end_s[rows]) - onset, LEAST_QUARTERS),
        np.clip(np.rint(keys[rows]), 0, 127),
        level_db=level_db[rows],
        part=part[rows],
        source_index=rows,
    )
    parts = tuple(_part(player, is_drum=has_pitch and not player.reading.pitch) for player in voices)
    source = NoteListSource(piece, tempo, text)
    return _with_note_values(Score(notes, parts, tempo, title=title, notices=tuple(notices), source=source))


def _with_note_values(score: Score) -> Score:
    """Typed times are rounded and lengths are cut short, just as in a MIDI file."""
    draft = Draft(score, TICKS_PER_QUARTER)
    typed_end = draft.end.copy()
    if is_played(draft):  # or computed, so the score is not marked as a performance
        gather_chords(draft)
    else:
        draft.align_onsets()
        restore_values(draft)
    rings_on = typed_end - draft.onset > MOST_OVERHANG * (draft.end - draft.onset)
    draft.end = np.where(rings_on, typed_end, draft.end)
    return replace(score, notes=draft.notes())


def _part(player: Player, *, is_drum: bool) -> Part:
    name = f"instr {player.instrument.name}".encode(errors="replace").decode()
    return Part(name, channel=DRUM_CHANNEL * is_drum, is_piano=False, has_keys=False)


def _keys(player: Player) -> Floats:
    reading = player.reading
    if not reading.pitch:
        return np.full(len(player.rows), float(MIDDLE_C))
    keys = reading.keys
    if keys is None:
        keys = to_keys(reading.pitch.column(player.instrument.values), reading.pitch.unit)
    return np.where(np.isfinite(keys), keys, MIDDLE_C)


def _fill_levels(level_db: Floats, voices: list[Player], full_scale: float) -> Bools:
    """Set each note's level, NaN if it is silent. Returns the rows whose level is relative to full scale."""
    is_relative = np.zeros(len(level_db), bool)
    for instrument, rows, reading in voices:
        if not reading.amplitude:
            level_db[rows] = DYNAMICS_DB["mf"]
            continue
        values, unit = reading.amplitude.column(instrument.values), reading.amplitude.unit
        if unit == "velocity":
            level_db[rows] = velocity_to_db(np.where(values > 0, values, np.nan))
        else:
            level_db[rows] = to_dbfs(values, unit, full_scale) + 20 * np.log10(reading.gain)
            is_relative[rows] = True
    return is_relative


def _around_mezzo_forte(dbfs: Floats) -> Floats:
    level_db = dbfs - np.sort(dbfs)[len(dbfs) // 2]
    squeeze = np.where(level_db < 0, max(level_db.min() / SOFTEST_DB, 1), max(level_db.max() / LOUDEST_DB, 1))
    return np.asarray(DYNAMICS_DB["mf"] + level_db / squeeze)


def _quarters_per_beat(onset_beats: Floats, onset_s: Floats) -> float:
    """A beat may be a quarter note, a second or anything else, so the commonest step sets the note values."""
    steps = np.diff(np.sort(onset_beats))
    beat_s = np.ptp(onset_s) / max(np.ptp(onset_beats), 1e-9)
    steps = np.sort(steps[steps * beat_s > 0.04])
    if not len(steps):
        return 1.0
    alike = np.searchsorted(steps, steps * 1.02) - np.arange(len(steps))
    first = int(alike.argmax())
    pulse = float(steps[first : first + alike[first]].mean())
    twelfths = round(pulse * 12)
    if twelfths and abs(pulse * 12 - twelfths) < 0.02:
        is_note_value = 48 % twelfths == 0 or twelfths % 6 == 0
        pulse = 1.0 if is_note_value and (twelfths % 3 == 0 or abs(beat_s - 1) > 1e-6) else twelfths / 12
    shortest_s, longest_s = QUARTER_RANGE_S
    doublings = max(np.ceil(np.log2(shortest_s / (pulse * beat_s))), 0)
    halvings = max(np.ceil(np.log2(pulse * beat_s / longest_s)), 0)
    return float(2 ** (halvings - doublings) / pulse)


def _tempo(timeline: Timeline, quarters_per_beat: float) -> TimeMap:
    """The sections' tempos as one map, which meets a curve at every onset."""
    curved = timeline.is_curved & timeline.has_start
    beats = (timeline.section_beats[timeline.section] + timeline.start_beats)[curved]
    quarters = np.sort(np.append(timeline.section_beats, beats) * quarters_per_beat).round(POSITION_DECIMALS)
    seconds = np.sort(np.append(timeline.section_s, timeline.start_s[curved]))
    is_new = (np.diff(quarters, prepend=-1) > LEAST_QUARTERS) & (np.diff(seconds, prepend=-1) > 0)
    if is_new.sum() < 2:
        return TimeMap(np.array([0, quarters_per_beat]), np.array([0, timeline.beat_s[0]]))
    return TimeMap(quarters[is_new], seconds[is_new])
