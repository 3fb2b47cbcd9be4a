"""What a piano's pedals can do: one of each, and only so fast."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from melodia.formats.midi.codes import CONTROLLER, SOFT, SOSTENUTO
from melodia.formats.midi.layout import lay_out
from melodia.pedalling import DOWN_FROM
from melodia.performance import Performance, PlayedPedal
from melodia.runs import covering_max, distinct, run_ends, run_starts
from melodia.score import Event
from melodia.table import Floats, Ints


def _is_piano_pedal(data: bytes) -> bool:
    """Whether a carried event moves the sostenuto or the soft pedal."""
    return data[0] & 0xF0 == CONTROLLER and data[1] in (SOSTENUTO, SOFT)


def one_pedal(pedal: PlayedPedal, part: int) -> PlayedPedal:
    """Several parts' pedals as one, which is as far down as any of them."""
    depth = _deepest(pedal.part, pedal.value)
    return PlayedPedal(pedal.time_s, np.full(len(pedal), part), depth).take(run_starts(depth))


def other_pedals_as_one(events: Iterable[Event], channel: int) -> list[Event]:
    """The sostenuto and soft pedals of every channel as one of each."""
    merged = []
    in_order = sorted(
        (event for event in events if _is_piano_pedal(event.data)), key=lambda event: event.onset_quarters
    )
    for controller in (SOSTENUTO, SOFT):
        moves = [event for event in in_order if event.data[1] == controller]
        source = np.array([move.data[0] for move in moves], np.int64)
        depth = _deepest(source, np.array([move.data[2] for move in moves], np.int64))
        merged += [
            Event(move.onset_quarters, 0, bytes([CONTROLLER | channel, controller, value]))
            for move, value in zip(moves, depth.tolist(), strict=True)
        ]
    return merged


def fit_sustain(performance: Performance, least_s: float) -> Performance:
    """The sustain pedal of each channel slowed to what the mechanism follows."""
    pedal, end_s = performance.pedal, performance.duration_s
    channel = lay_out(performance.score).part_channel[pedal.part]
    fitted = [pedal.take(slice(0))]
    for number in distinct(channel):
        shared = pedal.take(channel == number)
        shared = one_pedal(shared, int(shared.part[0]))
        time_s, value = _followable(shared.time_s, shared.value, least_s, end_s)
        fitted.append(PlayedPedal(time_s, np.full(len(value), shared.part[0]), value))
    pedal = PlayedPedal.join(fitted)
    return replace(performance, pedal=pedal.take(np.argsort(pedal.time_s, kind="stable")))


def fit_other_pedals(performance: Performance, least_s: float) -> Performance:
    """The same for the sostenuto and soft pedals, which a score carries as events."""
    end_s = performance.duration_s
    events = [event for event in performance.score.events if not _is_piano_pedal(event.data)]
    pedals: dict[bytes, list[Event]] = defaultdict(list)
    for event in lay_out(performance.score).events:  # on the channels that their parts are given
        if _is_piano_pedal(event.data):
            pedals[event.data[:2]].append(event)
    for pedal, moves in pedals.items():
        moves.sort(key=lambda move: move.onset_quarters)
        time_s = performance.time_map.to_seconds([move.onset_quarters for move in moves])
        values = np.array([move.data[2] for move in moves])
        time_s, values = _followable(time_s, values, least_s, end_s)
        places = zip(performance.time_map.to_quarters(time_s).tolist(), values.tolist(), strict=True)
        events += [Event(quarters, moves[0].track, pedal + bytes([value])) for quarters, value in places]
    events.sort(key=lambda event: event.onset_quarters)
    return replace(performance, score=replace(performance.score, events=tuple(events)))


def _deepest(source: Ints, value: Ints) -> Ints:
    """After each move, the greatest depth that any source has left its pedal at."""
    order = np.argsort(source, kind="stable")
    until = np.where(run_ends(source[order]), len(order), np.roll(order, -1))
    return covering_max(order, until, value[order], len(order), 0)


def _followable(time_s: Floats, value: Ints, least_s: float, end_s: float) -> tuple[Floats, Ints]:
    """Movements that stay down, and up, for `least_s`, and that end up.

    Lifts keep their time, since they clear the harmony. Presses wait, and are left out if that leaves them
    too short. Half-pedal values on the way are kept.
    """
    fitted: list[tuple[float, int]] = []
    pressed: list[tuple[float, int]] = []  # since the pedal last went down
    lifted_s = -np.inf
    for now_s, depth in [*zip(time_s.tolist(), value.tolist(), strict=True), (max(end_s, time_s[-1]), 0)]:
        if depth >= DOWN_FROM:
            start_s = max(now_s, lifted_s + least_s)
            if pressed and pressed[-1][0] == start_s:
                pressed.pop()
            pressed.append((start_s, depth))
            continue
        if pressed and now_s - pressed[0][0] >= least_s:
            fitted += pressed
            lifted_s = now_s
        pressed = []
        if depth != (fitted[-1][1] if fitted else 0):
            fitted.append((now_s, depth))
    moves = np.array(fitted, np.float64).reshape(-1, 2)
    return moves[:, 0], moves[:, 1].astype(np.int64)
