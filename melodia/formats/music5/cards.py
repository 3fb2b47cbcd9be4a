"""The statements of a MUSIC V list."""

import re
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.files import MAX_FILE_BYTES
from melodia.formats.notelist.text import plain_lines

TIMED = frozenset(("NOT", "INS", "GEN", "SV1", "SV2", "SV3", "SIA", "SI3", "PLF", "PLS", "SEC", "TER"))
_FIELD = re.compile(r"[^\s,]++|(?<=,)\s*+(?=,)")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,12}(?:\.[0-9]*+)?|\.[0-9]++)")


class Card(NamedTuple):
    """A statement: its text up to the semicolon, and its fields with each * filled in. P1 is the op code."""

    text: str
    code: str
    fields: list[str]

    def number(self, field: int) -> float:
        """The value of P2, P3 and so on; 0 if it is missing."""
        return float(self.fields[field - 1]) if field <= len(self.fields) else 0.0

    def rewritten(self, fields: list[str]) -> str:
        """The text with other fields, and the same spacing."""
        replacements = iter(fields)
        return _FIELD.sub(lambda _: next(replacements), self.text)


def read_cards(path: Path, text: str) -> tuple[list[Card], str]:
    """The statements up to TER, and the text after the last one's semicolon."""
    cards: list[Card] = []
    earlier: list[str] = []
    at = size = 0

    def error(cause: str) -> MelodiaError:
        start = len(text) - len(text[at:].lstrip())
        return MelodiaError(f"{path}:{plain_lines(text[:start]).count(chr(10)) + 1}: {cause}")

    while (end := text.find(";", at)) >= 0:
        body = text[at:end]
        code = body.lstrip()[:3].upper()
        fields = [] if code == "COM" else [field.strip() or "0" for field in _FIELD.findall(body)]
        if "*" in fields:
            fields = [
                (earlier[i] if i < len(earlier) else "0") if f == "*" else f for i, f in enumerate(fields)
            ]
            code = fields[0][:3].upper()
            if (size := size + sum(map(len, fields))) > MAX_FILE_BYTES:
                raise error(f"repeated fields expand past the limit of {MAX_FILE_BYTES >> 20} MB")
        if code in TIMED:
            if wrong := next((field for field in fields[1:] if not _NUMBER.fullmatch(field)), None):
                raise error(f"{wrong[:20]!r} is not a plain decimal number; is a semicolon missing?")
            if code == "NOT" and len(fields) < 4:
                raise error("NOT needs a start, an instrument and a length")
        elif code != "COM" and "NOT" in map(str.upper, fields):
            raise error(
                "a NOT is inside this statement; end each with a semicolon, and start comments with COM"
            )
        earlier[: len(fields)] = fields
        cards.append(Card(body, code, fields))
        at = end + 1
        if code == "TER":
            return cards, text[at:]
    if text[at:].strip()[:3].upper() in TIMED - {"TER"}:
        raise error("the last statement has no semicolon")
    return cards, text[at:]
