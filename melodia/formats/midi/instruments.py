"""Who plays what in a MIDI file: parts, pianos and their hands, drums and keyswitches."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from melodia.formats.midi import codes
from melodia.formats.midi.messages import LongMessage, Messages
from melodia.score import Part
from melodia.table import Bools, Ints

LOWEST_AUDIBLE_KEY, LOWEST_PIANO_KEY = 12, 21
LEAST_HAND_SHARE = 0.05  # a track with fewer of the notes is an ossia or a cue
_PIANO_PROGRAMS = range(6)  # acoustic and electric; a harpsichord or clavinet has no sustain pedal
_DRUM_BANKS = (120, 126, 127)  # General MIDI 2 rhythm, XG effect kits, XG drum kits
_PIANO_NAME = r"pian|klavier|rhodes|\bpno|\bpf\b|\bhand\b|\b[lr]\.?h\b"
_OTHER_NAME = (
    r"\b(viol|vln|vla|cell[oi]|(contra|double |electric |acoustic |upright )bass|string|fl(u|ö|au)t"
    r"|piccolo|obo|clarinet|bassoon|fagot|sax|horn|trump|tromb|tuba|brass|guit|harp|cembal|org[ae][nl]"
    r"|choir|vocal|synth|pad\b|timpan|marimba|vibra|xylo|recorder|accordion|drum|percus)"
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
        # A DAW leaves its tracks on program 0, so there the name decides. A lone track's is often the title.
        is_chosen = program > 0 or (program == 0 and len(slots) == 1)
        is_piano = not is_drums and (program in _PIANO_PROGRAMS if is_chosen else _may_name_a_piano(name))
        parts.append(Part(name, track, channel, max(program, 0), is_piano))
        is_fixed[notes] = True if is_drums else _keyswitches(pitch[notes], is_piano)
    return Instruments(tuple(parts) or (Part(),), part, _staves(parts, part, pitch, ~is_fixed), is_fixed)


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


def _may_name_a_piano(name: str) -> bool:
    return bool(re.search(_PIANO_NAME, name.lower())) or not re.search(_OTHER_NAME, name.lower())


def _keyswitches(pitch: Ints, is_piano: bool) -> Bools:
    """Very low notes that a wide gap parts from the music.

    Sample libraries put keyswitches under C2. Pianos and basses play there too, and Ravel even writes below
    the piano's last key, but near their other notes.
    """
    ceiling, widest_step = (LOWEST_PIANO_KEY, 7) if is_piano else (36, 12)
    used = np.flatnonzero(np.bincount(pitch)).tolist()
    for low, high in reversed(list(pairwise(used))):
        is_minority = 2 * np.count_nonzero(pitch <= low) <= len(pitch) if low < ceiling else False
        if high - low > widest_step and (is_minority or low < LOWEST_PIANO_KEY):
            return pitch <= low
    return pitch < (LOWEST_PIANO_KEY if used[-1] < LOWEST_PIANO_KEY else LOWEST_AUDIBLE_KEY)


def _staves(parts: list[Part], part: Ints, pitch: Ints, is_played: Bools) -> Ints:
    """For each note, 1 or 2 if the piano has two tracks, or one with two channels: its hands. Otherwise 0."""
    is_piano = np.array([each.is_piano for each in parts], bool)[part] & is_played
    for group in (np.array([each.track for each in parts], np.int64)[part], part):
        counts = np.bincount(group[is_piano])
        hands = np.flatnonzero(counts)
        if len(hands) == 2 and counts[hands].min() >= LEAST_HAND_SHARE * counts.sum():
            mean_pitch = np.bincount(group[is_piano], pitch[is_piano])[hands] / counts[hands]
            return np.where(is_piano, np.where(group == hands[mean_pitch.argmax()], 1, 2), 0)
    return np.zeros(len(part), np.int64)
