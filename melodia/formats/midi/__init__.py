"""Standard MIDI files: scores and takes in, performances out."""

from melodia.formats.midi.reader import file_messages, read_midi, read_take
from melodia.formats.midi.writer import midi_bytes, timed_messages

__all__ = ["file_messages", "midi_bytes", "read_midi", "read_take", "timed_messages"]
