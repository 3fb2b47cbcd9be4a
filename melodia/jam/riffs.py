"""Riffs: stretches of the player's own playing, spliced where they share notes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from melodia.jam.playing import PULSE_EVENTS, Playing, usual_gap_s
from melodia.jam.work import Work
from melodia.table import Floats, Ints

LEAST_EVENTS = 6
SHARED_NOTES = 4  # the longest context that a splice looks for
LONGEST_STRETCH = 7
PLACES_TRIED = 400  # the latest places of each pitch, so that a long memory costs no more
MOST_EVENTS = 96
LEAST_HELD_S = 0.08


def draw_riffs(
    memory: Playing,
    pulse_bpm: Ints,
    phrase_events: int,
    length_s: float,
    count: int,
    random: np.random.Generator,
) -> Work[list[Playing]]:
    """Riffs of about this length, each starting with a motif of the last `phrase_events` events."""
    if len(memory) < LEAST_EVENTS:
        return []
    splicer, riffs = _Splicer(memory, pulse_bpm, random), []
    for _ in range(count):
        riffs.append(splicer.riff(min(max(phrase_events, 2), len(memory)), length_s))
        yield
    return riffs


class _Splicer:
    def __init__(self, memory: Playing, pulse_bpm: Ints, random: np.random.Generator) -> None:
        self._memory = memory
        self._pulse_bpm = pulse_bpm
        self._random = random
        self._usual_s = usual_gap_s(memory.gap_s[-PULSE_EVENTS:])
        self._breath_s = min(max(4 * self._usual_s, 0.7), 2.5)
        self._places = cache(self._find_places)

    def riff(self, phrase_events: int, length_s: float) -> Playing:
        """One riff: a motif of the phrase, then stretch after stretch, and if it can a phrase's ending."""
        gap_s, size = self._memory.gap_s, len(self._memory)
        most = int(np.clip(length_s / self._usual_s / 4, 2, LONGEST_STRETCH))
        start = size - phrase_events
        starts = [
            start,
            start,
            max(size - most, start),
            *start + np.flatnonzero(gap_s[start:] > 1.8 * self._usual_s),
        ]
        row = min(starts[self._random.integers(len(starts))], size - 2)
        rows, gaps_s, scales = [row], [0.0], [1.0]
        left, scale, total_s = self._stretch(most) - 1, 1.0, 0.0
        while len(rows) < MOST_EVENTS:
            waits_s = gap_s[row + 1] * scale if row + 1 < size else np.inf
            is_resting = waits_s > 1.8 * self._usual_s
            if len(rows) >= LEAST_EVENTS and total_s > length_s * (0.75 if is_resting else 1.2):
                break
            if left <= 0 or waits_s > self._breath_s:
                row, left = self._splice(rows), self._stretch(most)
                scale = self._time_scale(row)
            row, left = row + 1, left - 1
            rows.append(row)
            scales.append(scale)
            gaps_s.append(min(gap_s[row] * scale, self._breath_s))
            total_s += gaps_s[-1]

        riff = self._memory.take(np.array(rows))
        # A note keeps the legato or the detachment that it had towards the note after it.
        had_s = gap_s[np.minimum(np.array(rows) + 1, size - 1)] * scales
        held_s, next_gap_s = riff.held_s * scales, np.r_[gaps_s[1:], max(3 * self._usual_s, 0.5)]
        held_s = np.where(held_s > 0.8 * had_s, next_gap_s, np.minimum(held_s, next_gap_s))
        held_s = np.maximum(held_s, np.minimum(next_gap_s, LEAST_HELD_S))
        held_s[-1] = next_gap_s[-1]
        return replace(riff, gap_s=np.array(gaps_s), held_s=held_s)

    def _stretch(self, most: int) -> int:
        return int(self._random.integers(max(most // 2, 2), most + 1))

    def _splice(self, rows: list[int]) -> int:
        """Another place to go on from: best, one that ends with the same notes and then goes elsewhere."""
        memory, row = self._memory, rows[-1]
        places, shared, odds = self._places(int(memory.pitch[row]))
        latest = memory.pitch[rows[: -SHARED_NOTES - 1 : -1]]
        order = np.cumprod(shared[:, : len(latest)] == latest, axis=1).sum(axis=1)
        goes_on_alike = memory.pitch[places + 1] == memory.pitch[min(row + 1, len(memory) - 1)]
        is_used = (places[:, None] + 1 == rows).any(axis=1)
        total = np.cumsum(odds * 5.0**order * np.where(goes_on_alike, 0.002, 1) * np.where(is_used, 0.05, 1))
        return int(places[np.searchsorted(total, self._random.random() * total[-1])])

    def _find_places(self, pitch: int) -> tuple[Ints, Ints, Floats]:
        """Where a pitch or its neighbours were played, the pitches that led there, and how apt each is."""
        memory = self._memory
        places = np.flatnonzero(memory.pitch[:-1] == pitch)[-PLACES_TRIED:]
        if len(places) < 4:
            recent = np.arange(max(len(memory) - PLACES_TRIED, 0), len(memory) - 1)
            places = np.r_[places, recent[np.argsort(abs(memory.pitch[recent] - pitch), kind="stable")[:12]]]
        next_gap_s = memory.gap_s[places + 1]
        flows_on = np.where(next_gap_s > self._breath_s, 0.001, 1)
        is_same_pace = np.exp(-abs(np.log((next_gap_s + 0.01) / self._usual_s)))
        is_fresh = (len(memory) - places + 100.0) ** -1
        is_same_note = np.where(memory.pitch[places] == pitch, 1, 0.1)
        led_there = memory.pitch[np.maximum(places[:, None] - np.arange(SHARED_NOTES), 0)]
        return places, led_there, flows_on * is_same_pace * is_fresh * is_same_note

    def _time_scale(self, row: int) -> float:
        """What brings an older passage to the present pulse, or to half or twice that."""
        if len(self._memory) - row < 4 * PULSE_EVENTS:
            return 1.0
        octaves = np.log2(self._pulse_bpm[row] / self._pulse_bpm[-1])
        return float(2 ** (octaves - round(octaves)))


def freshest(ranked: Sequence[Ints], played: bytes) -> int:
    """The index of the first line that copies only motifs of the player's, or else at most half itself."""
    for motifs_only in (True, False):
        for index, pitch in enumerate(ranked):
            line, half = pitch.astype(np.uint8).tobytes(), len(pitch) // 2
            run = 1 + (min(half, max(len(pitch) // 3, SHARED_NOTES + 1)) if motifs_only else half)
            if not any(line[first : first + run] in played for first in range(len(line) - run + 1)):
                return index
    return 0


def mirrored(phrase: Playing) -> Playing:
    """The phrase upside down, about the axis near its middle that keeps most of it in its key."""
    pitch = phrase.keys()[1]
    middle = int(phrase.pitch.min() + phrase.pitch.max())
    sums = sorted(range(middle - 6, middle + 7), key=lambda total: abs(total - middle))
    is_used = np.bincount(pitch % 12, minlength=12) > 0
    total = max(sums, key=lambda total: is_used[(total - pitch) % 12].sum())
    return replace(phrase, pitch=(total - phrase.pitch).clip(0, 127), beneath=np.zeros_like(phrase.beneath))
