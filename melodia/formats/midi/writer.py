"""Writing a performance as a Standard MIDI file, or as messages to send to a port."""

import math
import struct

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.layout import Layout, lay_out
from melodia.formats.midi.schedule import Schedule, Turn, join, schedule, uniform
from melodia.performance import Performance
from melodia.runs import distinct, run_starts
from melodia.score import Event
from melodia.timemap import TimeMap

SLOWEST_QUARTER_US = 2**24 - 1
LONGEST_FIXED_TICK_S = 0.001
LIVE_TICKS_PER_S = 10_000


def midi_bytes(performance: Performance, *, fixed_tempo: bool = False, single_track: bool = False) -> bytes:
    """A MIDI file of the performance.

    Its rubato is a tempo map, so that bars stay on a DAW's grid; with `fixed_tempo` the notes move instead.
    `single_track` writes type 0, which older player pianos need.
    """
    layout = _file_layout(performance, single_track)
    if fixed_tempo:
        clock = _one_tempo(performance)
        finer = math.ceil(clock.to_seconds(1) / layout.ticks_per_quarter / LONGEST_FIXED_TICK_S - 1e-9)
        layout = layout._replace(ticks_per_quarter=layout.ticks_per_quarter * finer)
    else:
        clock = _tempo_map(performance.time_map, layout.ticks_per_quarter)
    division = layout.ticks_per_quarter
    tempos = _tempo_events(clock, division)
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


def _file_layout(performance: Performance, single_track: bool) -> Layout:
    score, played = performance.score, performance.notes
    layout = lay_out(score)
    port = bytes([codes.META, codes.PORT])
    events = [event for event in layout.events if not (single_track and event.data.startswith(port))]
    written_s = score.tempo.to_seconds(
        [score.notes.sounding_onset_quarters, score.notes.sounding_end_quarters]
    )
    is_flat = np.allclose([played.onset_s, played.release_s], written_s, rtol=0, atol=0.03)
    if score.is_performance or not (is_flat and np.array_equal(played.level_db, score.notes.level_db)):
        # Rubato in a tempo map leaves the notes on the grid, so nothing else shows that it was performed.
        events.append(Event(0.0, 0, codes.meta(codes.SEQUENCER_SPECIFIC, codes.PERFORMED_BY_MELODIA)))
    return layout._replace(events=tuple(events))


def _one_tempo(performance: Performance) -> TimeMap:
    """The mean written tempo, held to a range that DAWs accept."""
    score = performance.score
    end = float(score.positions_quarters[-1]) or 1.0
    quarter_us = np.clip(1e6 * score.tempo.to_seconds([end]) / end, 60e6 / 400, 60e6 / 30)
    return TimeMap.from_tempos([0], 60e6 / np.rint(quarter_us))


def _tempo_map(time_map: TimeMap, division: int) -> TimeMap:
    """The nearest map that MIDI can write: from zero, bending on whole ticks, within its tempos."""
    knots = np.rint(time_map.quarters * division).clip(0)
    quarters = distinct(np.r_[0, knots, knots[-1] + division]) / division
    due_s = np.r_[0, time_map.to_seconds(quarters[1:])]
    # A pause too long for the slowest tempo spills into the next steps. Notes keep their times.
    fastest_s, slowest_s = quarters / 1e6, quarters * SLOWEST_QUARTER_US / 1e6
    due_s = np.maximum.accumulate(due_s - fastest_s) + fastest_s
    return TimeMap(quarters, np.minimum.accumulate(due_s - slowest_s) + slowest_s)


def _tempo_events(clock: TimeMap, division: int) -> Schedule:
    quarter_us = np.rint(1e6 * np.diff(clock.seconds) / np.diff(clock.quarters)).clip(1, SLOWEST_QUARTER_US)
    changes = run_starts(quarter_us)
    ticks = np.rint(clock.quarters[:-1] * division).astype(np.int64)[changes]
    tempo_bytes = (quarter_us[changes].astype(np.int64) >> shift & 0xFF for shift in (16, 8, 0))
    return uniform(ticks, Turn.EVENT, 0, codes.META, codes.TEMPO, 3, *tempo_bytes)


def _encode_tracks(messages: Schedule, track_count: int) -> list[bytes]:
    order = np.lexsort((messages.turn, messages.tick, messages.track))
    tick, track, start, size = (
        column[order] for column in (messages.tick, messages.track, messages.start, messages.size)
    )
    delta = np.where(run_starts(track), tick, np.diff(tick, prepend=0))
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
