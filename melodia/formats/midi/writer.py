"""Writing a performance as a Standard MIDI file, or as messages to send to a port."""

import struct

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.layout import lay_out
from melodia.formats.midi.schedule import Schedule, Turn, join, schedule, uniform
from melodia.performance import Performance
from melodia.table import Ints
from melodia.timemap import TimeMap

SLOWEST_QUARTER_US = 2**24 - 1
LIVE_TICKS_PER_S = 10_000


def midi_bytes(performance: Performance, *, fixed_tempo: bool = False, single_track: bool = False) -> bytes:
    """A MIDI file of the performance.

    Its rubato is a tempo map, so that bars stay on a DAW's grid; with `fixed_tempo` the notes move instead.
    `single_track` writes type 0, which older player pianos need.
    """
    layout = lay_out(performance.score)
    division = layout.ticks_per_quarter
    tempo_ticks, quarter_us = (
        _one_tempo(performance) if fixed_tempo else _tempo_map(performance.time_map, division)
    )
    clock = TimeMap.from_tempos(tempo_ticks / division, 60e6 / quarter_us)
    tempo_bytes = (quarter_us >> shift & 0xFF for shift in (16, 8, 0))
    tempos = uniform(tempo_ticks, Turn.EVENT, 0, codes.META, codes.TEMPO, 3, *tempo_bytes)
    if single_track:
        port = bytes([codes.META, codes.PORT])
        layout = layout._replace(
            events=tuple(event for event in layout.events if not event.data.startswith(port))
        )
    messages = join(schedule(performance, layout, clock, one_port=single_track), tempos)
    if single_track:
        messages = messages._replace(track=np.zeros_like(messages.track))
    tracks = _encode_tracks(messages, 1 if single_track else len(layout.track_port))
    header = struct.pack(">4sIHHH", b"MThd", 6, len(tracks) > 1, len(tracks), division)
    return header + b"".join(struct.pack(">4sI", b"MTrk", len(track)) + track for track in tracks)


def timed_messages(performance: Performance) -> list[tuple[float, bytes]]:
    """The channel messages of the performance in playing order, each with its time in seconds."""
    layout = lay_out(performance.score)._replace(ticks_per_quarter=LIVE_TICKS_PER_S)
    messages = schedule(performance, layout, TimeMap.from_tempos([0], [60]), one_port=True)
    order = np.lexsort((messages.turn, messages.tick))
    columns = (messages.tick[order].tolist(), messages.start[order].tolist(), messages.size[order].tolist())
    return [
        (tick / LIVE_TICKS_PER_S, messages.data[start : start + size])
        for tick, start, size in zip(*columns, strict=True)
        if messages.data[start] < codes.SYSEX
    ]


def _one_tempo(performance: Performance) -> tuple[Ints, Ints]:
    """The mean written tempo, held to a range in which a tick is fine enough and a DAW accepts it."""
    score = performance.score
    end = float(score.positions_quarters[-1]) or 1.0
    quarter_us = np.clip(1e6 * score.tempo.to_seconds([end]) / end, 60e6 / 400, 60e6 / 30)
    return np.zeros(1, np.int64), np.rint(quarter_us).astype(np.int64)


def _tempo_map(time_map: TimeMap, division: int) -> tuple[Ints, Ints]:
    """The ticks at which the tempo changes, and the microseconds per quarter note from each."""
    knots = np.rint(time_map.quarters * division)
    knots = np.r_[0, knots[knots > 0], max(knots[-1], 0) + division]
    quarters = knots[np.diff(knots, prepend=-1) > 0] / division
    due_us = np.r_[0, 1e6 * time_map.to_seconds(quarters[1:]).clip(0)]
    # A pause too long for MIDI's slowest tempo spills into the next steps. Notes are placed by time, so stay right.
    slowest_us = quarters * SLOWEST_QUARTER_US
    reached_us = np.minimum.accumulate(due_us - slowest_us) + slowest_us
    quarter_us = np.rint(np.diff(reached_us) / np.diff(quarters)).clip(1, SLOWEST_QUARTER_US).astype(np.int64)
    changes = np.diff(quarter_us, prepend=0) != 0
    return np.rint(quarters[:-1] * division).astype(np.int64)[changes], quarter_us[changes]


def _encode_tracks(messages: Schedule, track_count: int) -> list[bytes]:
    order = np.lexsort((messages.turn, messages.tick, messages.track))
    tick, track, start, size = (
        column[order] for column in (messages.tick, messages.track, messages.start, messages.size)
    )
    delta = np.where(np.diff(track, prepend=-1) != 0, tick, np.diff(tick, prepend=0))
    if delta.max() > codes.MAX_DELTA_TICKS:
        raise MelodiaError("the performance has a pause too long for a MIDI file")
    delta_size = 1 + np.searchsorted([2**7, 2**14, 2**21], delta, "right")
    ends = np.cumsum(delta_size + size)
    data_at = ends - size

    out = np.empty(ends[-1], np.uint8)
    for index in range(4):
        rows = delta_size > index
        out[data_at[rows] - 1 - index] = delta[rows] >> 7 * index & 0x7F | (0x80 if index else 0)
    within = np.arange(size.sum()) - np.repeat(np.cumsum(size) - size, size)
    out[np.repeat(data_at, size) + within] = np.frombuffer(messages.data, np.uint8)[
        np.repeat(start, size) + within
    ]
    bounds = np.r_[0, ends][np.searchsorted(track, np.arange(1, track_count))]
    return [piece.tobytes() + b"\0" + codes.END_OF_TRACK_BYTES for piece in np.split(out, bounds)]
