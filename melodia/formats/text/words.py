"""What the marks on a note and the words after a ! ask for."""

from functools import lru_cache

from melodia.errors import unknown_name
from melodia.formats.notation.words import directions_in, mark_jumps
from melodia.formats.notation.written import Bar, Figure, Sign
from melodia.level import DYNAMICS_DB
from melodia.notes import Mark

MARKS = {
    "'": Mark.STACCATO,
    ">": Mark.ACCENT,
    "=": Mark.TENUTO,
    "^": Mark.FERMATA,
    "!staccato": Mark.STACCATO,
    "!accent": Mark.ACCENT,
    "!tenuto": Mark.TENUTO,
    "!fermata": Mark.FERMATA,
    "!arpeggio": Mark.ARPEGGIO,
}
FIGURES = {
    "!trill": Figure.TRILL,
    "!tr": Figure.TRILL,
    "!mordent": Figure.MORDENT,
    "!prall": Figure.INVERTED_MORDENT,
    "!turn": Figure.TURN,
    "!inverted-turn": Figure.INVERTED_TURN,
    "!tremolo": Figure.TREMOLO,
}
_SIGNS = {
    "!<": (Sign.CRESCENDO, 0),
    "!>": (Sign.DIMINUENDO, 0),
    "!!": (Sign.HAIRPIN_END, 0),
    "!ped": (Sign.PEDAL_DOWN, 0),
    "!up": (Sign.PEDAL_UP, 0),
    "!section": (Sign.PHRASE_START, 4),
    "!phrase": (Sign.PHRASE_START, 5),
    "!subphrase": (Sign.PHRASE_START, 6),
}
_SUGGESTED = ("cresc", "dim", "sfz", "rit", "accel", "a-tempo", "segno", "coda", "to-coda", "fine", "da-capo")


@lru_cache(maxsize=256)
def is_jump(word: str) -> bool:
    """Whether a word such as "!fine" or "!dc" acts at the end of its bar."""
    bar = Bar()
    mark_jumps(word, bar)
    return bar != Bar()


@lru_cache(maxsize=256)
def signs_of(word: str) -> list[tuple[Sign, float]]:
    """The directions that a word in lower case stands for."""
    signs = [_SIGNS[word]] if word in _SIGNS else [(d.sign, d.value) for d in directions_in(word)]
    if not signs:
        known = [*_SIGNS, *FIGURES, *(f"!{name}" for name in (*DYNAMICS_DB, *_SUGGESTED))]
        raise unknown_name("word", word[:24], [*known, *(name for name in MARKS if name.startswith("!"))])
    return list(signs)
