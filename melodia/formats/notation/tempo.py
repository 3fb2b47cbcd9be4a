"""The written tempo: metronome marks, tempo words, ritardandi and fermatas."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np

from melodia.formats.notation.written import Direction, Sign
from melodia.notes import Mark, Notes
from melodia.runs import distinct
from melodia.score import Metre
from melodia.table import Floats
from melodia.timemap import TimeMap

SLOWEST_QPM, FASTEST_QPM = 4.0, 1200.0
UNMARKED_BPM = 106.0
SPARSEST_ONSETS_PER_BEAT = 1.75  # a tune in long notes is not hurried any further
DENSEST_ONSETS_PER_QUARTER = 8.0
RAMP_STEPS = 8
LONGEST_RAMP_BARS = 8  # a ritardando with no new tempo within this reach ends by itself
OPEN_RAMP_BARS = 2
FERMATA_ADDS_S = (0.4, 2.0)  # it doubles its note, within these bounds

_Tempo = tuple[float, float]  # place and quarters per minute

# At one place the most exact mark counts, and a gradual change starts from it.
_ORDER = (
    Sign.RETURN,
    Sign.A_TEMPO,
    Sign.TEMPO_FACTOR,
    Sign.TEMPO_PRIMO,
    Sign.TEMPO_WORD,
    Sign.TEMPO,
    Sign.GRADUAL_TEMPO,
)


def written_tempo(directions: Sequence[Direction], notes: Notes, signatures: Sequence[Metre]) -> TimeMap:
    """The tempo map of directions in playing order. `signatures` are the written ones, the first at 0."""
    end = float(notes.end_quarters.max(initial=0))
    signs = _tempo_signs(directions, signatures[0].bar_quarters)
    sections = [place for place, sign, _ in signs if sign in (Sign.TEMPO, Sign.TEMPO_WORD)] + [np.inf]
    signature_places = [metre.onset_quarters for metre in signatures]
    onsets = distinct(notes.onset_quarters)
    steady: list[_Tempo] = []  # those that hold, as against the steps of a gradual change
    tempos: list[_Tempo] = []
    resumed, resumes_until = 0.0, -1.0  # what "a tempo" goes back to, and for how long it can
    for (place, sign, value), (next_place, next_sign, _) in pairwise([*signs, (end, Sign.TEMPO, 0.0)]):
        metre = signatures[bisect_right(signature_places, place) - 1]
        if sign is Sign.GRADUAL_TEMPO:
            if place > resumes_until:  # exports spell out a ritardando in tempo marks, from its very start
                resumed = steady[max(bisect_left(steady, (place,)) - 1, 0)][1]
            resumes_until = place + LONGEST_RAMP_BARS * metre.bar_quarters
            stop = next_place if next_place <= resumes_until else place + OPEN_RAMP_BARS * metre.bar_quarters
            goal = min(max(tempos[-1][1] * value, steady[-1][1] * 0.55), steady[-1][1] * 1.4)
            tempos += _ramp(place, stop, tempos[-1][1], goal)
            if stop < next_place and not (value > 1 and next_sign in (Sign.A_TEMPO, Sign.TEMPO_PRIMO)):
                tempos.append((stop, steady[-1][1]))
            continue
        if sign is Sign.TEMPO_WORD:
            first, last = np.searchsorted(onsets, [place, sections[bisect_right(sections, place)]])
            value = _tempo_of_word(value, metre, onsets[first:last])
        elif sign is Sign.TEMPO_FACTOR:
            value *= steady[-1][1]
        elif sign is Sign.A_TEMPO:
            value = resumed if place <= resumes_until else steady[-1][1]
        elif sign is not Sign.TEMPO:  # a return names its place, and tempo primo's is 0
            value = steady[bisect_right(steady, value, key=itemgetter(0)) - 1][1]
        if sign is not Sign.TEMPO:
            resumes_until = -1.0
        if steady and steady[-1][0] == place:
            steady.pop()
        steady.append((place, min(max(value, SLOWEST_QPM), FASTEST_QPM)))
        tempos.append(steady[-1])
    return _with_fermatas(TimeMap.from_tempos(*zip(*tempos, strict=True)), directions, notes, onsets)


def _tempo_signs(
    directions: Sequence[Direction], first_bar_quarters: float
) -> list[tuple[float, Sign, float]]:
    """Place, sign and value of what bears on the tempo, once for all parts, starting at 0."""
    distinct_signs = {direction[:3] for direction in directions if direction.sign in _ORDER}
    signs = sorted(distinct_signs, key=lambda sign: (sign[0], _ORDER.index(sign[1]), sign[2]))
    if signs and signs[0][1] in (Sign.TEMPO, Sign.TEMPO_WORD) and signs[0][0] < first_bar_quarters:
        first = signs[0][0]  # the opening mark often stands after the upbeat
        signs = [(0.0 if place == first else place, sign, value) for place, sign, value in signs]
    return [(0.0, Sign.TEMPO_WORD, UNMARKED_BPM), *signs]


def _ramp(start: float, stop: float, from_qpm: float, to_qpm: float) -> list[_Tempo]:
    return [
        (start + (stop - start) * step / RAMP_STEPS, from_qpm + (to_qpm - from_qpm) * (step + 1) / RAMP_STEPS)
        for step in range(RAMP_STEPS if stop > start else 0)
    ]


def _tempo_of_word(beats_per_minute: float, metre: Metre, onsets: Floats) -> float:
    """Quarters per minute for a tempo word. The exponents are fitted to the training corpus's pianists.

    A word tells how fast the music feels, so the shorter its note values, the slower its quarter notes.
    """
    sparsest = SPARSEST_ONSETS_PER_BEAT * min(metre.beat_unit / 4, 1)
    density = (len(onsets) - 1) / (onsets[-1] - onsets[0]) if len(onsets) > 1 else 0
    density = min(max(density, sparsest), DENSEST_ONSETS_PER_QUARTER)
    return float(100 * (beats_per_minute / 100) ** 1.2 * (2.1 / density) ** 0.36 * metre.pulse_quarters**0.17)


def _with_fermatas(tempo: TimeMap, directions: Sequence[Direction], notes: Notes, onsets: Floats) -> TimeMap:
    held = notes.has(Mark.FERMATA) & notes.is_main
    spans = set(zip(notes.onset_quarters[held].tolist(), notes.end_quarters[held].tolist(), strict=True))
    for place, sign, length, *_ in directions:
        if sign is Sign.FERMATA:
            spans.add((place, place + length) if length else (max(place - 1, 0), place))
    holds: list[tuple[float, float]] = []
    for start, stop in sorted(spans, key=lambda span: (span[1], -span[0])):
        if stop > start and (not holds or start >= holds[-1][1]):  # one hold for all the voices that show it
            # The wait comes after whatever still moves under the fermata.
            last_onset = onsets[: np.searchsorted(onsets, stop - 1e-3)][-1:]
            holds.append((max([start, *last_onset]), stop))
    starts, stops = np.array(holds).reshape(-1, 2).T
    return lengthened(
        tempo, starts, stops, np.clip(tempo.to_seconds(stops) - tempo.to_seconds(starts), *FERMATA_ADDS_S)
    )


def lengthened(tempo: TimeMap, starts: Floats, stops: Floats, added_s: Floats) -> TimeMap:
    """The map with time added evenly over spans that are in order and do not overlap."""
    if not len(starts):
        return tempo
    edges = np.c_[starts, stops].ravel()
    total = np.cumsum(added_s)
    knots = distinct(np.r_[tempo.quarters, edges, stops[-1] + 1].round(6))
    return TimeMap(
        knots, tempo.to_seconds(knots) + np.interp(knots, edges, np.c_[total - added_s, total].ravel())
    )
