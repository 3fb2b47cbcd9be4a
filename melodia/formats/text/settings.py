"""The values of key:, metre: and tempo:."""

import re

from melodia.errors import MelodiaError, unknown_name
from melodia.formats.notation.tempo import FASTEST_QPM, SLOWEST_QPM
from melodia.formats.notation.words import directions_in
from melodia.formats.notation.written import Direction, Sign
from melodia.formats.text.strokes import NOTE_VALUES, note_value_quarters
from melodia.formats.text.tokens import MistakeAt, Token, quoted
from melodia.score import Key

MAX_VALUE_CHARACTERS = 200
MAX_BEATS = 64

_NAMES = ("title", "composer", "key", "metre", "tempo")
_OTHER_NAMES = {"meter": "metre", "time": "metre"}
_NAMED_METRES = {"c": "4/4", "common": "4/4", "c|": "2/2", "cut": "2/2"}
_FIFTHS = "fcgdaeb"
# Passed over like "Allegro", these would make the number count the wrong beat.
_NAMED_BEAT = re.compile(r"half|eighth|dotted|\bminim\b|quaver|[\U0001d15d-\U0001d164\U0001d157\U0001d158]")


def name_and_value(token: Token) -> tuple[str, str]:
    """The two sides of "key: G" or "!key=G"."""
    name, value = (side.strip() for side in re.split("[:=]", token.text.removeprefix("!"), maxsplit=1))
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    if name not in _NAMES:
        raise MistakeAt(token, unknown_name("setting or voice", name, (*_NAMES, "rh", "lh", "rh2", "lh2")))
    if len(value) > MAX_VALUE_CHARACTERS:
        raise MistakeAt(token, f"the {name} is longer than the limit of {MAX_VALUE_CHARACTERS} characters")
    return name, " ".join("".join(c if c.isprintable() else " " for c in value).split())


def parse_key(value: str, offset_quarters: float) -> Key:
    """A key such as "F# minor", "Bb" or "Gm"."""
    spelled = re.sub(r"[ -]", "", value.lower()).replace("sharp", "#").replace("flat", "b")
    match = re.fullmatch(r"([a-g])([#b]?)(?:(m|min|minor)|maj|major)?", spelled)
    if not match:
        raise MelodiaError(f"{quoted(value)} is no key: write it like G major, F# minor or Bb")
    letter, sign, minor = match.groups()
    if minor == "m" and value.endswith("M"):
        raise MelodiaError(f"{quoted(value)} may be major or minor: write the word out")
    sharps = _FIFTHS.index(letter) - 1 + {"#": 7, "b": -7, "": 0}[sign] - (3 if minor else 0)
    if abs(sharps) > 7:
        raise MelodiaError(f"{value} has more than seven sharps or flats: use the key that sounds the same")
    return Key(offset_quarters, sharps, bool(minor))


def signature_letters(key: Key) -> str:
    """The letters that a key signature alters."""
    return _FIFTHS[: key.sharps] if key.sharps >= 0 else _FIFTHS[key.sharps :][::-1]


def parse_metre(value: str) -> tuple[int, int]:
    """The beats and beat unit of a metre such as "6/8" or "C"."""
    match = re.fullmatch(r"([0-9]+) ?/ ?([0-9]+)", _NAMED_METRES.get(value.lower(), value))
    if not match or not 0 < int(match[1]) <= MAX_BEATS or int(match[2]) not in NOTE_VALUES:
        raise MelodiaError(f"{quoted(value)} is no metre: write it like 3/4 or 6/8, up to {MAX_BEATS} beats")
    return int(match[1]), int(match[2])


def parse_tempo(value: str, token: Token, offset_quarters: float) -> list[Direction]:
    """A tempo such as "96", "3/8 = 60", "Allegro" or "Allegro 132"."""
    spelled = value.lower().replace("♩", "4").replace("♪", "8").replace("=", " = ")
    match = re.fullmatch(
        r"[^-=0-9]*?(?:(?:([0-9]+)/)?([0-9]+\.?) += +)?([0-9]+(?:[.,][0-9]+)?)(?: ?bpm)?\)?", spelled
    )
    if not match or _NAMED_BEAT.search(spelled):
        meant = directions_in(value, offset_quarters)
        if re.search(r"[=\d]", value) or not meant:
            raise MelodiaError(f"{quoted(value)} is no tempo: write it like 96, 3/8 = 60 or Allegro")
        return meant
    count, unit, beats_per_minute = match.groups()
    qpm = (
        float(beats_per_minute.replace(",", ".")) * int(count or 1) * note_value_quarters(unit or "4", token)
    )
    if not SLOWEST_QPM <= qpm <= FASTEST_QPM:
        raise MelodiaError(
            f"the tempo must be from {SLOWEST_QPM:g} to {FASTEST_QPM:g} quarter notes a minute"
        )
    return [Direction(offset_quarters, Sign.TEMPO, qpm)]
