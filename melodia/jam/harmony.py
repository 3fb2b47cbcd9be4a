"""Chords packed into integers, so that a chord can be a column beside the notes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from melodia.chord_symbols import parse_chord
from melodia.table import Bools, Ints

NO_CHORD = 0
# Bits 0 to 11 flag the chord tones above the root, bits 12 to 23 the tensions, and the root lies above them.
_TENSION_SHIFT = 12
_ROOT_SHIFT = 24
CHORD_LIMIT = 12 << _ROOT_SHIFT


def pack_chord(root: int, intervals: Sequence[int]) -> int:
    """A chord from its root and semitones above it. Root, third, fifth, sixth and seventh are its tones."""
    if not intervals:
        return NO_CHORD
    tones = {step % 12 for place, step in enumerate(intervals) if place < 3 or 9 <= step <= 11}
    tensions = {step % 12 for step in intervals} - tones
    flags = sum(1 << step for step in tones) + sum(1 << step + _TENSION_SHIFT for step in tensions)
    return root << _ROOT_SHIFT | flags


def named_chord(symbol: str) -> int:
    """The packed chord that a symbol such as Bb7 names."""
    chord = parse_chord(symbol)
    return pack_chord(chord.root, chord.intervals)


_COMPED_SHAPES = (
    (0, 4, 7),
    (0, 3, 7),
    (0, 4, 7, 10),
    (0, 3, 7, 10),
    (0, 4, 7, 11),
    (0, 3, 6, 10),
    (0, 3, 6, 9),
)


def chord_of_keys(pitches: Sequence[int]) -> int:
    """The triad or seventh chord that holds these three or more pitch classes, best with its root lowest."""
    classes = {pitch % 12 for pitch in pitches}
    fitting = [
        (len(shape), root != min(pitches) % 12, order, root, shape)
        for root in classes
        for order, shape in enumerate(_COMPED_SHAPES)
        if len(classes) >= 3 and all((each - root) % 12 in shape for each in classes)
    ]
    return pack_chord(*min(fitting)[-2:]) if fitting else NO_CHORD


def transposed(chord: Ints, semitones: int) -> Ints:
    """The same chords on other roots."""
    return np.where(chord == NO_CHORD, NO_CHORD, (chord + (semitones << _ROOT_SHIFT)) % CHORD_LIMIT)


def root_of(chord: Ints) -> Ints:
    """Each chord's root as a pitch class."""
    return chord >> _ROOT_SHIFT


def quality_of(chord: Ints) -> Ints:
    """A number shared by chords with the same tones above their roots."""
    return chord & (1 << _TENSION_SHIFT) - 1


def degree_of(pitch: Ints, chord: Ints) -> Ints:
    """Semitones above the chord's root, from 0 to 11."""
    return (pitch - root_of(chord)) % 12


def is_chord_tone(pitch: Ints, chord: Ints) -> Bools:
    """Which pitches are the root, third, fifth, sixth or seventh that their chord names."""
    return np.asarray(chord >> degree_of(pitch, chord) & 1, bool)


def is_tension(pitch: Ints, chord: Ints) -> Bools:
    """Which pitches are a ninth, eleventh or thirteenth that their chord names."""
    return np.asarray(chord >> degree_of(pitch, chord) + _TENSION_SHIFT & 1, bool)


def is_dominant(chord: Ints) -> Bools:
    """Which chords have a major third and a minor seventh."""
    return np.asarray(chord >> 4 & chord >> 10 & 1, bool)


def tones_of(chord: int) -> list[int]:
    """One chord's tones, in semitones above its root."""
    return [step for step in range(12) if chord >> step & 1]


def tensions_of(chord: int) -> list[int]:
    """One chord's tensions, in semitones above its root."""
    return tones_of(chord >> _TENSION_SHIFT)


def is_in_scale(pitch: Ints, chord: Ints) -> Bools:
    """Which pitches belong to the usual scale of their chord."""
    scales = np.array([_scale(each) for each in chord.tolist()], np.int64)
    return np.asarray(scales >> degree_of(pitch, chord) & 1, bool)


_SCALES = (
    (0, 2, 4, 5, 7, 9, 11),  # major
    (0, 2, 4, 5, 7, 9, 10),  # mixolydian
    (0, 2, 3, 5, 7, 9, 10),  # dorian
    (0, 2, 3, 5, 7, 9, 11),  # melodic minor
    (0, 2, 4, 6, 7, 9, 11),  # lydian
    (0, 2, 4, 6, 7, 9, 10),  # lydian dominant
    (0, 2, 4, 6, 8, 10),  # whole tone
    (0, 1, 3, 5, 6, 8, 10),  # locrian
    (0, 2, 3, 5, 6, 8, 9, 11),  # diminished
    (0, 1, 3, 4, 6, 7, 9, 10),  # half-whole diminished
    (0, 1, 3, 4, 6, 8, 10),  # altered
)


@lru_cache(maxsize=1024)
def _scale(chord: int) -> int:
    """Flags for the chord's notes and those of the first scale that misses fewest of them."""
    named = {*tones_of(chord), *tensions_of(chord)}
    return sum(
        1 << step for step in named.union(min(_SCALES, key=lambda scale: len(named.difference(scale))))
    )
