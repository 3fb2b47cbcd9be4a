"""The middle stage of alignment: the chord of the score at which each played note is struck."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.table import Bools, Floats, Ints

# Costs are in wrong notes.
DECORATION_COST = 0.1  # a grace note or part of an ornament
NEIGHBOUR_COST = 0.8  # a note of the chord before or after: the hands are not together
MISSED_CHORD_COST = 0.35
GAP_COST = 0.4  # once for each run of missed chords
TIMING_COST = 0.8  # for each factor of e between the time expected and the time taken
MAX_TIMING_COST = 0.9
EDGE_COST = 1.5  # for starting after the first chord, or stopping before the last
TOGETHER_S = 0.04
BAND_MARGIN_CHORDS = 32
BAND_NOTES = 48  # this many played notes share one band of chords


class Chords(NamedTuple):
    """The score as a row of chords."""

    key_costs: NDArray[np.float16]  # chords by 128 keys: the cost of striking that key there
    gap_s: Floats  # the written time since the chord before


def build_chords(chord: Ints, pitch: Ints, sounds_in: Ints, is_main: Bools, gap_s: Floats) -> Chords:
    """Chords from each note's chord number, and the chord during which it sounds if it is a decoration."""
    costs = np.ones((len(gap_s), 128), np.float16)
    for offset in (-1, 1):
        costs[np.clip(chord + offset, 0, len(gap_s) - 1), pitch] = NEIGHBOUR_COST
    for place in (chord, sounds_in):
        costs[place[~is_main], pitch[~is_main]] = DECORATION_COST
    costs[chord[is_main], pitch[is_main]] = 0
    return Chords(costs, gap_s)


def follow(chords: Chords, pitch: Ints, onset_s: Floats, near: Ints, reach: int, pace: Floats) -> Ints:
    """For each played note its chord, never going back, and close to the guess in `near`.

    That guess may be up to `reach` notes early or late.
    `pace` is a guess, for each played note, at played over written time.
    """
    size = len(chords.gap_s)
    near = np.r_[0, near[1:-1], size - 1]  # at the ends there are no notes `reach` away to widen the band
    waited = np.log(np.diff(onset_s, prepend=onset_s[0]) + TOGETHER_S)
    stay_costs = np.minimum(TIMING_COST * (waited - np.log(TOGETHER_S)), MAX_TIMING_COST)
    # The written time since the chord before, and since the one before that.
    gaps_s = np.array([chords.gap_s, chords.gap_s + np.roll(chords.gap_s, 1)])
    # Totals leave out MISSED_CHORD_COST for each chord from the start, which makes a skip a running minimum.
    passed = MISSED_CHORD_COST * np.arange(size)
    before, before_low = np.minimum(2 * passed, EDGE_COST) - passed, 0
    bands = []
    for start in range(0, len(pitch), BAND_NOTES):
        notes = slice(start, start + BAND_NOTES)
        around = near[max(start - reach, 0) : notes.stop + reach]
        low, high = max(around[0] - BAND_MARGIN_CHORDS, 0), min(around[-1] + BAND_MARGIN_CHORDS, size)
        keys = chords.key_costs[low:high, pitch[notes]].T.astype(np.float64)
        expected = np.log(pace[notes, None] * gaps_s[:, None, low:high] + TOGETHER_S)
        timing = np.minimum(TIMING_COST * np.abs(expected - waited[notes, None]), MAX_TIMING_COST)
        stay, (step, skip) = keys + stay_costs[notes, None], keys + timing - MISSED_CHORD_COST
        step, skip = step[:, 1:], skip[:, 2:] + GAP_COST
        totals = np.full((len(keys) + 1, high - low), np.inf)
        kept = before[low - before_low : high - before_low]
        totals[0, : len(kept)] = kept
        for row, (last, now) in enumerate(pairwise(totals)):
            np.add(last, stay[row], out=now)
            np.minimum(now[1:], last[:-1] + step[row], out=now[1:])
            np.minimum(now[2:], np.minimum.accumulate(last[:-2]) + skip[row], out=now[2:])
        bands.append((low, _sources(totals, stay, step)))
        before, before_low = totals[-1] - totals[-1].min(), low
    passed = passed[before_low:][: len(before)]
    at = before_low + int((before + passed + np.minimum(2 * (passed[-1] - passed), EDGE_COST)).argmin())
    path = []
    for low, sources in reversed(bands):
        for source in sources[::-1]:
            path.append(at)
            at = low + int(source[at - low])
    return np.array(path[::-1])


def _sources(totals: Floats, stay: Floats, step: Floats) -> NDArray[np.int16]:
    """For each note and chord of a band, the chord that the best path came from."""
    last, now = totals[:-1], totals[1:]
    chord = np.arange(totals.shape[1], dtype=np.int16)
    cheapest = np.maximum.accumulate(np.where(last == np.minimum.accumulate(last, axis=1), chord, 0), axis=1)
    sources = np.roll(cheapest, 2, axis=1)
    sources[:, 1:] = np.where(now[:, 1:] == last[:, :-1] + step, chord[:-1], sources[:, 1:])
    return np.where(now == last + stay, chord, sources)
