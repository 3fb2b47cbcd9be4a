"""Reading a MIDI file as a score or as a take."""

from pathlib import Path

import numpy as np

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.files import read_bytes
from melodia.formats.midi import codes
from melodia.formats.midi.chunks import split_chunks
from melodia.formats.midi.conductor import Clock, carried_events, read_clock, read_signatures, sound_messages
from melodia.formats.midi.instruments import find_instruments, track_names
from melodia.formats.midi.messages import Decoded, Messages, decode_tracks
from melodia.formats.midi.pulse import refit_clock
from melodia.formats.midi.recovery import recover_notation
from melodia.formats.midi.source import MidiSource
from melodia.formats.midi.strokes import pair_strokes
from melodia.level import velocity_to_db
from melodia.notes import POSITION_DECIMALS, Notes
from melodia.performance import Performance, PlayedNotes, PlayedPedal
from melodia.score import MAX_NOTES, Event, Part, PedalMarks, Score
from melodia.table import Bools, Ints

MAX_NOTICES = 12
MAX_QUARTERS = 1_000_000


def read_midi(path: Path) -> Score:
    """A MIDI file as a score: it sounds as the file does, with the notation behind that recovered."""
    return recover_notation(_read_literally(path, is_take=False))


def read_take(path: Path) -> Performance:
    """A MIDI file exactly as it was played, in seconds, with its notes in order of onset."""
    score = _read_literally(path, is_take=True)
    seconds = score.tempo.to_seconds

    def played(notes: Notes) -> PlayedNotes:
        onset_s, release_s = seconds(notes.sounding_onset_quarters), seconds(notes.sounding_end_quarters)
        return PlayedNotes(onset_s, release_s, notes.pitch, notes.level_db, notes.part)

    pedal = PlayedPedal(seconds(score.pedal.onset_quarters), score.pedal.part, score.pedal.value)
    return Performance(score, score.tempo, played(score.notes), played(score.fixed_notes), pedal)


@collector_paused()
def file_messages(path: Path) -> list[tuple[float, bytes]]:
    """A file's channel and system-exclusive messages, untouched and in order, with their seconds."""
    decoded, clock = _decode(path, [])
    events = _channel_events(decoded.messages, decoded.messages.kind > 0, clock)
    exclusive = [
        Event(float(clock.to_quarters(tick)), track, bytes([status]) + payload)
        for tick, track, status, _, payload in decoded.long_messages
        if status == codes.SYSEX and payload.endswith(bytes([codes.ESCAPE]))
    ]
    events = sorted(exclusive + events, key=lambda event: round(event.onset_quarters, POSITION_DECIMALS))
    seconds = clock.tempo.to_seconds([event.onset_quarters for event in events]).tolist()
    return [(time_s, event.data) for time_s, event in zip(seconds, events, strict=True)]


def _decode(path: Path, notices: list[str]) -> tuple[Decoded, Clock]:
    data = read_bytes(path)
    try:
        chunks = split_chunks(data, notices)
        decoded = decode_tracks(chunks, notices)
        decoded = decoded._replace(long_messages=sound_messages(decoded.long_messages, notices))
        clock = read_clock(chunks.division, decoded.long_messages)
        messages = decoded.messages
        if np.count_nonzero((messages.kind == codes.NOTE_ON) & (messages.value > 0)) > MAX_NOTES:
            raise MelodiaError(f"more notes than the limit of {MAX_NOTES:,}")
        if clock.to_quarters(messages.tick.max(initial=0)) > MAX_QUARTERS:
            raise MelodiaError(f"longer than the limit of {MAX_QUARTERS:,} quarter notes")
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error
    return decoded, clock


