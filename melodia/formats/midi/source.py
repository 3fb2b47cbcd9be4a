"""What the writer needs to know of the MIDI file that a score came from."""

from typing import NamedTuple


class MidiSource(NamedTuple):
    """Kept in `Score.source`."""

    ticks_per_quarter: int
    track_ports: tuple[int, ...]  # one for each track, as Part.port counts
    release_velocities: bytes = b""  # by Notes.source_index
