"""Learning from files: solos to improvise like, or one tune to play back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from melodia.analysis import Attributes
from melodia.errors import MelodiaError
from melodia.formats import MIDI_SUFFIXES, read_score
from melodia.formats.midi import read_take
from melodia.interpretation import Interpretation
from melodia.jam.changes import MAX_BEATS_PER_BAR, NO_CHANGES, Changes
from melodia.jam.generator import Generator
from melodia.jam.harmony import NO_CHORD, pack_chord
from melodia.jam.model import MAX_TUNE_NOTES, Cue, Model
from melodia.jam.moments import Moments
from melodia.jam.network import GAPS, State, Weights
from melodia.jam.playing import local_pulse_bpm, on_free_grid, swung_beats, top_line
from melodia.jam.settings import Settings
from melodia.jam.solo import MAX_GAP_TICKS, TICKS_PER_BEAT, Solo
from melodia.jam.solo_table import TABLE_SUFFIXES, read_solo_table
from melodia.jam.training import Examples, Recipe, train
from melodia.notes import Notes
from melodia.performance import Performance
from melodia.runs import run_ends, run_starts
from melodia.score import Metre, Score
from melodia.table import Ints
from melodia.timemap import TimeMap

TUNE_ROUNDS = 6
_TUNE_ROUND = Recipe(
    epochs=80, learning_rate=3e-3, dropout=0.05, weight_decay=0, passage_notes=MAX_TUNE_NOTES
)


def files_in(paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """The paths, with each folder replaced by the files of these kinds that lie in it or below."""
    files = []
    for path in paths:
        inside = (
            each for each in sorted(path.rglob("[!.]*")) if each.suffix.lower() in suffixes and each.is_file()
        )
        found = list(inside) if path.is_dir() else [path]
        if not found:
            raise MelodiaError(f"{path}: holds no {' '.join(suffixes)} files")
        files += found
    return files


def midi_files(paths: Sequence[Path]) -> list[Path]:
    """The files, and the MIDI files in the folders."""
    return files_in(paths, MIDI_SUFFIXES)


def melody_rows(score: Score) -> Ints:
    """The rows of `score.notes` that are its tune, one note at a time."""
    is_main = score.notes.is_main
    rows = np.flatnonzero(Attributes(score).is_melody & is_main if is_main.any() else is_main)
    return rows[run_ends(score.notes.onset_quarters[rows])]


def read_solos(path: Path, changes: Changes | None = None) -> list[Solo]:
    """A table's solos, or the melody of a score or take. `changes` take the place of a score's own chords."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_solo_table(path)
    score = read_score(path)
    rows = melody_rows(score)
    if len(rows) < 2:
        raise MelodiaError(f"{path}: has no melody to learn")
    if score.is_performance and changes is None:
        playing = top_line(read_take(path).notes, 0)
        return [on_free_grid(playing, local_pulse_bpm(playing.gap_s))]
    metre = score.metres[0] if score.metres else Metre()
    beat_quarters = metre.pulse_quarters if metre.beat_unit > 4 else 1
    beats_per_bar = int(np.clip(round(metre.bar_quarters / beat_quarters), 1, MAX_BEATS_PER_BAR))
    ticks_per_quarter = TICKS_PER_BEAT / beat_quarters
    first_tick = round(-score.upbeat_quarters * ticks_per_quarter)
    notes = score.notes.take(rows)
    tick = first_tick + notes.onset_quarters * ticks_per_quarter
    if changes is None:
        starts = [
            first_tick,
            *(first_tick + chord.onset_quarters * ticks_per_quarter for chord in score.chords),
        ]
        chords = [NO_CHORD, *(pack_chord(chord.root, chord.intervals) for chord in score.chords)]
        length_ticks = (
            int(tick[-1]) + 2 - first_tick
        )  # so that an upbeat, which wraps round, lands past the end
        places = np.rint(starts).astype(np.int64).clip(0)
        changes = Changes(places, np.array(chords), length_ticks, beats_per_bar)
    tempo_bpm = np.clip(score.tempo.tempo_at(notes.onset_quarters) / beat_quarters, 1, 1000)
    return [changes.under(tick, notes.duration_quarters * ticks_per_quarter, notes.pitch, tempo_bpm)]


