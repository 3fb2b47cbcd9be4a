"""Writing a performance as a Standard MIDI file, or as messages to send to a port."""

import math
import struct

import numpy as np
from numpy.typing import NDArray

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.layout import Layout, lay_out
from melodia.formats.midi.schedule import Schedule, Turn, join, schedule, to_ticks, uniform
from melodia.performance import Performance
from melodia.runs import distinct, group_max, run_ends, run_starts
from melodia.score import Event, Score
from melodia.table import Ints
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
    messages = join(
        schedule(performance, layout, clock, one_port=single_track), _tempo_events(clock, division)
    )
    if single_track:
        messages = messages._replace(track=np.zeros_like(messages.track))
    end_tick = int(
        to_ticks(performance.time_map.to_seconds(_end_quarters(performance.score)), clock, division)
    )
    tracks = _encode_tracks(messages, 1 if single_track else len(layout.track_port), end_tick)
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
    unwritten = [codes.END_OF_TRACK_BYTES[:2]] + [bytes([codes.META, codes.PORT])] * single_track
    events = [event for event in layout.events if event.data[:2] not in unwritten]
    written_s = score.tempo.to_seconds(
        [score.notes.sounding_onset_quarters, score.notes.sounding_end_quarters]
    )
    is_flat = np.allclose([played.onset_s, played.release_s], written_s, rtol=0, atol=0.03)
    if score.is_performance or not (is_flat and np.array_equal(played.level_db, score.notes.level_db)):
        # Rubato in a tempo map leaves the notes on the grid, so nothing else shows that it was performed.
        events.append(Event(0.0, 0, codes.meta(codes.SEQUENCER_SPECIFIC, codes.PERFORMED_BY_MELODIA)))
    return layout._replace(events=tuple(events))


def _end_quarters(score: Score) -> float:
    """Where the piece ends, after any last rest. A loop keeps its length however short its last note is."""
    stated = (event.onset_quarters for event in score.events if event.data == codes.END_OF_TRACK_BYTES)
    sounding = (notes.sounding_end_quarters.max(initial=0) for notes in (score.notes, score.fixed_notes))
    return float(max(*stated, *sounding))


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


def _encode_tracks(messages: Schedule, track_count: int, end_tick: int) -> list[bytes]:
    """Each track's bytes. All last until `end_tick`, as a DAW takes a clip's length from its own track."""
    messages = join(messages, _track_ends(messages, track_count, end_tick))
    order = np.lexsort((messages.turn, messages.tick, messages.track))
    track, start, size = messages.track[order], messages.start[order], messages.size[order]
    delta = _deltas(messages.tick[order], track)
    delta_size = (1 + np.searchsorted([2**7, 2**14, 2**21], delta, "right")).astype(np.int8)
    ends = np.cumsum(delta_size + size, dtype=np.int32)
    data_at = ends - size

    # Each message is copied with the bytes before it, which its delta then overwrites.
    sources = np.repeat(start - data_at, delta_size + size)
    sources += np.arange(len(sources), dtype=np.int32)
    out = np.frombuffer(messages.data, np.uint8)[sources]
    for index in range(4):
        rows = delta_size > index
        out[data_at[rows] - 1 - index] = delta[rows] >> 7 * index & 0x7F | (0x80 if index else 0)
    return [piece.tobytes() for piece in np.split(out, ends[run_ends(track)][:-1])]


def _track_ends(messages: Schedule, track_count: int, end_tick: int) -> Schedule:
    last_tick = group_max(messages.track.astype(np.int64), messages.tick, track_count)
    tick = np.clip(end_tick, last_tick, last_tick + codes.MAX_DELTA_TICKS)
    return uniform(tick, Turn.END, np.arange(track_count), *codes.END_OF_TRACK_BYTES)


def _deltas(tick: Ints, track: NDArray[np.int16]) -> NDArray[np.int32]:
    delta = np.where(run_starts(track), tick, np.diff(tick, prepend=0))
    if delta.max() > codes.MAX_DELTA_TICKS:
        raise MelodiaError("the performance has a pause too long for a MIDI file")
    return delta.astype(np.int32)
