"""Keyswitches: notes that choose a sample library's articulation, and make no sound."""

from itertools import pairwise

import numpy as np

from melodia.formats.midi.names import PIANO_PROGRAMS
from melodia.table import Bools, Ints

LOWEST_AUDIBLE_KEY, LOWEST_PIANO_KEY, USUAL_CEILING = 12, 21, 36
WIDEST_STEP_OUT_OF_RANGE = 4
# The lowest and highest keys of General MIDI programs, with room for their larger and smaller relatives.
_RANGES = {
    **dict.fromkeys(range(32, 38), (23, 79)),  # bass guitars
    40: (55, 108),  # violin
    41: (48, 96),  # viola
    42: (36, 83),  # cello
    43: (23, 71),  # double bass
    56: (52, 91),  # trumpet
    57: (28, 77),  # trombone
    58: (22, 71),  # tuba
    60: (34, 82),  # horn
    68: (56, 96),  # oboe
    69: (52, 86),  # English horn
    70: (22, 79),  # bassoon
    71: (34, 98),  # clarinet
    72: (60, 108),  # piccolo
    73: (48, 100),  # flute
}


def find_keyswitches(pitch: Ints, program: int | None) -> Bools:
    """Which notes of a part are keyswitches. `program` is None for an unknown instrument, but no piano."""
    used = np.flatnonzero(np.bincount(pitch)).tolist()
    lowest, highest = _RANGES.get(program or 0, (0, 127))
    is_outside = np.zeros(len(pitch), bool)
    for low, high in pairwise(used):
        if high - low > WIDEST_STEP_OUT_OF_RANGE:
            is_outside |= (pitch <= low) & (low < lowest <= high) | (pitch >= high) & (low <= highest < high)
    # Where most notes lie out of range, the program only stands in for another instrument.
    is_outside &= 2 * np.count_nonzero(is_outside) <= len(pitch)
    return is_outside | _far_below(pitch, used, is_piano=program in PIANO_PROGRAMS)


def _far_below(pitch: Ints, used: list[int], *, is_piano: bool) -> Bools:
    """Very low notes that a wide gap parts from the music.

    Most libraries put keyswitches under C2. Pianos and basses play there too, and Ravel even writes below
    the piano's last key, but near their other notes.
    """
    ceiling, widest_step = (LOWEST_PIANO_KEY, 7) if is_piano else (USUAL_CEILING, 12)
    for low, high in reversed(list(pairwise(used))):
        is_minority = 2 * np.count_nonzero(pitch <= low) <= len(pitch) if low < ceiling else False
        if high - low > widest_step and (is_minority or low < LOWEST_PIANO_KEY):
            return pitch <= low
    return pitch < (LOWEST_PIANO_KEY if used[-1] < LOWEST_PIANO_KEY else LOWEST_AUDIBLE_KEY)
