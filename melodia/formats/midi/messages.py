"""Decoding the tracks of a MIDI file into timed messages."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.chunks import Chunks
from melodia.table import Ints

MAX_MESSAGES = 4_000_000
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
# Plain messages: a delta, perhaps a status, and two data bytes. The bound keeps the matcher's stack small.
_PLAIN_RUN = re.compile(rb"(?:[\x80-\xff]{0,3}[\0-\x7f][\x80-\xbf\xe0-\xef]?[\0-\x7f][\0-\x7f]){1,1000}")
_LONG, _LEFT_OUT = b"\xff\0\0", b"\xf0\0\0"  # stand-ins, which only keep the time
_HIGH_BYTES = bytes(range(0x80, 0x100))
_Bytes = NDArray[np.uint8]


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
    scanner = _Scanner(notices)
    counts = np.array([scanner.scan(data, track) for track, data in enumerate(chunks.tracks)])
    if scanner.clipped:
        notices.append(f"values over 127 in {scanner.clipped} of the messages; clipped them to 127")

    delta, status, number, value = _columns(np.frombuffer(scanner.plain, np.uint8))
    elapsed = np.r_[0, np.cumsum(delta)]
    track_ends = elapsed[np.cumsum(counts)]
    origins = np.r_[0, track_ends[:-1]] * (not in_turn)
    track = np.repeat(np.arange(len(counts)), counts)
    tick = elapsed[1:] - origins[track]
    long_ticks = tick[status == codes.META].tolist()
    long_messages = [LongMessage(at, *rest) for at, rest in zip(long_ticks, scanner.long, strict=True)]

    rows = np.flatnonzero(status < codes.SYSEX)
    status = status[rows]
    status = status[status > 0][np.cumsum(status > 0) - 1]  # running status
    columns = (
        column.astype(np.int64) for column in (status & 0xF0, status & 0x0F, number[rows], value[rows])
    )
    return Decoded(Messages(tick[rows], track[rows], *columns), long_messages, track_ends - origins)


def _columns(plain: _Bytes) -> tuple[Ints, _Bytes, _Bytes, _Bytes]:
    """The delta, the status or 0, and the data of plain messages. Each has just three bytes under 128."""
    delta_at, number_at, value_at = np.flatnonzero(plain < 0x80).reshape(-1, 3).T
    delta, delta_size = plain[delta_at].astype(np.int64), delta_at - np.r_[-1, value_at][:-1]
    for index in (1, 2, 3):
        rows = np.flatnonzero(delta_size > index)
        delta[rows] |= (plain[delta_at[rows] - index] & 0x7F).astype(np.int64) << 7 * index
    return delta, plain[delta_at + 1] * (number_at - delta_at > 1), plain[number_at], plain[value_at]


class _Scanner:
    """Rewrites tracks as plain messages, for numpy to decode at once. Most are so already, and are copied."""

    def __init__(self, notices: list[str]) -> None:
        self.plain = bytearray()
        self.long: list[tuple[int, int, int, bytes]] = []  # each LongMessage without its tick
        self.clipped = 0
        self._count = 0
        self._notices = notices

    def scan(self, data: bytes, track: int) -> int:
        """Add a track, and return the number of its messages."""
        before, place, skipped = self._count, 0, 0
        data_bytes = 0  # under the running status, which players keep across meta events
        try:
            while place < len(data) and self._count <= MAX_MESSAGES:
                if data_bytes == 2 and (run := _PLAIN_RUN.match(data, place)):
                    self.plain += run[0]
                    self._count += len(run[0].translate(None, _HIGH_BYTES)) // 3
                    place = run.end()
                    continue
                status_at = _variable_length(data, place)[1]
                self.plain += data[place:status_at] + _LEFT_OUT
                self.plain[-4] &= 0x7F
                self._count += 1
                status = data[status_at]
                place = status_at + (status > 0x7F)
                if 0x80 <= status < codes.SYSEX:
                    data_bytes = 1 if codes.PROGRAM <= status < codes.PITCH_BEND else 2
                if status < codes.SYSEX and data_bytes:
                    number, value = data[place], data[place + 1] if data_bytes == 2 else 0
                    self.clipped += number | value > 127
                    self.plain[-3:] = *data[status_at:place], min(number, 127), min(value, 127)
                    place += data_bytes
                elif status in (codes.META, codes.SYSEX, codes.ESCAPE):
                    place = self._long_message(data, place, status, track)
                else:
                    place += _SYSTEM_DATA_BYTES.get(status, 0) if status > 0x7F else 1
                    skipped += 1
        except IndexError:
            self._notices.append(f"track {track + 1} ends in the middle of a message; left that message out")
        if self._count > MAX_MESSAGES:
            raise MelodiaError(f"more messages than the limit of {MAX_MESSAGES:,}")
        if skipped:
            self._notices.append(
                f"track {track + 1} holds messages that do not belong in a file; left out {skipped}"
            )
        return self._count - before

    def _long_message(self, data: bytes, place: int, status: int, track: int) -> int:
        kind = data[place] if status == codes.META else -1
        length, place = _variable_length(data, place + (status == codes.META))
        if kind == codes.END_OF_TRACK and not data.endswith(codes.END_OF_TRACK_BYTES):
            return len(data)  # what follows is padding
        if place + length > len(data):
            raise IndexError
        self.plain[-3:] = _LONG
        self.long.append((track, status, kind, data[place : place + length]))
        return place + length


def _variable_length(data: bytes, place: int) -> tuple[int, int]:
    """A number of up to four bytes, and the place after it."""
    number, last = 0, place + 3
    while data[place] > 0x7F and place < last:
        number = number << 7 | data[place] & 0x7F
        place += 1
    return number << 7 | data[place] & 0x7F, place + 1
