"""Chord symbols as lead sheets and the Weimar Jazz Database write them."""

import re
from functools import lru_cache
from typing import NamedTuple

from melodia.errors import MelodiaError

MAX_SYMBOL_CHARACTERS = 40

_OCTAVE = "c d ef g a b"
_DEGREE_SEMITONES = {2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 14, 11: 17, 13: 21}
_SIGNS = str.maketrans("♯♭−–—°ºØ△∆", "#b---ooøΔΔ")
_NOTE = r"[a-g](?:##?|bb?)?"
_SYMBOL = re.compile(rf"({_NOTE})(.*?)(?:/({_NOTE}))?", re.IGNORECASE | re.ASCII | re.DOTALL)
_NUMBER = "13|11|[2-79]"
_SIGN = re.compile(
    rf"""(?P<filler>[(),/\s]|dom(?:inant)?)
    | (?:omit|no)(?P<omit>{_NUMBER})
    | (?:add|(?=[b\#])|(?<=[\d(,])(?=[-+]))(?P<alter>[-+b\#]?(?:{_NUMBER}))
    | (?P<major>maj(?:or)?|ma(?!dd|lt)|(?-i:M)(?!i)|[jΔ^])
    | (?P<minor>min(?:or)?|mi|m|-)
    | (?P<diminished>dim(?:inished)?|o)
    | (?P<half_diminished>ø|h(?:alf-?)?(?:dim)?)
    | (?P<augmented>aug(?:mented)?|\+)
    | (?P<suspended>sus[24]?)
    | (?P<altered>alt)
    | (?P<number>{_NUMBER})""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


class Chord(NamedTuple):
    """A chord, in pitch classes: 0 is C."""

    root: int
    # Semitones above the root: (0, third, fifth), then the rest rising, with a ninth as 14. In the
    # third's place, a suspended chord has its second or fourth and a chord without a third the octave.
    intervals: tuple[int, ...]
    bass: int


def pitch_class(name: str) -> int:
    """The pitch class of a letter followed by any number of # or b."""
    letter, signs = name[0].lower(), name[1:].lower()
    return (_OCTAVE.index(letter) + signs.count("#") - signs.count("b")) % 12


@lru_cache(maxsize=1024)
def parse_chord(symbol: str) -> Chord:
    """The chord that a symbol such as F#m7b5 or Bb7/D names. N.C. has no intervals."""
    if len(symbol) > MAX_SYMBOL_CHARACTERS:
        raise MelodiaError(
            f"chord {symbol[:12]!r}... is over the limit of {MAX_SYMBOL_CHARACTERS} characters"
        )
    text = symbol.strip().translate(_SIGNS)
    if re.sub(r"[.\s]", "", text).lower() in ("nc", "nochord"):
        return Chord(0, (), 0)
    match = _SYMBOL.fullmatch(text)
    if not match:
        raise MelodiaError(f"chord {symbol!r} must start with a root from A to G, as in Bb7 or F#m")
    root, suffix, bass = match.groups()
    return Chord(pitch_class(root), _intervals(_signs(suffix, symbol)), pitch_class(bass or root))


def _signs(suffix: str, symbol: str) -> list[tuple[str, str]]:
    """The kind and the text of each sign after the root."""
    if "79" in suffix or suffix.endswith(("b", "#")):  # Weimar's spelling: 79b13 is 7b9 with a 13
        suffix = re.sub(r"(9|11|13|5)([b#])", r"\2\1", suffix)
    signs, at = [], 0
    while at < len(suffix):
        match = _SIGN.match(suffix, at)
        if not match or not match.lastgroup:
            raise MelodiaError(
                f"chord {symbol!r}: cannot read {suffix[at:]!r}; write it like Cmaj7, F#m7b5 or Bb7/D"
            )
        signs.append((match.lastgroup, match[match.lastgroup].lower()))
        at = match.end()
    return signs


def _intervals(signs: list[tuple[str, str]]) -> tuple[int, ...]:
    kinds = dict(signs)
    numbers = [int(text) for kind, text in signs if kind == "number"]
    size = numbers[0] if numbers else 0
    third, fifth = _triad(kinds, size)
    plain = set(numbers) - {3, 5} - ({4} if size == 4 else set())
    if size >= 9:  # an extension stands for those below it, but an eleventh would clash with a major third
        plain |= {7, 9} | ({11} if size == 13 and third == 3 else set())
    if "half_diminished" in kinds or "altered" in kinds or (not size and kinds.get("major") in ("δ", "^")):
        plain.add(7)

    colours = {13, 15, 18, 20} if "altered" in kinds else set()
    for kind, text in signs:
        if kind not in ("alter", "omit"):
            continue
        degree = int(text.lstrip("-+b#"))
        semitones = _DEGREE_SEMITONES[degree] + (text[0] in "+#") - (text[0] in "-b")
        plain.discard(degree)
        if kind == "omit":
            third = 12 if degree == 3 else third
        elif degree == 5 and fifth == 7:
            fifth = semitones
        else:
            colours.add(semitones)

    is_fully_diminished = "diminished" in kinds and "half_diminished" not in kinds
    seventh = 11 if "major" in kinds else 9 if is_fully_diminished else 10
    colours |= {seventh if degree == 7 else _DEGREE_SEMITONES[degree] for degree in plain}
    return (0, third, fifth, *sorted(colours - {third, fifth}))


def _triad(kinds: dict[str, str], size: int) -> tuple[int, int]:
    """The third and the fifth."""
    is_diminished = "diminished" in kinds or "half_diminished" in kinds
    fifth = 6 if is_diminished else 8 if "augmented" in kinds else 7
    if "suspended" in kinds or size == 4:
        return (2 if kinds.get("suspended") == "sus2" else 5), fifth
    if is_diminished or "minor" in kinds:
        return 3, fifth
    return (12 if size == 5 and fifth == 7 else 4), fifth
