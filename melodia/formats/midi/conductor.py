"""What a MIDI file says about time and key: its clock, tempos, metres and key signatures."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from melodia.errors import MelodiaError
from melodia.formats.midi import codes
from melodia.formats.midi.messages import LongMessage
from melodia.notes import POSITION_DECIMALS
from melodia.score import Event, Key, Metre
from melodia.table import Floats
from melodia.timemap import TimeMap

_SMPTE_RATES = {24: 24.0, 25: 25.0, 29: 30_000 / 1001, 30: 30.0}


class Clock(NamedTuple):
    """How a file's ticks become score positions, and those seconds."""

    to_quarters: Callable[[ArrayLike], Floats]
    tempo: TimeMap
    ticks_per_quarter: float


class Signatures(NamedTuple):
    """Metres and keys, in order and without repetition."""

    metres: tuple[Metre, ...]
    upbeat_quarters: float
    keys: tuple[Key, ...]


def sound_messages(long_messages: list[LongMessage], notices: list[str]) -> list[LongMessage]:
    """The messages in time order, without those that a strict reader would refuse."""
    kept = []
    for message in sorted(long_messages, key=lambda message: message.tick):
        if fault := _fault(message):
            notices.append(f"track {message.track + 1} holds an impossible {fault}; ignored it")
        elif message.kind == codes.TIME_SIGNATURE:
            kept.append(
                message._replace(payload=(message.payload + b"\x18\x08"[len(message.payload) - 2 :])[:4])
            )
        elif message.kind != codes.END_OF_TRACK:
            kept.append(message)
    return kept


def _fault(message: LongMessage) -> str:
    data, size = message.payload, len(message.payload)
    match message.kind:
        case codes.TEMPO if size < 3 or not any(data[:3]):
            return "tempo"
        case codes.TIME_SIGNATURE if size < 2 or data[0] == 0 or data[1] > 7:
            return "time signature"
        case codes.KEY_SIGNATURE if size != 2 or 7 < data[0] < 256 - 7 or data[1] > 1:
            return "key signature"
        case codes.SMPTE_OFFSET if size != 5 or data[0] > 127 or max(data[1:3]) > 59 or data[4] > 99:
            return "SMPTE offset"
        case codes.SEQUENCE_NUMBER if size not in (0, 2):
            return "sequence number"
        case codes.CHANNEL_PREFIX | codes.PORT if size != 1:
            return "channel or port number"
        case -1 if not data.removeprefix(b"\xf0").removesuffix(b"\xf7").isascii():
            return "system-exclusive message"
    return "meta event" if message.kind > 127 else ""


def read_clock(division: int, long_messages: list[LongMessage]) -> Clock:
    """The clock of a file. Tempos count for all tracks, whichever track holds them."""
    changes = [message for message in long_messages if message.kind == codes.TEMPO]
    ticks = np.array([change.tick for change in changes], np.float64)
    tempos = 60e6 / np.array([int.from_bytes(change.payload[:3]) for change in changes], np.float64)
    if 0 < division < 0x8000:
        tempo = TimeMap.from_tempos(ticks / division, tempos)
        return Clock(lambda tick: np.asarray(tick, np.float64) / division, tempo, division)

    ticks_per_s = _SMPTE_RATES.get(256 - (division >> 8), 0) * (division & 0xFF)
    if not ticks_per_s:
        raise MelodiaError(f"its header gives a tick no length (division {division:#06x})")
    # SMPTE ticks are fixed times, so tempos only say where the beats fall among them.
    seconds = ticks / ticks_per_s
    tempo = TimeMap.from_tempos(np.cumsum(np.diff(seconds, prepend=0) * np.r_[120, tempos][:-1] / 60), tempos)
    ticks_per_quarter = ticks_per_s * 60 / float(tempo.tempo_at(0))
    return Clock(lambda tick: tempo.to_quarters(np.asarray(tick) / ticks_per_s), tempo, ticks_per_quarter)


def read_signatures(long_messages: list[LongMessage], clock: Clock) -> Signatures:
    """Metres and keys; of two at one place the later counts. A short first bar is an upbeat."""
    written = [
        message for message in long_messages if message.kind in (codes.TIME_SIGNATURE, codes.KEY_SIGNATURE)
    ]
    places = clock.to_quarters([message.tick for message in written]).round(POSITION_DECIMALS).tolist()
    metre_at, key_at = {}, {}
    for place, (*_, kind, data) in zip(places, written, strict=True):
        if kind == codes.TIME_SIGNATURE:
            metre_at[place] = Metre(place, data[0], 2 ** data[1])
        else:
            key_at[place] = Key(place, int.from_bytes(data[:1], signed=True), bool(data[1]))

    metres, upbeat = list(metre_at.values()), 0.0
    if len(metres) > 1 and metres[0].onset_quarters == 0:
        first, second = metres[:2]
        if (
            second.onset_quarters <= first.bar_quarters + 1e-3
            and second.onset_quarters < second.bar_quarters - 1e-3
        ):
            metres[:2], upbeat = [second._replace(onset_quarters=0.0)], second.onset_quarters
    keys = list(key_at.values())
    changed_keys = [key for index, key in enumerate(keys) if not index or key[1:] != keys[index - 1][1:]]
    return Signatures(tuple(metres), upbeat, tuple(changed_keys))


def carried_events(long_messages: list[LongMessage], clock: Clock) -> list[Event]:
    """The messages that are written back. Tempos are not, because the performance has its own."""
    kept = [
        message
        for message in long_messages
        if message.kind != codes.TEMPO and message.payload != codes.PERFORMED_BY_MELODIA
    ]
    places = clock.to_quarters([message.tick for message in kept]).round(POSITION_DECIMALS).tolist()
    return [
        Event(
            place, track, codes.meta(kind, data) if kind >= 0 else bytes([status]) + codes.with_length(data)
        )
        for place, (_, track, status, kind, data) in zip(places, kept, strict=True)
    ]
