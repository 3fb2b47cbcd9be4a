"""One chord, note or rest of the **kern notation, such as "[4.cc#'"."""

import re
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.written import LETTERS, Figure, Note, Ornament, pitch_of
from melodia.notes import Mark

MOST_SLURS = 8  # that start or end on one chord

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


class Chord(NamedTuple):
    """What one cell of a **kern spine says by itself."""

    quarters: float
    notes: tuple[Note, ...]  # none for a rest; their place, voice and slurs are still to be filled in
    opened_slurs: int
    closed_slurs: int


class _Token(NamedTuple):
    quarters: float | None  # None where a chord's later note leaves out its value
    note: Note | None


@lru_cache(maxsize=4096)
def read_chord(text: str) -> Chord:
    """Parse a cell. The articulation of one note is meant for all."""
    check_size(notes=text.count(" "))
    tokens = [_read_token(token) for token in text.split() if token != "."]
    quarters = next((token.quarters for token in tokens if token.quarters is not None), None)
    if quarters is None:
        raise MelodiaError(f"{text[:20]!r} has no length; write it like 4c")
    marks = reduce(or_, (note.marks for _, note in tokens if note), 0)
    notes = (
        note._replace(duration_quarters=quarters if own is None else own, marks=marks)
        for own, note in tokens
        if note
    )
    return Chord(quarters, tuple(notes), min(text.count("("), MOST_SLURS), min(text.count(")"), MOST_SLURS))


@lru_cache(maxsize=4096)
def _read_token(text: str) -> _Token:
    """Signs for beams, stems and layout are passed over."""
    quarters = _quarters(text)
    spelled = _PITCH.search(text)
    if "r" in text or (not spelled and quarters is not None):
        return _Token(quarters, None)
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
        starts_glissando="H" in text,
        ends_glissando="h" in text,
    )
    return _Token(quarters, note)


def _quarters(text: str) -> float | None:
    if "q" in text or "Q" in text:
        return 0.0
    value = _VALUE.search(text)
    if not value:
        return None
    # The number is how many fit in a whole note; 0 is a breve and 00 a long.
    wholes = int(value[2] or 1) / int(value[1]) if int(value[1]) else 2.0 ** len(value[1])
    return 4 * wholes * (2 - 0.5 ** text.count("."))
