"""One note or rest of the **kern notation, such as "[4.cc#'"."""

import re
from functools import lru_cache
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.formats.notation.written import LETTERS, Figure, Note, Ornament, pitch_of
from melodia.notes import Mark

_VALUE = re.compile(r"([0-9]{1,6})(?:%([0-9]{1,6}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_MARKS = {"'`s": Mark.STACCATO, "~": Mark.TENUTO, "^z": Mark.ACCENT, ";": Mark.FERMATA, ":": Mark.ARPEGGIO}
# A capital is a whole tone and a small letter a semitone.
_ORNAMENTS = {
    "T": Ornament(Figure.TRILL, 2),
    "t": Ornament(Figure.TRILL, 1),
    "M": Ornament(Figure.INVERTED_MORDENT, 2),
    "m": Ornament(Figure.INVERTED_MORDENT, 1),
    "W": Ornament(Figure.MORDENT, 0, 2),
    "w": Ornament(Figure.MORDENT, 0, 1),
    "S": Ornament(Figure.TURN),
    "$": Ornament(Figure.INVERTED_TURN),
}


class Token(NamedTuple):
    """What a token says by itself."""

    quarters: float | None  # None where a chord's later note leaves out its value
    note: Note | None  # None for a rest; its place, voice and slurs are still to be filled in


@lru_cache(maxsize=4096)
def read_token(text: str) -> Token:
    """Parse one note or rest. Signs for beams, stems and layout are passed over."""
    quarters = _quarters(text)
    spelled = _PITCH.search(text)
    if "r" in text or (not spelled and quarters is not None):
        return Token(quarters, None)
    if not spelled:
        raise MelodiaError(f"{text[:20]!r} is neither a note nor a rest")
    letter, repeats = LETTERS.index(spelled[1].upper()), len(spelled[0])
    pitch = pitch_of(
        letter, 3 + repeats if spelled[1].islower() else 4 - repeats, text.count("#") - text.count("-")
    )
    if not 0 <= pitch <= 127:
        raise MelodiaError(f"{text[:20]!r} is outside the MIDI range")
    ornament = next((ornament for sign, ornament in _ORNAMENTS.items() if sign in text), None)
    signs = text.replace("s", "") if ornament else text  # after a turn, s tells its intervals
    note = Note(
        *(0.0, 0.0, pitch, letter),
        marks=sum(int(mark) for written, mark in _MARKS.items() if any(sign in signs for sign in written)),
        starts_tie="[" in text or "_" in text,
        ends_tie="]" in text or "_" in text,
        ornament=ornament,
        is_hidden="yy" in text,
    )
    return Token(quarters, note)


def _quarters(text: str) -> float | None:
    if "q" in text or "Q" in text:
        return 0.0
    value = _VALUE.search(text)
    if not value:
        return None
    # The number is how many fit in a whole note; 0 is a breve and 00 a long.
    wholes = int(value[2] or 1) / int(value[1]) if int(value[1]) else 2.0 ** len(value[1])
    return 4 * wholes * (2 - 0.5 ** text.count("."))
