"""Placing a performance's messages on whole ticks, in an order that every instrument can play."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from melodia.formats.midi import codes
from melodia.formats.midi.layout import Layout
from melodia.formats.midi.source import MidiSource
from melodia.pedalling import DOWN_FROM
from melodia.performance import Performance
from melodia.runs import run_ends, run_starts
from melodia.score import Score
from melodia.table import Bools, Floats, Ints
from melodia.timemap import TimeMap

# Pedals, portamento, legato, fine velocity, and the two by which sample libraries choose articulations.
_SWITCHES = (codes.SOSTENUTO, codes.SOFT, 65, 84, 68, 88, 32, 58)


class Turn(IntEnum):
    """The order of the messages at one tick."""

    RELEASE = 0
    EVENT = 1
    PEDAL = 2
    FIXED_STROKE = 3
    STROKE = 4
    END = 5


class Schedule(NamedTuple):
    """Messages as columns, in no order. `data` holds their bytes one after another."""

    tick: Ints
    turn: NDArray[np.int8]
    track: NDArray[np.int16]
    size: NDArray[np.int32]
    data: bytes

    @property
    def start(self) -> NDArray[np.int32]:
        """Where each message starts in `data`."""
        return np.cumsum(self.size, dtype=np.int32) - self.size


def to_ticks(seconds: Floats, clock: TimeMap, ticks_per_quarter: int) -> Ints:
    """The nearest ticks of a file, none before its start."""
    return np.asarray(np.rint(clock.to_quarters(seconds) * ticks_per_quarter).clip(0, 2**48), np.int64)


def schedule(performance: Performance, layout: Layout, clock: TimeMap, *, one_port: bool) -> Schedule:
    """All messages but the tempos. `clock` maps the file's own quarter notes to seconds."""
    ticks = partial(to_ticks, clock=clock, ticks_per_quarter=layout.ticks_per_quarter)
    score, notes, events = performance.score, performance.all_notes, layout.events
    track_outlet = layout.track_port * (0 if one_port else codes.CHANNELS)
    part_outlet = track_outlet[layout.part_track] + layout.part_channel
    event_place = np.array([event.onset_quarters for event in events], np.float64)
    event_track = np.array([event.track for event in events], np.int64)
    event_status = np.array([event.data[0] for event in events], np.int64)
    event_tick = np.where(event_place > 0, ticks(performance.time_map.to_seconds(event_place)), 0)

    on, off, outlet = ticks(notes.onset_s), ticks(notes.release_s), part_outlet[notes.part]
    written = np.r_[score.notes.sounding_onset_quarters, score.fixed_notes.sounding_onset_quarters]
    is_fixed = np.arange(len(notes)) >= len(performance.notes)
    is_switch = np.array([_is_switch(event.data) for event in events], bool)
    switches = (
        np.r_[(track_outlet[event_track] + (event_status & 0x0F))[is_switch], outlet[is_fixed]],
        np.r_[event_place[is_switch], written[is_fixed]],
        np.r_[event_tick[is_switch], on[is_fixed]],
    )
    on = np.where(is_fixed, on, _between_switches(on, outlet, written, *switches))
    track, channel, pitch = (
        layout.part_track[notes.part],
        layout.part_channel[notes.part],
        notes.pitch.clip(0, 127),
    )
    on, off = _one_stroke_at_a_time(on, off, outlet * codes.KEYS + pitch, track)

    pedal = performance.pedal
    last_tick = int(off.max(initial=0))
    pedal_tick, pedal_part, depth = _pedal_moves(
        ticks(pedal.time_s), pedal.part, pedal.value, part_outlet, last_tick
    )
    pedal_status = codes.CONTROLLER | layout.part_channel[pedal_part]
    event_size = [len(event.data) for event in events]
    event_data = b"".join([event.data for event in events])
    return join(
        _schedule(event_tick, Turn.EVENT, event_track, event_size, event_data),
        uniform(off, Turn.RELEASE, track, codes.NOTE_OFF | channel, pitch, _release_velocities(score)),
        uniform(
            on,
            np.where(is_fixed, Turn.FIXED_STROKE, Turn.STROKE),
            track,
            codes.NOTE_ON | channel,
            pitch,
            notes.velocity,
        ),
        uniform(pedal_tick, Turn.PEDAL, layout.part_track[pedal_part], pedal_status, codes.SUSTAIN, depth),
    )


def uniform(tick: Ints, turn: ArrayLike, track: ArrayLike, *byte_columns: ArrayLike) -> Schedule:
    """Messages of one length, from a column or a single value for each of their bytes."""
    data = np.empty((len(tick), len(byte_columns)), np.uint8)
    for index, column in enumerate(byte_columns):
        data[:, index] = column
    return _schedule(tick, turn, track, len(byte_columns), data.tobytes())


