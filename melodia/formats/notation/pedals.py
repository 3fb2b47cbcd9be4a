"""The three pedals of a piano, from their signs in playing order."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np

from melodia.formats.midi.codes import CONTROLLER, SOFT, SOSTENUTO
from melodia.formats.notation.written import EVERY_PART, SAME_PLACE_QUARTERS, Direction, Sign
from melodia.level import DYNAMICS_DB
from melodia.notes import POSITION_DECIMALS, Notes
from melodia.score import Event, Part, PedalMarks
from melodia.timemap import TimeMap

LONGEST_OPEN_PEDAL_QUARTERS = 16.0  # a "Ped." that nothing ends sooner lasts for its bar
SOSTENUTO_DELAY_S = 0.05  # it catches only keys that are down already

_Move = tuple[float, bool]  # the place, and whether the pedal goes down


def sustain_pedal(
    directions: Sequence[Direction], parts: Sequence[Part], edges: Sequence[float]
) -> PedalMarks:
    """Lifts and presses in turn, ending lifted. `edges` are the bar lines."""
    pianos = [index for index, part in enumerate(parts) if part.is_piano]
    by_part = defaultdict(set)
    for place, sign, _, written_part, _ in directions:
        if sign in (Sign.PEDAL_DOWN, Sign.PEDAL_UP):
            for part in pianos if written_part == EVERY_PART else [written_part]:
                by_part[part].add((place, sign is Sign.PEDAL_DOWN))
    moves = []
    for part, signs in by_part.items():
        for press, lift in _spans(signs, edges):
            moves += [(press, part, 127), (lift, part, 0)]
    return PedalMarks.build(*zip(*moves, strict=True))


def other_pedals(
    directions: Sequence[Direction],
    parts: Sequence[Part],
    edges: Sequence[float],
    notes: Notes,
    tempo: TimeMap,
) -> list[Event]:
    """The soft and sostenuto pedals as MIDI controllers, alike for all piano parts."""
    pianos = {index: part for index, part in enumerate(parts) if part.is_piano}
    signs = [
        direction for direction in directions if direction.part in pianos or direction.part == EVERY_PART
    ]
    return [
        Event(place, index + 1, bytes([CONTROLLER | part.channel, controller, 127 * is_down]))
        for controller, moves in (
            (SOFT, _soft(signs, edges[-1])),
            (SOSTENUTO, _sostenuto(signs, edges, notes, tempo)),
        )
        for place, is_down in moves
        for index, part in pianos.items()
    ]


def _spans(signs: Iterable[_Move], edges: Sequence[float]) -> Iterator[tuple[float, float]]:
    """Where each press starts and ends."""
    for (place, is_press), (lift, is_unreleased) in pairwise([*sorted(signs), (edges[-1], True)]):
        if is_press and place < min(lift, edges[-1]):
            if is_unreleased and lift - place > LONGEST_OPEN_PEDAL_QUARTERS:
                lift = edges[bisect_right(edges, place + SAME_PLACE_QUARTERS, hi=len(edges) - 1)]
            yield place, lift


def _sostenuto(
    directions: Sequence[Direction], edges: Sequence[float], notes: Notes, tempo: TimeMap
) -> list[_Move]:
    signs = {
        (place, sign is Sign.SOSTENUTO_DOWN)
        for place, sign, *_ in directions
        if sign in (Sign.SOSTENUTO_DOWN, Sign.SOSTENUTO_UP)
    }
    if not signs:
        return []
    written, lift = np.array([*_spans(signs, edges)]).reshape(-1, 2).T
    latest_stroke = np.maximum.accumulate(np.r_[0, notes.sounding_onset_quarters[notes.is_main]])
    struck = latest_stroke[np.searchsorted(notes.onset_quarters[notes.is_main], written, "right")]
    press = tempo.to_quarters(tempo.to_seconds(np.maximum(written, struck)) + SOSTENUTO_DELAY_S)
    places = np.c_[np.minimum(press, (written + lift) / 2), lift].round(POSITION_DECIMALS)
    return [move for down, up in places.tolist() for move in ((down, True), (up, False))]


def _soft(directions: Sequence[Direction], end_quarters: float) -> list[_Move]:
    """Scores often leave out the "tre corde". Then the next forte lifts the pedal."""
    ahead = sorted(
        (d[0], d.sign is Sign.SOFT_DOWN) for d in directions if d.sign in (Sign.SOFT_DOWN, Sign.SOFT_UP)
    )
    if not ahead:
        return []
    moves = [(-1.0, False)]
    for place, sign, value, *_ in sorted(directions, key=lambda d: (d[0], d.sign is Sign.SOFT_DOWN)):
        if sign in (Sign.SOFT_DOWN, Sign.SOFT_UP):
            moves.append((place, sign is Sign.SOFT_DOWN))
        elif sign is Sign.RETURN:
            moves.append((place, moves[bisect_right(moves, value, key=itemgetter(0)) - 1][1]))
        elif sign is Sign.DYNAMIC and value >= DYNAMICS_DB["f"]:
            following = bisect_right(ahead, place, key=itemgetter(0))
            if following == len(ahead) or ahead[following][1]:
                moves.append((place, False))
    last_at_place = dict(move for move in moves if move[0] < end_quarters) | {end_quarters: False}
    return [move for before, move in pairwise(last_at_place.items()) if move[1] != before[1]]
