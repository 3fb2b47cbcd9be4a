"""General MIDI keys for unpitched notes whose file gives none."""

import re

from melodia.formats.notation.instruments import SNARE_DRUM

# The first match counts. Names are also met as MusicXML's sound ids, such as "drum.bass-drum".
_KEYS = {
    r"kick|bass.drum|gran cassa|gro(?:ss|ß)e trommel|grosse caisse": 36,
    r"snare|side.drum": SNARE_DRUM,
    r"open.*hat|hat.*open": 46,
    r"pedal.*hat|hat.*(?:pedal|foot)": 44,
    r"hi.?hat": 42,
    r"\bride": 51,
    r"tam.?tam|gong": 52,
    r"cymbal|crash|piatti|becken": 49,
    r"triang": 81,
    r"tambourin|tamburin": 54,
    r"cowbell": 56,
    r"clap": 39,
    r"claves?\b": 75,
    r"wood.?block|castanet": 76,
    r"maraca|shaker": 70,
    r"bongo": 60,
    r"conga": 63,
}
# Where a drum set's instruments are usually written.
_STAFF_KEYS = {
    "D4": 44,
    "E4": 35,
    "F4": 36,
    "G4": 41,
    "A4": 43,
    "D5": 47,
    "E5": 48,
    "F5": 51,
    "G5": 42,
    "A5": 49,
}


def drum_key_named(name: str) -> int | None:
    """The key of the instrument in a name, if there is one."""
    return next((key for pattern, key in _KEYS.items() if re.search(pattern, name[:200].lower())), None)


def drum_key_at(place: str) -> int:
    """The key for a place on the staff, such as "F4"."""
    return _STAFF_KEYS.get(place, SNARE_DRUM)