def join(*schedules: Schedule) -> Schedule:
    """The messages of several schedules."""
    tick, turn, track, size, data = zip(*schedules, strict=True)
    return Schedule(
        np.concatenate(tick),
        np.concatenate(turn),
        np.concatenate(track),
        np.concatenate(size),
        b"".join(data),
    )


def _schedule(tick: Ints, turn: ArrayLike, track: ArrayLike, size: ArrayLike, data: bytes) -> Schedule:
    count = len(tick)
    return Schedule(
        tick,
        np.full(count, turn, np.int8),
        np.full(count, track, np.int16),
        np.full(count, size, np.int32),
        data,
    )


def _release_velocities(score: Score) -> ArrayLike:
    """The source file's own, and the usual one for any other note."""
    known = score.source.release_velocities if isinstance(score.source, MidiSource) else b""
    velocities = np.frombuffer(known + bytes([codes.RELEASE_VELOCITY]), np.uint8)
    return velocities.take(np.r_[score.notes.source_index, score.fixed_notes.source_index], mode="clip")


def _is_switch(message: bytes) -> bool:
    """Whether it matters to a note on which side of this message it is struck."""
    kind = message[0] & 0xF0
    if kind == codes.CONTROLLER:
        return message[1] in _SWITCHES or message[1] >= codes.ALL_SOUND_OFF
    return kind in (codes.PROGRAM, codes.PITCH_BEND)


def _between_switches(
    on: Ints, outlet: Ints, written: Floats, switch_outlet: Ints, switch_written: Floats, switch_tick: Ints
) -> Ints:
    """Keep each stroke between the same switches and keyswitches of its channel as in the score."""
    span = max(written.max(initial=0), switch_written.max(initial=0)) + 1
    stamps = switch_outlet * span + switch_written
    order = np.argsort(stamps, kind="stable")
    outlets, ticks = np.r_[-1, switch_outlet[order], -1], np.r_[0, switch_tick[order], 0]
    before = np.searchsorted(stamps[order], outlet * span + written, "right")
    on = np.where(outlets[before + 1] == outlet, np.minimum(on, ticks[before + 1] - 1), on)
    return np.maximum(on, np.where(outlets[before] == outlet, ticks[before], 0))


def _one_stroke_at_a_time(on: Ints, off: Ints, key: Ints, track: Ints) -> tuple[Ints, Ints]:
    """Give every note a tick or more, and end it before its key's next. A unison's longest is last."""
    order = np.lexsort((off, on, key))
    is_first = run_starts(key[order])
    # Players merge tracks in any order, so a release in another track needs a tick of its own.
    gap = run_starts(track[order]).astype(np.int64)
    start = _spaced(on[order], 1 + gap, is_first)
    end = np.maximum(off[order], start + 1)
    end[:-1] = np.where(is_first[1:], end[:-1], np.minimum(end[:-1], (start - gap)[1:]))
    rows = np.argsort(order)
    return start[rows], end[rows]


def _pedal_moves(
    tick: Ints, part: Ints, value: Ints, part_outlet: Ints, last_tick: int
) -> tuple[Ints, Ints, Ints]:
    """Pedal moves by channel: each once, lifts and presses on ticks of their own, and a lift at the end."""
    # Parts on one channel have one pedal, which the first of them to use it writes.
    order = np.lexsort((part, tick, part_outlet[part]))
    tick, part, value = tick[order], part[order], value[order].clip(0, 127)
    outlet = part_outlet[part]
    is_new = run_starts(outlet, tick)
    keep = part == part[is_new][np.cumsum(is_new) - 1]
    tick, part, value, outlet = tick[keep], part[keep], value[keep], outlet[keep]

    left_down = np.flatnonzero(run_ends(outlet) & (value >= DOWN_FROM))
    tick = np.insert(tick, left_down + 1, np.maximum(tick[left_down], last_tick))
    part, value = np.insert(part, left_down + 1, part[left_down]), np.insert(value, left_down + 1, 0)
    crosses = run_starts(value >= DOWN_FROM)
    return _spaced(tick, crosses.astype(np.int64), run_starts(part_outlet[part])), part, value


def _spaced(tick: Ints, least_step: Ints, is_first: Bools) -> Ints:
    """Delay ticks just enough that each is its least step after the one before, anew from each first one."""
    steps = np.cumsum(least_step)
    floor = np.cumsum(is_first) * (tick.max(initial=0) + 2 * len(tick) + 1)
    return np.asarray(np.maximum.accumulate(tick - steps + floor) - floor + steps)
