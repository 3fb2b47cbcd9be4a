"""Decoding the tracks of a MIDI file into timed messages."""

from array import array
from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.chunks import Chunks
from melodia.table import Ints

MAX_MESSAGES = 4_000_000
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}


class Messages(NamedTuple):
    """Channel messages as columns, track after track."""

    tick: Ints
    track: Ints
    kind: Ints  # the status byte without its channel
    channel: Ints
    number: Ints  # first data byte: the key, controller or program
    value: Ints  # second data byte, 0 if there is none


class LongMessage(NamedTuple):
    """A meta event or a system-exclusive message."""

    tick: int
    track: int
    status: int
    kind: int  # of a meta event, otherwise -1
    payload: bytes


class Decoded(NamedTuple):
    """All that the tracks hold."""

    messages: Messages
    long_messages: list[LongMessage]
    track_end_ticks: Ints


def decode_tracks(chunks: Chunks, notices: list[str]) -> Decoded:
    """Decode every track. Those of a type 2 file are separate pieces, so they follow one another."""
    in_turn = chunks.file_type == 2 and len(chunks.tracks) > 1
    if in_turn:
        notices.append("a type 2 file: its tracks are played one after another")
    packed, long_messages = array("q"), list[LongMessage]()
    ends, counts = [0], [0]
    for track, data in enumerate(chunks.tracks):
        ends.append(_decode_track(data, track, ends[-1] if in_turn else 0, packed, long_messages, notices))
        counts.append(len(packed) // 2)
    tick, word = np.array(packed, np.int64).reshape(-1, 2).T
    number, value = word >> 8 & 0xFF, word & 0xFF
    if too_large := np.count_nonzero((number | value) > 127):
        notices.append(f"values over 127 in {too_large} of the messages; clipped them to 127")
    tracks = np.repeat(np.arange(len(chunks.tracks)), np.diff(counts))
    messages = Messages(
        tick, tracks, word >> 16 & 0xF0, word >> 16 & 0x0F, number.clip(0, 127), value.clip(0, 127)
    )
    return Decoded(messages, long_messages, np.array(ends[1:]))


def _decode_track(
    data: bytes,
    track: int,
    tick: int,
    packed: "array[int]",
    long_messages: list[LongMessage],
    notices: list[str],
) -> int:
    """Append each channel message to `packed` as its tick and one word, and return the last tick."""
    place, size, running, skipped = 0, len(data), 0, 0
    append = packed.append
    try:
        for _ in range(MAX_MESSAGES - len(packed) // 2 - len(long_messages)):
            if place >= size:
                break
            delta = data[place]
            if delta < 0x80:
                place += 1
            else:
                delta, place = _variable_length(data, place)
            tick += delta
            status = data[place]
            if status < 0x80:
                status = running  # players keep it across meta events, although the standard does not
            else:
                place += 1
            if 0x80 <= status < 0xF0:
                running = status
                if 0xC0 <= status < 0xE0:
                    word = status << 16 | data[place] << 8
                    place += 1
                else:
                    word = status << 16 | data[place] << 8 | data[place + 1]
                    place += 2
                append(tick)
                append(word)
            elif status in (codes.META, codes.SYSEX, codes.ESCAPE):
                kind = data[place] if status == codes.META else -1
                length, place = _variable_length(data, place + (status == codes.META))
                if kind == codes.END_OF_TRACK and not data.endswith(codes.END_OF_TRACK_BYTES):
                    break  # what follows is padding
                place += length
                if place > size:
                    raise IndexError
                long_messages.append(LongMessage(tick, track, status, kind, data[place - length : place]))
            else:
                place += _SYSTEM_DATA_BYTES.get(status, 0) if status else 1
                skipped += 1
        else:
            raise MelodiaError(f"more messages than the limit of {MAX_MESSAGES:,}")
    except IndexError:
        notices.append(f"track {track + 1} ends in the middle of a message; left that message out")
    if skipped:
        notices.append(f"track {track + 1} holds messages that do not belong in a file; left out {skipped}")
    return tick


def _variable_length(data: bytes, place: int) -> tuple[int, int]:
    """A number of up to four bytes, and the place after it."""
    number, last = 0, place + 3
    while data[place] > 0x7F and place < last:
        number = number << 7 | data[place] & 0x7F
        place += 1
    return number << 7 | data[place] & 0x7F, place + 1
