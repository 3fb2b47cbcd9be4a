"""Which hand plays each of a piano's tracks."""

import numpy as np

from melodia.formats.midi.names import staff_named
from melodia.score import Part
from melodia.table import Bools, Ints

LEAST_HAND_SHARE = 0.05  # a track with fewer of the notes is an ossia or a cue
LEAST_VOICE_SPREAD = 7  # tracks whose mean pitches lie closer are sections or layers, each for both hands


def find_staves(parts: list[Part], part: Ints, pitch: Ints, is_played: Bools) -> Ints:
    """For each note, 1 in a piano's right hand, 2 in its left, or 0 where the tracks do not tell."""
    rows = np.flatnonzero(np.array([each.is_piano for each in parts], bool)[part] & is_played)
    staff, part, pitch = np.zeros(len(part), np.int64), part[rows], pitch[rows]
    track = np.array([each.track for each in parts], np.int64)[part]
    named = np.array([staff_named(each.name) for each in parts], np.int64)[part]
    if _are_two_hands(track):
        staff[rows] = _by_register(track, pitch)
    elif _are_two_hands(part):
        staff[rows] = _by_register(part, pitch)
    elif set(named.tolist()) == {1, 2}:
        staff[rows] = named
    elif np.count_nonzero(np.bincount(part)) > 2:
        guessed = _by_register(part, pitch, LEAST_VOICE_SPREAD)
        staff[rows] = np.where(named > 0, named, guessed)
    return staff


def _are_two_hands(group: Ints) -> bool:
    counts = np.bincount(group)
    return bool(np.count_nonzero(counts) == 2 and counts[counts > 0].min() >= LEAST_HAND_SHARE * len(group))


def _by_register(group: Ints, pitch: Ints, least_spread: float = 0) -> Ints:
    """The highest and the lowest group that are no cues are the hands. The others join the nearer."""
    counts = np.bincount(group)
    mean_pitch = np.bincount(group, pitch) / counts.clip(1)
    large = np.flatnonzero(counts >= min(LEAST_HAND_SHARE * len(group), counts.max() / 2))
    right, left = large[mean_pitch[large].argmax()], large[mean_pitch[large].argmin()]
    is_right = (group == right) | (mean_pitch[group] > (mean_pitch[right] + mean_pitch[left]) / 2)
    return np.where(is_right, 1, 2) * bool(mean_pitch[right] - mean_pitch[left] >= least_spread)
