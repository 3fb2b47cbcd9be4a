"""Where a score's parts and events go in a MIDI file: tracks, ports and channels."""

from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.chunks import MAX_TRACKS
from melodia.formats.midi.source import MidiSource
from melodia.score import Event, Metre, Part, Score
from melodia.table import Ints

TICKS_PER_QUARTER = 960
_MELODIC_CHANNELS = [channel for channel in range(codes.CHANNELS) if channel != codes.DRUM_CHANNEL]


class Layout(NamedTuple):
    """The plan of a file."""

    part_track: Ints
    part_channel: Ints
    track_port: Ints
    events: tuple[Event, ...]
    ticks_per_quarter: int


def lay_out(score: Score) -> Layout:
    """The source file's own layout, or else a conductor track followed by a track for each part."""
    if isinstance(score.source, MidiSource):
        tracks, channels = np.array([(part.track, part.channel) for part in score.parts]).T
        division = min(max(score.source.ticks_per_quarter, 1), 0x7FFF)
        finer = division * -(-TICKS_PER_QUARTER // division)  # a multiple, so that every written tick exists
        return Layout(tracks, channels, np.array(score.source.track_ports), score.events, finer)

    if len(score.parts) >= MAX_TRACKS:
        raise MelodiaError(f"more parts than the limit of {MAX_TRACKS - 1:,} for MIDI")
    ports, channels = np.divmod(_outlets(score.parts), codes.CHANNELS)
    events = _conductor_events(score)
    for index, part in enumerate(score.parts):
        opening = [codes.meta(codes.TRACK_NAME, part.name.encode())] if part.name else []
        if ports.any():
            opening.append(codes.meta(codes.PORT, bytes([ports[index]])))
        opening.append(bytes([codes.PROGRAM | channels[index], min(max(part.program, 0), 127)]))
        events += [Event(0.0, index + 1, data) for data in opening]
    for onset, track, data in score.events:
        track = min(track, len(score.parts))
        if track and data[0] < codes.SYSEX:  # its part may have been given another channel
            data = bytes([data[0] & 0xF0 | channels[track - 1]]) + data[1:]
        events.append(Event(onset, track, data))
    return Layout(
        np.arange(len(score.parts)) + 1, channels, np.r_[0, ports], tuple(events), TICKS_PER_QUARTER
    )


def _outlets(parts: tuple[Part, ...]) -> list[int]:
    """Each part's port times 16 plus its channel.

    Parts keep the channels that they ask for if these differ. When channels run out, parts with one program
    share a channel, and only then is another port opened, as many players have just one.
    """
    melodic = [index for index, part in enumerate(parts) if part.channel != codes.DRUM_CHANNEL]
    asked = {parts[index].channel for index in melodic}
    if len(asked) == len(melodic) and asked.issubset(_MELODIC_CHANNELS):
        return [part.channel for part in parts]
    spare = len(_MELODIC_CHANNELS) - len({parts[index].program for index in melodic})
    outlets, opened = [codes.DRUM_CHANNEL] * len(parts), 0
    outlet_of_program: dict[int, int] = {}
    for index in melodic:
        program = parts[index].program
        is_known = program in outlet_of_program
        if not is_known or spare > 0:
            port, place = divmod(opened, len(_MELODIC_CHANNELS))
            outlet_of_program[program] = port * codes.CHANNELS + _MELODIC_CHANNELS[place]
            opened, spare = opened + 1, spare - is_known
        outlets[index] = outlet_of_program[program]
    return outlets


def _conductor_events(score: Score) -> list[Event]:
    written = [(0.0, codes.meta(codes.TRACK_NAME, score.title.encode()))] if score.title else []
    for metre in _metres_with_upbeat(score):
        power = metre.beat_unit.bit_length() - 1
        if 0 < metre.beats < 256 and metre.beat_unit == 2**power:  # MIDI can write no others
            clocks_per_click = min(max(round(24 * metre.pulse_quarters), 1), 255)
            signature = bytes([metre.beats, power, clocks_per_click, 8])
            written.append((metre.onset_quarters, codes.meta(codes.TIME_SIGNATURE, signature)))
    for onset, sharps, is_minor in score.keys:
        enharmonic = sharps if abs(sharps) <= 7 else (sharps + 6) % 12 - 6
        written.append((onset, codes.meta(codes.KEY_SIGNATURE, bytes([enharmonic % 256, bool(is_minor)]))))
    return [Event(onset, 0, data) for onset, data in written]


def _metres_with_upbeat(score: Score) -> list[Metre]:
    """MIDI has no upbeats, so one is written as a short first bar, as notation programs do."""
    upbeat = score.upbeat_quarters
    if not upbeat:
        return list(score.metres)
    opening = [Metre(), *(metre for metre in score.metres if metre.onset_quarters <= upbeat)][-1]
    units = [unit for unit in (4, 8, 16, 32, 64) if unit >= opening.beat_unit and upbeat * unit % 4 < 1e-6]
    unit = units[0] if units else 64
    later = [metre for metre in score.metres if metre.onset_quarters > upbeat]
    return [Metre(0.0, round(upbeat * unit / 4), unit), opening._replace(onset_quarters=upbeat), *later]
