"""Learning one tune by heart, and playing it back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from melodia.devices.keys import fold_into_range
from melodia.errors import MelodiaError
from melodia.interpretation import Interpretation
from melodia.jam.changes import MAX_BEATS_PER_BAR, NO_CHANGES, Changes
from melodia.jam.generator import PITCHES, Generator
from melodia.jam.lines import draw
from melodia.jam.model import MAX_TUNE_NOTES, Cue, Model
from melodia.jam.moments import MAX_LEAP, Moments
from melodia.jam.network import GAPS, State, Weights
from melodia.jam.playing import swung_beats
from melodia.jam.settings import Settings
from melodia.jam.solo import MAX_GAP_TICKS, TICKS_PER_BEAT, Solo
from melodia.jam.training import Examples, Recipe, train
from melodia.notes import Notes
from melodia.performance import Performance
from melodia.runs import run_starts
from melodia.score import Metre, Score
from melodia.table import Ints
from melodia.timemap import TimeMap

TUNE_ROUNDS = 12
_TUNE_ROUND = Recipe(
    epochs=80, learning_rate=3e-3, dropout=0.05, weight_decay=0, passage_notes=MAX_TUNE_NOTES
)


def as_learnable(tune: Solo) -> tuple[Solo, Cue]:
    """A tune at one tempo, with only waits and leaps that the network can choose, and its cue."""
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
    return changes.under(tick, held_ticks, _within_reach(tune.pitch), cue.tempo_bpm), cue


def _within_reach(pitch: Ints) -> Ints:
    """Each note moved by octaves to within MAX_LEAP of the one before: one miss would derail the rest."""
    reached = [pitch[:1]]
    for each in pitch[1:, None]:
        last = int(reached[-1][0])
        reached.append(fold_into_range(each, last - MAX_LEAP, last + MAX_LEAP))
    return np.concatenate(reached)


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


def recomposed(weights: Weights, tune: Solo, changes: Changes, seed: int) -> Solo:
    """The tune's rhythm and range, with pitches drawn anew over other chords."""
    generator, state, random = Generator(weights), State.blank(1), np.random.default_rng(seed)
    line, pitches = changes.under(tune.tick, tune.held_ticks, tune.pitch, tune.tempo_bpm), []
    in_range = (tune.pitch.min() - 2 <= np.arange(PITCHES)) & (np.arange(PITCHES) <= tune.pitch.max() + 2)
    moments = Moments.of(line).take(slice(1))
    for held_ticks, gap_ticks in zip(
        line.held_ticks[:, None], np.roll(line.gap_ticks, -1)[:, None], strict=True
    ):
        thought = generator.think(state, moments)
        pitches.append(draw(thought.pitch_odds() * in_range, random))
        state, moments = thought.state, moments.after(pitches[-1], held_ticks, gap_ticks, changes)
    return replace(line, pitch=np.concatenate(pitches))


def recital(model: Model, settings: Settings, interpretation: Interpretation) -> Performance:
    """The model's tune as it plays it back, or a new melody to its rhythm if the settings have chords."""
    if model.cue is None:
        raise MelodiaError("this --improviser knows no tune; teach it one with melodia train-jam --tune")
    line = recite(model.weights, model.cue)
    if settings.changes:
        line = recomposed(model.weights, line, settings.changes, settings.seed)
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
    """Train until the tune comes back whole. Also counts the notes right in pitch, place and length."""
    learnable, cue = as_learnable(tune)
    examples, weights = Examples([learnable]), start
    for round_ in range(TUNE_ROUNDS):
        trained = train(weights, examples, _TUNE_ROUND, seed + round_)
        # Rounded as the saved model will be.
        weights = {name: layer.astype(np.float16).astype(np.float32) for name, layer in trained.items()}
        played = recite(weights, cue)
        is_in_time = (played.tick == learnable.tick) & (played.held_ticks == learnable.held_ticks)
        progress(round_ + 1, TUNE_ROUNDS)
        if (is_in_time & (played.pitch == learnable.pitch)).all():
            break
    return Model(weights, cue), int(np.sum(is_in_time & (played.pitch == tune.pitch)))
