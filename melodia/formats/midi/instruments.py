"""Who plays what in a MIDI file: parts, pianos and their hands, drums and keyswitches."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from melodia.formats.midi import codes
from melodia.formats.midi.keyswitches import find_keyswitches
from melodia.formats.midi.messages import LongMessage, Messages
from melodia.formats.midi.names import (
    PIANO_PROGRAMS,
    names_a_voice,
    names_drums,
    names_no_instrument,
    program_named,
    staff_named,
)
from melodia.score import Part
from melodia.table import Bools, Ints

LEAST_HAND_SHARE = 0.05  # a track with fewer of the notes is an ossia or a cue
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
                text = message.payload.decode(errors="replace")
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
    slots = _slots(messages, [int(struck[notes[0]]) for notes in by_part], long_messages, names, notices)
    ports = {message.track: message.payload[0] for message in long_messages if message.kind == codes.PORT}
    sounds = _sounds(slots)
    ports |= _ports_of_own_instruments(slots, sounds, ports)

    parts, is_fixed = [], np.zeros(len(struck), bool)
    for (track, channel, _, program, is_drums), sound, notes in zip(slots, sounds, by_part, strict=True):
        name, is_piano = names.get(track, ""), sound in PIANO_PROGRAMS
        parts.append(Part(name, track, channel, max(program, 0), is_piano, port=ports.get(track, 0)))
        is_fixed[notes] = True if is_drums else find_keyswitches(pitch[notes], sound)
    staff = _staves(parts, part, pitch, ~is_fixed)
    return Instruments(tuple(parts) or (Part(),), part, staff, is_fixed, ports)


def _slots(
    messages: Messages,
    first_notes: list[int],
    long_messages: list[LongMessage],
    names: dict[int, str],
    notices: list[str],
) -> list[_Slot]:
    programs = _Settings(messages, messages.kind == codes.PROGRAM, messages.number)
    banks = _Settings(
        messages, (messages.kind == codes.CONTROLLER) & (messages.number == codes.BANK), messages.value
    )
    gs_drums, tracks = _gs_drum_channels(long_messages), messages.track[first_notes].tolist()
    channels_in_track, slots = Counter(tracks), []
    for row, track in zip(first_notes, tracks, strict=True):
        channel, program = int(messages.channel[row]), programs.at(row)
        # A lone track's name is often the title, so it counts only where nothing else tells the instrument.
        is_title = len(channels_in_track) == 1 and (len(tracks) > 1 or program >= 0)
        name = "" if is_title else names.get(track, "")
        is_drums = gs_drums.get(channel, channel == codes.DRUM_CHANNEL) or banks.at(row) in _DRUM_BANKS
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


class _Settings:
    """The programs or banks that a file chooses."""

    def __init__(self, messages: Messages, chosen: Bools, values: Ints) -> None:
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(messages.tick[rows], kind="stable")]
        self._messages, self._values = messages, values
        self._by_channel = [rows[messages.channel[rows] == channel] for channel in range(codes.CHANNELS)]

    def at(self, note_row: int) -> int:
        """The one in force at a note, or -1. Its own track goes first, as ports reuse the channels."""
        tick, track, _, channel, *_ = self._messages
        rows = self._by_channel[channel[note_row]]
        rows = rows[tick[rows] <= tick[note_row]]
        own = rows[track[rows] == track[note_row]]
        return int(self._values[(own if len(own) else rows)[-1]]) if len(rows) else -1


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


def _staves(parts: list[Part], part: Ints, pitch: Ints, is_played: Bools) -> Ints:
    """For each note, 1 or 2 if the piano has two tracks, or one with two channels: its hands.

    With more, their names must tell the hands. Otherwise it is 0.
    """
    is_piano = np.array([each.is_piano for each in parts], bool)[part] & is_played
    for group in (np.array([each.track for each in parts], np.int64)[part], part):
        counts = np.bincount(group[is_piano])
        hands = np.flatnonzero(counts)
        if len(hands) == 2 and counts[hands].min() >= LEAST_HAND_SHARE * counts.sum():
            mean_pitch = np.bincount(group[is_piano], pitch[is_piano])[hands] / counts[hands]
            return np.where(is_piano, np.where(group == hands[mean_pitch.argmax()], 1, 2), 0)
    staff = np.array([staff_named(each.name) for each in parts], np.int64)[part] * is_piano
    return np.asarray(staff * (set(staff[is_piano].tolist()) == {1, 2}))
