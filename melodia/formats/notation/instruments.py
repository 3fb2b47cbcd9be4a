"""General MIDI programs for instruments that a score only names."""

import re

from melodia.formats.notation.written import plain_line
from melodia.score import Part

SNARE_DRUM = 38  # for unpitched notes that name no sound
_PIANO_PROGRAMS = range(6)
# The first match counts, so "bass clarinet" and "english horn" come before "bass" and "horn".
_PROGRAMS = {
    r"pian|klavier|\bpno|\bpf\b|hand\b": 0,
    r"harpsichord|cembalo|clavecin": 6,
    r"celest": 8,
    r"glockensp": 9,
    r"vibraph": 11,
    r"marimba": 12,
    r"xyloph": 13,
    r"org(?:an|el|ue)": 19,
    r"accord[ie]on": 21,
    r"(?:electric|acoustic|pluck)[ .]bass|bass[ .]guitar": 33,
    r"g(?:ui|i)tar|chitarra": 24,
    r"harp|harfe|\barpa": 46,
    r"timpan|pauke": 47,
    r"piccolo": 72,
    r"recorder|blockfl": 74,
    r"fl[uûö]te|flauto": 73,
    r"english.horn|cor anglais|corno inglese": 69,
    r"oboe|hautbois": 68,
    r"[ck]larinet": 71,
    r"basso?on|fagott": 70,
    r"sax": 65,
    r"trombon|posaune": 57,
    r"tr[ou]mpet|tromba|cornet": 56,
    r"tuba|euphonium": 58,
    r"horn|\bcorn[oi]|\bcor\b": 60,
    r"cello|violoncell": 42,
    r"[ck]ontr[ae]b|double.bass": 43,
    r"viola|bratsche": 41,
    r"violin|violon|geige": 40,
    r"strings": 48,
    r"voice|vocal|voce|stimme|choir|chor\b|sopran|\balto?\b|tenor|bariton|^bass(?:o|e|us)?$": 52,
}


def part_named(name: str, program: int = 0, description: str = "") -> Part:
    """A part with its program. Program 0 is what files say by default, so then the name decides."""
    name = plain_line(name)
    for text in (description, name):
        matches = (known for pattern, known in _PROGRAMS.items() if re.search(pattern, text[:200].lower()))
        if not program and (found := next(matches, None)) is not None:
            program = found
            break
    return Part(name, program=program, is_piano=program in _PIANO_PROGRAMS)
