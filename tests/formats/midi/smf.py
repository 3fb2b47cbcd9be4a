"""MIDI files written byte by byte, and read back by mido."""

import io
import struct

import mido
from mido.midifiles.meta import encode_variable_int

END = b"\x00\xff\x2f\x00"


def body(events):
    """A track's bytes, without its end, from (tick, hex) pairs in any order."""
    data, now = b"", 0
    for tick, message in sorted(events, key=lambda event: event[0]):
        data += bytes(encode_variable_int(tick - now)) + bytes.fromhex(message)
        now = tick
    return data


def chunk(data, name=b"MTrk", misstated_by=0):
    return name + struct.pack(">I", len(data) + misstated_by) + data


def header(tracks, division=480, file_type=1):
    return chunk(struct.pack(">HHH", file_type, tracks, division), b"MThd")


def smf(*tracks, **options):
    return header(len(tracks), **options) + b"".join(chunk(body(track) + END) for track in tracks)


def notes(*rows, channel=0, velocity=64):
    """Events for (tick, pitch, length) rows."""
    events = []
    for tick, pitch, length in sorted(rows):
        events.append((tick, f"9{channel:x} {pitch:02x} {velocity:02x}"))
        events.append((tick + length, f"8{channel:x} {pitch:02x} 00"))
    return events


def scale(count=8, step=480, length=480, start=0):
    return [(start + index * step, 60 + 3 * (index % 7), length) for index in range(count)]


def name(text):
    return (0, f"ff 03 {len(text):02x} {text.encode().hex()}")


def load(data):
    return mido.MidiFile(file=io.BytesIO(data))


def heard(data):
    """Every message with its time in seconds, in the order that a player sends them."""
    now, timed = 0.0, []
    for message in load(data):
        now += message.time
        timed.append((now, message))
    return timed


def strokes(data):
    """(onset_s, release_s, pitch, channel, velocity) of each note. Fails if no keyboard could play them."""
    held, played = {}, []
    for now, message in heard(data):
        if message.type == "note_on":
            assert (message.channel, message.note) not in held, "struck while down"
            held[message.channel, message.note] = now, message.velocity
        elif message.type == "note_off":
            onset, velocity = held.pop((message.channel, message.note))
            assert now > onset
            played.append((onset, now, message.note, message.channel, velocity))
    assert not held
    return sorted(played)


def pedal(data):
    return [(now, message.value) for now, message in heard(data) if message.is_cc(64)]
