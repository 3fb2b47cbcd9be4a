"""The written tempo: metronome marks, tempo words, ritardandi and fermatas."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from melodia.formats.notation.written import Direction, Sign
from melodia.notes import Mark, Notes
from melodia.score import Metre
from melodia.table import Floats
from melodia.timemap import TimeMap

SLOWEST_QPM, FASTEST_QPM = 4.0, 1200.0
UNMARKED_BPM = 104.0
RAMP_STEPS = 8
LONGEST_RAMP_BARS = 8  # a ritardando with no new tempo within this reach ends by itself
OPEN_RAMP_BARS = 2
FERMATA_ADDS_S = (0.4, 2.0)  # it doubles its note, within these bounds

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
    signs = sorted(
        {d[:3] for d in directions if d.sign in _ORDER}, key=lambda d: (d[0], _ORDER.index(d[1]), d[2])
    )
    if signs and signs[0][1] in (Sign.TEMPO, Sign.TEMPO_WORD) and signs[0][0] <= signatures[0].bar_quarters:
        first = signs[0][0]  # the opening mark often stands after the upbeat
        signs = [(0.0 if place == first else place, sign, value) for place, sign, value in signs]
    signs.insert(0, (0.0, Sign.TEMPO_WORD, UNMARKED_BPM))
    sections = [place for place, sign, _ in signs if sign in (Sign.TEMPO, Sign.TEMPO_WORD)] + [np.inf]
    signature_places = [metre.onset_quarters for metre in signatures]
    onsets = np.unique(notes.onset_quarters)
    steady_places: list[float] = []
    steady: list[float] = []
    places: list[float] = []
    tempos: list[float] = []
    for (place, sign, value), (following, next_sign, _) in zip(
        signs, [*signs[1:], (end, None, 0)], strict=True
    ):
        metre = signatures[bisect_right(signature_places, place) - 1]
        if sign is Sign.GRADUAL_TEMPO:
            reach = following - place
            is_open = reach > LONGEST_RAMP_BARS * metre.bar_quarters
            reach = OPEN_RAMP_BARS * metre.bar_quarters if is_open else reach
            start = tempos[-1]
            goal = min(max(start * value, steady[-1] * 0.55), steady[-1] * 1.4)
            for step in range(RAMP_STEPS if reach > 0 else 0):
                places.append(place + reach * step / RAMP_STEPS)
                tempos.append(start + (goal - start) * (step + 1) / RAMP_STEPS)
            if is_open and not (value > 1 and next_sign in (Sign.A_TEMPO, Sign.TEMPO_PRIMO)):
                places.append(place + reach)
                tempos.append(steady[-1])
            continue
        if sign is Sign.TEMPO_WORD:
            stop = sections[bisect_right(sections, place)]
            value = _tempo_of_word(value, metre, onsets[slice(*np.searchsorted(onsets, [place, stop]))])
        elif sign is Sign.TEMPO_FACTOR:
            value *= steady[-1]
        elif sign is Sign.A_TEMPO:
            value = steady[-1]
        elif sign is not Sign.TEMPO:  # a return names its place, and tempo primo's is 0
            value = steady[bisect_right(steady_places, value) - 1]
        value = min(max(value, SLOWEST_QPM), FASTEST_QPM)
        steady_places.append(place)
        steady.append(value)
        places.append(place)
        tempos.append(value)
    return _with_fermatas(TimeMap.from_tempos(places, tempos), directions, notes, onsets)


def _tempo_of_word(beats_per_minute: float, metre: Metre, onsets: Floats) -> float:
    """Quarters per minute for a tempo word."""
    return beats_per_minute * metre.pulse_quarters**0.5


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
    knots = np.unique(np.r_[tempo.quarters, edges, stops[-1] + 1].round(6))
    return TimeMap(
        knots, tempo.to_seconds(knots) + np.interp(knots, edges, np.c_[total - added_s, total].ravel())
    )
