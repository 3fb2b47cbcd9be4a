"""What the generator knows when it picks a pitch, and the network inputs made from that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from melodia.jam.changes import Changes
from melodia.jam.codes import chord_circles, circles_of_thirds, duration_code
from melodia.jam.harmony import NO_CHORD, degree_of, is_chord_tone, is_tension
from melodia.jam.solo import MAX_GAP_TICKS, NO_METRE, TICKS_PER_BEAT, Solo
from melodia.table import Ints

Singles = NDArray[np.float32]

PAST_NOTES = 48
PAST_GAPS = 5
STARTING_PITCH = 64  # stands for the notes before the first
_ROWS_AT_ONCE = 2048
MAX_LEAP = 24
MOVES = np.arange(-MAX_LEAP, MAX_LEAP + 1)  # the network scores moves from the last pitch, in semitones


class Moments(NamedTuple):
    """One row for each note about to be played. Its place is settled; its pitch and length are not."""

    past_pitch: Ints  # (rows, PAST_NOTES), the latest last
    gap_ticks: Ints  # (rows, PAST_GAPS), ending with the wait for this note
    last_held_ticks: Ints
    last_chord: Ints
    chord: Ints
    tick: Ints
    beat: Ints
    tempo_bpm: Ints

    @classmethod
    def of(cls, solo: Solo) -> "Moments":
        """The moment before each note of a solo that has at least one."""
        gaps = solo.gap_ticks
        return cls(
            sliding_window_view(np.r_[np.full(PAST_NOTES, STARTING_PITCH), solo.pitch[:-1]], PAST_NOTES),
            sliding_window_view(np.r_[np.full(PAST_GAPS - 1, MAX_GAP_TICKS), gaps], PAST_GAPS),
            np.minimum(np.r_[1, solo.held_ticks[:-1]], gaps),
            np.r_[NO_CHORD, solo.chord[:-1]],
            solo.chord,
            solo.tick,
            solo.beat,
            solo.tempo_bpm,
        )

    @property
    def last_pitch(self) -> Ints:
        """The pitch that each move starts from."""
        return self.past_pitch[:, -1]

    def take(self, rows: Ints | slice) -> "Moments":
        """The chosen rows."""
        return Moments(*(column[rows] for column in self))

    def in_pieces(self) -> Iterator[tuple[slice, "Moments"]]:
        """A few rows at a time, since the inputs made from them are large."""
        for first in range(0, len(self.tick), _ROWS_AT_ONCE):
            yield (rows := slice(first, first + _ROWS_AT_ONCE)), self.take(rows)

    def after(self, pitch: Ints, held_ticks: Ints, gap_ticks: Ints, changes: Changes) -> "Moments":
        """The next moments, once these notes have been chosen."""
        tick = self.tick + gap_ticks
        return Moments(
            np.concatenate([self.past_pitch[:, 1:], pitch[:, None]], axis=1),
            np.concatenate([self.gap_ticks[:, 1:], gap_ticks[:, None]], axis=1),
            np.minimum(held_ticks, gap_ticks),
            self.chord,
            changes.chord_at(tick),
            tick,
            changes.beat_at(tick),
            self.tempo_bpm,
        )

    def move_to(self, pitch: Ints) -> Ints:
        """The index in MOVES that reaches each pitch, or comes nearest."""
        return _move_index(pitch - self.last_pitch)


def _move_index(semitones: Ints) -> Ints:
    return np.minimum(np.maximum(semitones, -MAX_LEAP), MAX_LEAP) + MAX_LEAP


def _one_hot(values: Ints, size: int) -> Singles:
    return np.eye(size, dtype=np.float32)[values]


def _bumps(values: Ints, centres: Ints, width: float) -> Singles:
    return np.asarray(np.maximum(1 - abs(values[:, None] - centres) / width, 0), np.float32)


# Every input is a row of a table, which keeps one step of playing to a few look-ups.
_TWELVE = np.arange(12)
_ONE_OF_TWELVE = _one_hot(_TWELVE, 12)
_PITCH = np.c_[
    circles_of_thirds(np.arange(128)), _bumps(np.arange(128).clip(42, 90), np.arange(42, 91, 6), 6)
]
_MOVE = np.c_[_one_hot(MOVES.clip(-12, 12) + 12, 25), MOVES / 6]
_SMALL_MOVE = np.c_[_one_hot(MOVES.clip(-5, 5) + 5, 11), MOVES / 6]
_TICKS = np.arange(MAX_GAP_TICKS + 1)
_LENGTH = np.c_[duration_code(_TICKS * 96 // TICKS_PER_BEAT), np.log1p(_TICKS) - 2]
_GAP = np.c_[_LENGTH, _one_hot(np.searchsorted([1, 2, 3, 4, 6, 9, 12, 18, 30], _TICKS), 10)]
_BEAT = np.eye(5)[:, 1:]  # no metre is all zeros

_AGE = np.arange(PAST_NOTES)[::-1]
_FADES = np.array([0.7**_AGE * 0.3, 0.95**_AGE * 0.05, _AGE == 1, _AGE == 2, _AGE == 3], np.float32)
_IS_MOVE = np.eye(len(MOVES), dtype=np.float32)
FOLD_OCTAVES = _one_hot(MOVES % 12, 12)  # sums values for moves into values for pitch classes
_SAME_CLASS = FOLD_OCTAVES @ FOLD_OCTAVES.T


def move_hints(moments: Moments) -> Singles:
    """(rows, kinds, moves), from 0 to 1: how lately each pitch sounded, and its fit to the chord."""
    last, chord = moments.last_pitch[:, None], moments.chord[:, None]
    recent = _FADES @ _IS_MOVE[_move_index(moments.past_pitch - last)]
    heard = np.sqrt(np.concatenate([recent[:, :2] @ _SAME_CLASS, recent], axis=1))
    reached = last + MOVES
    fit = is_chord_tone(reached, chord)[:, None], is_tension(reached, chord)[:, None]
    return np.concatenate([heard, *fit], axis=1, dtype=np.float32)


def line_inputs(moments: Moments, hints: Singles) -> Singles:
    """(rows, inputs) for the LSTM. `hints` are the moments' move_hints."""
    last, chord = moments.last_pitch, moments.chord
    moves = _move_index(moments.past_pitch[:, -3:] - moments.past_pitch[:, -4:-1])
    octave_above = hints[:, :, MAX_LEAP : MAX_LEAP + 12]
    has_chord = (chord != NO_CHORD)[:, None]
    columns = [
        _PITCH[last],
        _MOVE[moves[:, 2]],
        _SMALL_MOVE[moves[:, 1]],
        _SMALL_MOVE[moves[:, 0]],
        (last - moments.past_pitch.mean(axis=1))[:, None] / 6,
        octave_above[:, 1] * 2,
        octave_above[:, -2] + octave_above[:, -1] / 2,
        chord_circles(is_chord_tone(_TWELVE, chord[:, None])),
        is_chord_tone(_TWELVE + (last - degree_of(last, chord))[:, None], chord[:, None]),
        _ONE_OF_TWELVE[degree_of(last, chord)] * has_chord,
        (chord != moments.last_chord)[:, None],
        _GAP[moments.gap_ticks[:, -1]],
        _LENGTH[moments.last_held_ticks],
        _ONE_OF_TWELVE[moments.tick % TICKS_PER_BEAT],
        _BEAT[np.minimum(moments.beat, 3) - NO_METRE],
        np.log2(moments.tempo_bpm / 160)[:, None],
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)
