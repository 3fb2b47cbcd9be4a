"""What the name of a track or part says about its instrument."""

import re
from functools import lru_cache

PIANO_PROGRAMS = range(6)  # acoustic and electric; a harpsichord or clavinet has no sustain pedal
LONGEST_NAME = 200

_VOICES = r"voice|voce|stimme|sopran|\balto?\b|tenor|bariton|^bass(?:o|e|us)?$"
_DRUMS = (
    r"(?<!steel )\b(?:drum(?:s|kit|set)?|kit|kick|snare|(?:hi.?)?hats?|cymbals?|toms|claps?|perc(?:ussion)?"
    r"|schlagzeug|batterie)\b|(?:ez|superior )drummer"
)
_NO_INSTRUMENT = (
    r"^(?:track|spur|piste|staff|midi|inst\w*|part|channel|untitled|unnamed)?[\W\d_]*$"
    r"|right|left|upper|lower|treble|accomp|melody|chords"
)
# The first match counts, so "bass clarinet" and "english horn" come before "bass" and "horn".
_PROGRAMS = {
    r"pian|klavier|\bpno|\bpf\b|hand\b|\b[lr]\.?h\b|rhodes|wurli|steinway|\bgrand\b|\bkeys\b": 0,
    r"harpsichord|cembalo|clavecin": 6,
    r"celest": 8,
    r"glockensp": 9,
    r"vibraph": 11,
    r"marimba": 12,
    r"xyloph": 13,
    r"(?<!m)org(?:an|el|ue)": 19,
    r"accord[ie]on": 21,
    r"(?:electric|acoustic|upright|pluck|synth)[ .]bass|bass[ .]guitar": 33,
    r"g(?:ui|i)tar|chitarra|\bgtr|ukulele|mandolin": 24,
    r"(?<!s)harp|harfe|\barpa": 46,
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
    r"\bcell[oi]|violoncell|\bvlc": 42,
    r"[ck]ontr[ae]b|double.bass": 43,
    r"viola|bratsche|\bvla": 41,
    r"violin|violon|geige|\bvln": 40,
    r"string": 48,
    r"brass": 61,
    r"banjo": 105,
    r"\bsynth|\bpads?\b": 88,
    r"vocal|choir|chor\b|\bvox": 52,
    _VOICES: 52,
}


@lru_cache(maxsize=8192)
def program_named(name: str) -> int | None:
    """The General MIDI program of the instrument in a name, if there is one."""
    return next((program for pattern, program in _PROGRAMS.items() if name and _has(pattern, name)), None)


def names_a_voice(name: str) -> bool:
    """Whether a name is like "Alto" or "Bass", which a line of a piano piece may also have."""
    return program_named(name) == _PROGRAMS[_VOICES] and _has(_VOICES, name)


def names_drums(name: str) -> bool:
    """Whether a name is that of a drum or a kit."""
    return not _has("pian", name) and _has(_DRUMS, name)


def names_no_instrument(name: str) -> bool:
    """Whether a name is like "Track 2" or "Upper"."""
    return _has(_NO_INSTRUMENT, name)


def staff_named(name: str) -> int:
    """1 for a right hand, 2 for a left, or else 0."""
    return 1 if _has(r"right|recht|\br\.?h\b", name) else 2 * _has(r"left|link[es]|\bl\.?h\b", name)


def _has(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, name[:LONGEST_NAME].lower()))