def as_learnable(tune: Solo) -> tuple[Solo, Cue]:
    """A tune at one tempo, with no wait longer than the network can choose, and the cue that starts it."""
    if not 2 <= len(tune) <= MAX_TUNE_NOTES:
        raise MelodiaError(
            f"a tune to play back must have from 2 to {MAX_TUNE_NOTES} notes, not {len(tune):,}"
        )
    gaps = np.diff(tune.tick).clip(1)
    gaps -= np.maximum(gaps - MAX_GAP_TICKS + TICKS_PER_BEAT - 1, 0) // TICKS_PER_BEAT * TICKS_PER_BEAT
    beats_per_bar = min(int(tune.beat.max()) + 1, MAX_BEATS_PER_BAR)
    first_tick = int(max(tune.beat[0], 0) * TICKS_PER_BEAT + tune.tick[0] % TICKS_PER_BEAT)
    tick = first_tick + np.r_[0, np.cumsum(gaps)]
    is_new = run_starts(tune.chord)
    changes = NO_CHANGES._replace(beats_per_bar=beats_per_bar, length_ticks=int(tick[-1]) + 1)
    changes = changes._replace(start_ticks=np.r_[0, tick[is_new][1:]], chords=tune.chord[is_new])
    cue = Cue(changes, first_tick, int(tune.pitch[0]), len(tune), int(tune.tempo_bpm[0]))
    held_ticks = np.minimum(tune.held_ticks, np.r_[gaps, MAX_GAP_TICKS])
    return changes.under(tick, held_ticks, tune.pitch, cue.tempo_bpm), cue


def recite(weights: Weights, cue: Cue) -> Solo:
    """Play from a cue, always taking the likeliest pitch, gap and length."""
    generator, state, notes = Generator(weights), State.blank(1), []
    moments = Moments.of(cue.changes.under([cue.first_tick], 1, cue.first_pitch, cue.tempo_bpm))
    for number in range(cue.notes):
        thought = generator.think(state, moments)
        pitch = thought.pitch_odds().argmax(axis=1) if number else np.array([cue.first_pitch])
        generator.memory.learn(moments, pitch)
        rhythm = thought.rhythm(pitch)
        gap = GAPS[thought.gap_odds(rhythm).argmax(axis=1)]
        held = GAPS[thought.held_odds(rhythm, gap).argmax(axis=1)]
        notes.append((moments.tick[0], held[0], pitch[0]))
        state, moments = thought.state, moments.after(pitch, held, gap, cue.changes)
    tick, held_ticks, pitches = np.transpose(notes)
    return cue.changes.under(tick, held_ticks, pitches, cue.tempo_bpm)


def recital(model: Model, settings: Settings, interpretation: Interpretation) -> Performance:
    """The model's tune as it plays it back, over its own chords or those of the settings."""
    if model.cue is None:
        raise MelodiaError("this --improviser knows no tune; teach it one with melodia train-jam --tune")
    line = recite(model.weights, model.cue._replace(changes=settings.changes or model.cue.changes))
    beats = swung_beats(line.tick / TICKS_PER_BEAT, settings.swing)
    ends = (line.tick + line.held_ticks) / TICKS_PER_BEAT
    ends[:-1] = np.where(line.held_ticks[:-1] >= np.diff(line.tick), beats[1:], ends[:-1])
    notes = Notes.build(beats, np.maximum(ends - beats, 1 / TICKS_PER_BEAT), line.pitch)
    metre = Metre(0, model.cue.changes.beats_per_bar or 4)
    score = Score(notes, tempo=TimeMap.from_tempos([0], [settings.tempo_bpm]), metres=(metre,))
    return replace(interpretation, pedal=False).perform(score)


def learn_tune(
    start: Weights, tune: Solo, seed: int = 0, progress: Callable[[int, int], None] = lambda done, total: None
) -> tuple[Model, int]:
    """Train until the tune comes back whole. Also returns how many notes have the right pitch, place and length."""
    tune, cue = as_learnable(tune)
    examples, weights, right = Examples([tune]), start, 0
    for round_ in range(TUNE_ROUNDS):
        trained = train(weights, examples, _TUNE_ROUND, seed + round_)
        weights = {
            name: layer.astype(np.float16).astype(np.float32) for name, layer in trained.items()
        }  # as saved
        played = recite(weights, cue)
        right = int(
            np.sum(
                (played.pitch == tune.pitch)
                & (played.tick == tune.tick)
                & (played.held_ticks == tune.held_ticks)
            )
        )
        progress(round_ + 1, TUNE_ROUNDS)
        if right == len(tune):
            break
    return Model(weights, cue), right