@collector_paused()
def _read_literally(path: Path, *, is_take: bool) -> Score:
    notices: list[str] = []
    decoded, clock = _decode(path, notices)
    messages, long_messages = decoded.messages, decoded.long_messages
    struck, end_tick, release_velocity = pair_strokes(decoded, notices)
    is_steady = not any(m.tick for m in long_messages if m.kind in (codes.TEMPO, codes.TIME_SIGNATURE))
    if is_steady and not is_take and (refitted := refit_clock(clock, messages.tick[struck])):
        clock = refitted
        notices.append(
            f"the notes do not follow the file's tempo; counted at {clock.tempo.tempo_at(0):.4g} bpm"
        )
    instruments = find_instruments(messages, struck, long_messages, notices)

    onset = clock.to_quarters(messages.tick[struck])
    end = clock.to_quarters(np.maximum(end_tick, messages.tick[struck] + 1)).clip(max=MAX_QUARTERS)
    notes = Notes.build(
        onset,
        np.maximum(end - onset, 10.0 ** (1 - POSITION_DECIMALS)),
        messages.number[struck],
        level_db=velocity_to_db(messages.value[struck]),
        part=instruments.part,
        staff=instruments.staff,
    )
    is_fixed = instruments.is_fixed[notes.source_index]

    is_sustain = (messages.kind == codes.CONTROLLER) & (messages.number == codes.SUSTAIN)
    pedal_part = _pedal_parts(messages, is_sustain, instruments.parts, is_take=is_take)
    is_pedal = pedal_part >= 0
    is_carried = (messages.kind > codes.NOTE_ON) & ~(is_sustain if is_take else is_pedal)
    if not is_take and (is_xp := _disklavier_xp(messages)).any():
        is_carried &= ~is_xp
        notices.append("left out the Disklavier's XP data, which only fits the notes as they were recorded")
    events = carried_events(long_messages, clock) + _channel_events(messages, is_carried, clock)
    end_quarters = float(clock.to_quarters(decoded.track_end_ticks.max()).round(POSITION_DECIMALS))
    if notes.sounding_end_quarters.max(initial=0) < end_quarters <= MAX_QUARTERS:
        events.append(Event(end_quarters, 0, codes.END_OF_TRACK_BYTES))
    signatures = read_signatures(long_messages, clock)
    return Score(
        notes.take(~is_fixed),
        instruments.parts,
        clock.tempo,
        signatures.metres,
        signatures.upbeat_quarters,
        signatures.keys,
        pedal=PedalMarks.build(
            clock.to_quarters(messages.tick[is_pedal]), pedal_part[is_pedal], messages.value[is_pedal]
        ),
        fixed_notes=notes.take(is_fixed),
        events=tuple(sorted(events, key=lambda event: event.onset_quarters)),
        title=track_names(long_messages).get(0, ""),
        is_performance=is_take or any(m.payload == codes.PERFORMED_BY_MELODIA for m in long_messages),
        notices=_abridged(notices),
        source=MidiSource(
            round(clock.ticks_per_quarter),
            tuple(instruments.ports.get(track, 0) for track in range(len(decoded.track_end_ticks))),
            release_velocity.astype(np.uint8).tobytes(),
        ),
    )


def _pedal_parts(messages: Messages, is_sustain: Bools, parts: tuple[Part, ...], *, is_take: bool) -> Ints:
    """For each message, the part whose sustain pedal it moves, or -1."""
    owner = np.full((max(messages.track.max(initial=0), parts[-1].track) + 1, codes.CHANNELS), -1)
    for channel, first in {part.channel: index for index, part in reversed(list(enumerate(parts)))}.items():
        owner[:, channel] = first
    for index, part in enumerate(parts):
        owner[part.track, part.channel] = index
    pedal_part = np.where(is_sustain, owner[messages.track, messages.channel], -1)
    is_apart = is_sustain & (pedal_part < 0)
    has_depths = np.any(messages.value[is_apart] % 127)
    if is_take and is_apart.any() and (has_depths or pedal_part.max() < 0):
        # Older Disklaviers put the pedal's depth on a channel of its own, and only on or off by the notes.
        return np.where(is_apart, next((index for index, part in enumerate(parts) if part.is_piano), 0), -1)
    return pedal_part


def _disklavier_xp(messages: Messages) -> Bools:
    """A Disklavier PRO's key positions and finer velocities, known by all three kinds being there."""
    is_controller = messages.kind == codes.CONTROLLER
    kinds = np.array(
        [messages.kind == codes.KEY_PRESSURE, *(is_controller & (messages.number == n) for n in (16, 81))]
    )
    return np.asarray(kinds.any(axis=0) & kinds.any(axis=1).all())


def _channel_events(messages: Messages, chosen: Bools, clock: Clock) -> list[Event]:
    tick, track, kind, channel, number, value = (column[chosen] for column in messages)
    data = np.column_stack([kind | channel, number, value]).astype(np.uint8).tobytes()
    sizes = np.where((kind >= codes.PROGRAM) & (kind < codes.PITCH_BEND), 2, 3).tolist()
    places = clock.to_quarters(tick).round(POSITION_DECIMALS).tolist()
    pieces = [data[3 * row : 3 * row + size] for row, size in enumerate(sizes)]
    return list(map(Event, places, track.tolist(), pieces))


def _abridged(notices: list[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(notices))
    if len(distinct) > MAX_NOTICES:
        distinct[MAX_NOTICES - 1 :] = [f"and {len(distinct) - MAX_NOTICES + 1} more repairs"]
    return tuple(distinct)
