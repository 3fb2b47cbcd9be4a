"""Who plays what in a MIDI file: parts, pianos and their hands, drums and keyswitches."""

import re
from typing import NamedTuple

import numpy as np

from melodia.formats.midi import codes
from melodia.formats.midi.messages import LongMessage, Messages
from melodia.score import Part
from melodia.table import Bools, Ints

LOWEST_PIANO_KEY, HIGHEST_PIANO_KEY = 21, 108
_PIANO_PROGRAMS = range(6)  # acoustic and electric; a harpsichord or clavinet has no sustain pedal
_DRUM_BANKS = (120, 126, 127)  # General MIDI 2 rhythm, XG effect kits, XG drum kits
_PIANO_NAME = r"pian|klavier|keys|grand|rhodes|\bpno|\bpf\b|hand|\b[lr]\.?h\b"
_OTHER_NAME = (
    r"viol|cell[oi]|contrabass|(double|electric|acoustic|upright|synth) bass|string|fl[uöa]u?t|piccolo|obo|clarinet"
    r"|bassoon|fagot|sax|horn|trump|tromb|tuba|brass|guit|harp|cembal|org[ae][nl]|choir|vocal|synth|\bpad\b"
    r"|timpan|marimba|vibra|xylo|recorder|accordion|drum|percus"
)


class Instruments(NamedTuple):
    """The parts of a file and what they mean for each note."""

    parts: tuple[Part, ...]
    part: Ints
    staff: Ints
    is_fixed: Bools


def track_names(long_messages: list[LongMessage]) -> dict[int, str]:
    """Each track's first name, or else its instrument's."""
    names: dict[int, str] = {}
    for kind in (codes.TRACK_NAME, codes.INSTRUMENT_NAME):
        for message in long_messages:
            if message.kind == kind and not names.get(message.track):
                text = message.payload.decode(errors="replace")
                names[message.track] = "".join(filter(str.isprintable, text)).strip()
    return names


def find_instruments(messages: Messages, struck: Ints, long_messages: list[LongMessage]) -> Instruments:
    """One part for each track and channel that has notes. `struck` are the rows of the note-ons."""
    slot, pitch = (messages.track * codes.CHANNELS + messages.channel)[struck], messages.number[struck]
    slots = np.flatnonzero(np.bincount(slot))
    part = np.searchsorted(slots, slot)
    by_part = np.split(np.argsort(part, kind="stable"), np.cumsum(np.bincount(part)))
    names, gs_drums = track_names(long_messages), _gs_drum_channels(long_messages)
    programs = _Settings(messages, messages.kind == codes.PROGRAM, messages.number)
    banks = _Settings(
        messages, (messages.kind == codes.CONTROLLER) & (messages.number == codes.BANK), messages.value
    )

    parts, is_fixed = [], np.zeros(len(struck), bool)
    for place, notes in zip(slots.tolist(), by_part, strict=False):
        track, channel = divmod(place, codes.CHANNELS)
        first_note, name = int(struck[notes[0]]), names.get(track, "")
        program = programs.at(first_note)
        is_drums = gs_drums.get(channel, channel == codes.DRUM_CHANNEL) or banks.at(first_note) in _DRUM_BANKS
        is_piano = not is_drums and _is_piano(program, name)
        parts.append(Part(name, track, channel, program, is_piano))
        is_fixed[notes] = True if is_drums else _keyswitches(pitch[notes], is_piano)
    return Instruments(
        tuple(parts) or (Part(),), part, _staves(parts, part, pitch, ~is_fixed)[part], is_fixed
    )


class _Settings:
    """The programs or banks that a file chooses."""

    def __init__(self, messages: Messages, chosen: Bools, values: Ints) -> None:
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(messages.tick[rows], kind="stable")]
        self._messages, self._values = messages, values
        self._by_channel = [rows[messages.channel[rows] == channel] for channel in range(codes.CHANNELS)]

    def at(self, note_row: int) -> int:
        """The one in force at a note. Its own track goes first, as tracks on different ports share channels."""
        tick, track, _, channel, *_ = self._messages
        rows = self._by_channel[channel[note_row]]
        rows = rows[tick[rows] <= tick[note_row]]
        own = rows[track[rows] == track[note_row]]
        return int(self._values[(own if len(own) else rows)[-1]]) if len(rows) else 0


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


def _is_piano(program: int, name: str) -> bool:
    """DAWs leave every track on program 0, so there the name decides."""
    if program or not name:
        return program in _PIANO_PROGRAMS
    return bool(re.search(_PIANO_NAME, name.lower())) or not re.search(_OTHER_NAME, name.lower())


def _keyswitches(pitch: Ints, is_piano: bool) -> Bools:
    """Notes below a piano's keys, or very low notes that a wide gap parts from another instrument's music."""
    if is_piano:
        return pitch < LOWEST_PIANO_KEY
    used = np.flatnonzero(np.bincount(pitch))
    for low, high in zip(used[-2::-1].tolist(), used[:0:-1].tolist(), strict=True):
        # Sample libraries put keyswitches under C2. Basses play there too, but near their other notes.
        if low < 36 and high - low > 12 and np.count_nonzero(pitch <= low) <= np.count_nonzero(pitch > low):
            return pitch <= low
    return pitch < LOWEST_PIANO_KEY


def _staves(parts: list[Part], part: Ints, pitch: Ints, is_played: Bools) -> Ints:
    """For each part: 1 and 2 if just two are pianos, and so the upper and lower hand; otherwise 0."""
    staves = np.zeros(len(parts), np.int64)
    counts = np.bincount(part, is_played, len(parts))
    pianos = [index for index, each in enumerate(parts) if each.is_piano and counts[index]]
    if len(pianos) == 2 and counts[pianos].min() >= 0.05 * counts[pianos].max():
        first, second = np.bincount(part, pitch * is_played)[pianos] / counts[pianos]
        staves[pianos] = (1, 2) if first >= second else (2, 1)
    return staves
