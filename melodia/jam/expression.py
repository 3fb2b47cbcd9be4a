"""Playing an answer with the expression that one of melodia's performers gives it."""

from dataclasses import replace

import numpy as np

from melodia.deviations import Deviations
from melodia.formats.midi import timed_messages
from melodia.interpretation import Interpretation
from melodia.jam.harmony import NO_CHORD, root_of, tones_of
from melodia.jam.playing import TOGETHER_S, Playing, written_beats
from melodia.jam.solo import TICKS_PER_BEAT, Solo
from melodia.level import db_to_velocity, velocity_to_db
from melodia.live.held import is_release, is_strike
from melodia.live.streams import Timed
from melodia.notes import Notes
from melodia.performance import Performance, PlayedNotes
from melodia.rendering import render
from melodia.runs import run_starts
from melodia.score import ChordSymbol, Metre, Part, Score
from melodia.timemap import TimeMap

MOST_SHIFT_WITH_BAND_S = 0.02


def with_expression(
    playing: Playing, line: Solo, interpretation: Interpretation, share: float, beats_per_bar: int
) -> Playing:
    """The playing, changed by a share of all that the performer does to the written line.

    With a band, which `beats_per_bar` stands for, the rubato is held to a lean before or behind the beat.
    """
    score = _written(line, beats_per_bar)
    played = (
        replace(interpretation, tempo=None, keep_tempo=beats_per_bar > 0, pedal=False).perform(score).notes
    )
    onset_s = score.tempo.to_seconds(score.notes.onset_quarters)
    length_s = score.tempo.to_seconds(score.notes.end_quarters) - onset_s
    shift_s = share * (played.onset_s - onset_s)
    shift_s = MOST_SHIFT_WITH_BAND_S * np.tanh(shift_s / 0.05) if beats_per_bar else shift_s - shift_s[0]
    gap_s = playing.gap_s + np.diff(shift_s, prepend=0)
    gap_s[1:] = np.maximum(gap_s[1:], np.minimum(playing.gap_s[1:], TOGETHER_S))
    held_s = playing.held_s * ((played.release_s - played.onset_s) / length_s).clip(0.4, 1.3) ** share
    level_db = velocity_to_db(playing.velocity) + share * (played.level_db - played.level_db.mean())
    return replace(playing, gap_s=gap_s, held_s=held_s, velocity=db_to_velocity(level_db))


def _written(line: Solo, beats_per_bar: int) -> Score:
    beats = written_beats(line.tick)
    beats -= beats[0] // 1 - max(line.beat[0], 0)
    held = line.held_ticks / TICKS_PER_BEAT
    room = np.r_[np.diff(beats), held[-1]]
    changes = np.flatnonzero(run_starts(line.chord) & (line.chord != NO_CHORD))
    chords = zip(
        beats[changes].tolist(),
        root_of(line.chord[changes]).tolist(),
        line.chord[changes].tolist(),
        strict=True,
    )
    return Score(
        Notes.build(beats, np.where(room - held < 0.5, room, held), line.pitch, staff=1),
        tempo=TimeMap.from_tempos([0], line.tempo_bpm[:1]),
        metres=(Metre(0, beats_per_bar or 4),),
        chords=tuple(ChordSymbol(onset, root, tuple(tones_of(chord))) for onset, root, chord in chords),
    )


def strokes_of(playing: Playing) -> PlayedNotes:
    """Every key of some playing. The notes beneath the line are a little softer."""
    event, pitch = playing.keys()
    onset_s = playing.onset_s[event]
    level_db = velocity_to_db(playing.velocity[event]) - 3.0 * (pitch < playing.pitch[event])
    return PlayedNotes(onset_s, onset_s + playing.held_s[event], pitch, level_db, np.zeros_like(pitch))


def as_performance(strokes: PlayedNotes, empty: Score) -> Performance:
    """Key strokes, from time 0 on, in a score that gives their parts, tempo and so on."""
    onset, end = (
        empty.tempo.to_quarters(seconds.clip(0)) for seconds in (strokes.onset_s, strokes.release_s)
    )
    notes = Notes.build(
        onset, np.maximum(end - onset, 1e-3), strokes.pitch, level_db=strokes.level_db, part=strokes.part
    )
    score = replace(empty, notes=notes)
    return render(score, Deviations.none(score))


def key_messages(strokes: PlayedNotes, parts: tuple[Part, ...]) -> list[Timed]:
    """The note-ons and note-offs that play some key strokes."""
    messages = timed_messages(as_performance(strokes, Score(Notes.build(), parts)))
    return [timed for timed in messages if is_strike(timed[1]) or is_release(timed[1])]
