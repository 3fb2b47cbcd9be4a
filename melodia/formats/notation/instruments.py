"""The parts of instruments that a score only names."""

from melodia.formats.midi.names import PIANO_PROGRAMS, program_named
from melodia.formats.notation.written import plain_line
from melodia.score import Part

SNARE_DRUM = 38  # for unpitched notes that name no sound


def part_named(name: str, program: int = 0, description: str = "") -> Part:
    """A part with its program. Program 0 is what files say by default, so then the name decides."""
    name = plain_line(name)
    named = (program_named(text) for text in (description, name))
    program = program or next((known for known in named if known is not None), 0)
    return Part(name, program=program, is_piano=program in PIANO_PROGRAMS)
