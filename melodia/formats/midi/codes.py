"""The numbers that MIDI gives to its messages, and the bytes of a meta event."""

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROLLER, PROGRAM, PITCH_BEND = 0x80, 0x90, 0xA0, 0xB0, 0xC0, 0xE0
SYSEX, ESCAPE, META = 0xF0, 0xF7, 0xFF

BANK, SUSTAIN, SOSTENUTO, SOFT, ALL_SOUND_OFF, ALL_NOTES_OFF = 0, 64, 66, 67, 120, 123

SEQUENCE_NUMBER, TRACK_NAME, INSTRUMENT_NAME, CHANNEL_PREFIX, PORT = 0x00, 0x03, 0x04, 0x20, 0x21
END_OF_TRACK, TEMPO, SMPTE_OFFSET, TIME_SIGNATURE, KEY_SIGNATURE = 0x2F, 0x51, 0x54, 0x58, 0x59
SEQUENCER_SPECIFIC = 0x7F

CHANNELS, KEYS, DRUM_CHANNEL = 16, 128, 9
RELEASE_VELOCITY = 64  # what MIDI asks of a keyboard that does not sense it
END_OF_TRACK_BYTES = bytes([META, END_OF_TRACK, 0])
PERFORMED_BY_MELODIA = b"\x7dmelodia 1"  # sequencer-specific; 7D is the maker number left free for anyone
MAX_DELTA_TICKS = 2**28 - 1


def with_length(payload: bytes) -> bytes:
    """The payload after its length, which is written seven bits to a byte."""
    size = len(payload)
    leading = [0x80 | size >> shift & 0x7F for shift in (21, 14, 7) if size >> shift]
    return bytes([*leading, size & 0x7F]) + payload


def meta(kind: int, payload: bytes) -> bytes:
    """A meta event as it stands in a file."""
    return bytes([META, kind]) + with_length(payload)
