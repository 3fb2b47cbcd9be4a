"""Who plays what in a MIDI file: parts, pianos and their hands, drums and keyswitches."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from melodia.formats.midi import codes
from melodia.formats.midi.hands import find_staves
from melodia.formats.midi.keyswitches import find_keyswitches
from melodia.formats.midi.messages import LongMessage, Messages
from melodia.formats.midi.names import (
    LONGEST_NAME,
    PIANO_PROGRAMS,
    names_a_voice,
    names_drums,
    names_no_instrument,
    program_named,
)
from melodia.score import Part
from melodia.table import Bools, Ints

_DRUM_BANKS = (120, 126, 127)  # General MIDI 2 rhythm, XG effect kits, XG drum kits
_FIRST_UNNUMBERED_PORT = 256
_TIMPANI = 47


class Instruments(NamedTuple):
    """The parts of a file and what they mean for each note."""

    parts: tuple[Part, ...]
    part: Ints
    staff: Ints
    is_fixed: Bools
    ports: dict[int, int]  # by track, where it is not 0


class _Slot(NamedTuple):
    """What a file says of one track and channel."""

    track: int
    channel: int
    name: str  # empty where the track's name is the piece's
    program: int  # -1 if none is chosen
    is_drums: bool


def track_names(long_messages: list[LongMessage]) -> dict[int, str]:
    """Each track's first name, or else its instrument's."""
    names: dict[int, str] = {}
    for kind in (codes.TRACK_NAME, codes.INSTRUMENT_NAME):
        for message in long_messages:
            if message.kind == kind and not names.get(message.track):
                text = message.payload[: 4 * LONGEST_NAME].decode(errors="replace")
                names[message.track] = "".join(filter(str.isprintable, text)).strip()
    return names


def find_instruments(
    messages: Messages, struck: Ints, long_messages: list[LongMessage], notices: list[str]
) -> Instruments:
    """One part for each track and channel that has notes. `struck` are the rows of the note-ons."""
    place, pitch = (messages.track * codes.CHANNELS + messages.channel)[struck], messages.number[struck]
    part = np.searchsorted(np.flatnonzero(np.bincount(place)), place)
    by_part = np.split(np.argsort(part, kind="stable"), np.cumsum(np.bincount(part)))[:-1]
    names = track_names(long_messages)
    slots = _slots(messages, struck[[notes[0] for notes in by_part]], long_messages, names, notices)
    ports = {message.track: message.payload[0] for message in long_messages if message.kind == codes.PORT}
    sounds = _sounds(slots)
    ports |= _ports_of_own_instruments(slots, sounds, ports)

    parts, is_fixed = [], np.zeros(len(struck), bool)
    for (track, channel, _, program, is_drums), sound, notes in zip(slots, sounds, by_part, strict=True):
        name, is_piano = names.get(track, ""), sound in PIANO_PROGRAMS
        parts.append(Part(name, track, channel, max(program, 0), is_piano, port=ports.get(track, 0)))
        is_fixed[notes] = True if is_drums else find_keyswitches(pitch[notes], sound)
    staff = find_staves(parts, part, pitch, ~is_fixed)
    return Instruments(tuple(parts) or (Part(),), part, staff, is_fixed, ports)


def _slots(
    messages: Messages,
    first_notes: Ints,
    long_messages: list[LongMessage],
    names: dict[int, str],
    notices: list[str],
) -> list[_Slot]:
    is_bank = (messages.kind == codes.CONTROLLER) & (messages.number == codes.BANK)
    banks = _in_force(messages, is_bank, messages.value, first_notes)
    programs = _in_force(messages, messages.kind == codes.PROGRAM, messages.number, first_notes)
    tracks, channels = messages.track[first_notes].tolist(), messages.channel[first_notes].tolist()
    gs_drums, channels_in_track, slots = _gs_drum_channels(long_messages), Counter(tracks), []
    for track, channel, program, bank in zip(tracks, channels, programs, banks, strict=True):
        # A lone track's name is often the title, so it counts only where nothing else tells the instrument.
        is_title = len(channels_in_track) == 1 and (len(tracks) > 1 or program >= 0)
        name = "" if is_title else names.get(track, "")
        is_drums = gs_drums.get(channel, channel == codes.DRUM_CHANNEL) or bank in _DRUM_BANKS
        if name and program <= 0 and channels_in_track[track] == 1:  # a DAW gives channel 10 no meaning
            if names_drums(name):
                notices += [] if is_drums else [f"track {track + 1} is taken for drums, by its name"]
                is_drums = True
            elif is_drums and program < 0 and len(tracks) > 1:
                is_drums = program_named(name) in (None, 0, _TIMPANI)
        slots.append(_Slot(track, channel, name, program, is_drums))
    return slots


def _sounds(slots: list[_Slot]) -> list[int | None]:
    """The program that each slot stands for: None for drums and for an unknown instrument.

    A DAW leaves its tracks on the first program, so there the name decides. Among other instruments, or with
    three tracks on one channel, a name that says nothing known is an instrument's too.
    """
    named = [None if names_a_voice(slot.name) else program_named(slot.name) for slot in slots]
    is_band = any(named) or any(slot.is_drums and slot.name for slot in slots)
    on_channel = Counter(slot.channel for slot in slots)

    def sound(slot: _Slot, by_name: int | None) -> int | None:
        if slot.is_drums:
            return None
        if slot.program > 0 or by_name is not None:
            return slot.program if slot.program > 0 else by_name
        is_other = is_band or on_channel[slot.channel] > 2 or (0 in named and names_a_voice(slot.name))
        return None if is_other and slot.program < 0 and not names_no_instrument(slot.name) else 0

    return list(map(sound, slots, named))


def _ports_of_own_instruments(
    slots: list[_Slot], sounds: list[int | None], ports: dict[int, int]
) -> dict[int, int]:
    """A port for each track that shares its channel but not its keys: a DAW gives each its own instrument."""
    programs = defaultdict(set)
    for slot in slots:
        programs[ports.get(slot.track, 0), slot.channel].add(max(slot.program, 0))
    channels_in_track = Counter(slot.track for slot in slots)
    return {
        track: _FIRST_UNNUMBERED_PORT + track
        for (track, channel, _, program, _), sound in zip(slots, sounds, strict=True)
        if sound not in PIANO_PROGRAMS
        and channel != codes.DRUM_CHANNEL
        and channels_in_track[track] == 1
        and (program <= 0 or len(programs[ports.get(track, 0), channel]) > 1)
    }


def _in_force(messages: Messages, chosen: Bools, values: Ints, note_rows: Ints) -> list[int]:
    """The program or bank at each note, or -1. Its own track goes first, as ports reuse the channels."""
    rows = np.r_[np.flatnonzero(chosen), note_rows]
    tick, channel, count = messages.tick[rows], messages.channel[rows], len(rows) - len(note_rows)
    found = np.full(len(rows), -1)
    for group in (channel, messages.track[rows] * codes.CHANNELS + channel):
        order = np.lexsort((tick, group))
        latest = order[np.maximum.accumulate(np.where(order < count, np.arange(len(order)), 0))]
        applies = (latest < count) & (group[latest] == group[order])
        found[order[applies]] = values[rows[latest[applies]]]
    return list(found[count:].tolist())


def _gs_drum_channels(long_messages: list[LongMessage]) -> dict[int, bool]:
    """The channels that Roland's "use for rhythm part" message turns into drums, or back."""
    is_drums = {}
    for message in long_messages:
        found = message.status == codes.SYSEX and re.match(
            rb"(?s)\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", message.payload
        )
        if found:
            block = found[1][0] & 0x0F  # block 0 is channel 10, and the others follow in order
            is_drums[codes.DRUM_CHANNEL if block == 0 else block - (block <= 9)] = found[2] != b"\0"
    return is_drums
