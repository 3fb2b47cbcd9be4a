"""Scores and takes made up for the tests."""

import numpy as np

from melodia.deviations import Deviations
from melodia.notes import Notes
from melodia.performance import Performance, PlayedNotes, PlayedPedal
from melodia.score import Score
from melodia.takes import Piece, Take, align
from melodia.timemap import TimeMap


def music(bars=16, seed=0):
    """Random eighths over a bass in half notes: ten notes to the bar."""
    random = np.random.default_rng(seed)
    onset = np.r_[np.arange(8 * bars) / 2, np.arange(2 * bars) * 2]
    duration = np.r_[np.full(8 * bars, 0.5), np.full(2 * bars, 2)]
    pitch = np.r_[random.integers(60, 84, 8 * bars), random.integers(36, 56, 2 * bars)]
    return Score(Notes.build(onset, duration, pitch))


def in_a_row(*scores):
    starts = np.cumsum([0] + [score.positions_quarters[-1] for score in scores])
    notes = Notes.join([score.notes for score in scores])
    onset = notes.onset_quarters + np.repeat(starts[:-1], [len(score.notes) for score in scores])
    return Score(Notes.build(onset, notes.duration_quarters, notes.pitch))


def expression(score, seed):
    random = np.random.default_rng(seed)
    steps, notes = len(score.positions_quarters) - 1, len(score.notes)
    return Deviations(
        random.normal(0, 0.1, steps),
        np.zeros(steps, int),
        random.normal(0, 8, notes),
        random.normal(0, 3, notes),
        random.uniform(-0.6, -0.2, notes),
    )


def take_of(onset_s, pitch, held_s=0.2, level_db=0.0, pedal=()):
    """A take with its notes in the order given. `pedal` is pairs of seconds and value."""
    onset_s, pitch = np.array(onset_s, float), np.array(pitch, int)
    notes = PlayedNotes(onset_s, onset_s + held_s, pitch, np.zeros(len(pitch)) + level_db, 0 * pitch)
    time_s, value = np.reshape(pedal, (-1, 2)).T
    moves = PlayedPedal(time_s, np.zeros(len(value), int), value.astype(int))
    return Performance(Score(Notes.build()), TimeMap.from_tempos(), notes, notes.take(slice(0)), moves)


def steady(score, quarter_s=0.5, **options):
    return take_of(1 + quarter_s * score.notes.onset_quarters, score.notes.pitch, **options)


def piece_of(score, *takes):
    return Piece("piece", None, score, tuple(Take(None, take, align(score, take)) for take in takes))
