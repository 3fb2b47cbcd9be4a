"""MusicXML's directions, playback hints and chord symbols."""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element

from melodia.chord_symbols import parse_chord, pitch_class
from melodia.errors import MelodiaError
from melodia.formats.notation.musicxml.notations import TYPE_QUARTERS
from melodia.formats.notation.musicxml.pedal_lines import PedalLines
from melodia.formats.notation.words import mark_jumps, signs_in
from melodia.formats.notation.written import Bar, Direction, Sign
from melodia.formats.notation.xml_file import number
from melodia.level import velocity_to_db
from melodia.score import ChordSymbol

FORTE_VELOCITY = 90  # <sound dynamics> is a percentage of this

_WEDGES = {"crescendo": Sign.CRESCENDO, "diminuendo": Sign.DIMINUENDO, "stop": Sign.HAIRPIN_END}
_PEDAL_HINTS = {
    "damper-pedal": (Sign.PEDAL_DOWN, Sign.PEDAL_UP),
    "sostenuto-pedal": (Sign.SOSTENUTO_DOWN, Sign.SOSTENUTO_UP),
    "soft-pedal": (Sign.SOFT_DOWN, Sign.SOFT_UP),
}
_KINDS = {
    "major": "",
    "minor": "m",
    "augmented": "aug",
    "diminished": "dim",
    "dominant": "7",
    "major-seventh": "maj7",
    "minor-seventh": "m7",
    "diminished-seventh": "dim7",
    "augmented-seventh": "aug7",
    "half-diminished": "m7b5",
    "major-minor": "m(maj7)",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "dominant-ninth": "9",
    "major-ninth": "maj9",
    "minor-ninth": "m9",
    "dominant-11th": "11",
    "major-11th": "maj11",
    "minor-11th": "m11",
    "dominant-13th": "13",
    "major-13th": "maj13",
    "minor-13th": "m13",
    "suspended-second": "sus2",
    "suspended-fourth": "sus4",
    "power": "5",
}


def read_direction(element: Element, bar: Bar, offset_quarters: float, part: int, pedals: PedalLines) -> None:
    """Add what a <direction> or a lone <sound> says to its bar."""
    staff = int(number(element.findtext("staff"), "a staff", 1))
    signs: list[tuple[Sign, float]] = []
    texts, words = [], ""
    for sign in [sign for shown in element.findall("direction-type") for sign in shown[:]]:
        kind = sign.get("type", "")
        if sign.tag == "words":
            words += f"{sign.text or ''} "
        elif sign.tag == "dynamics":
            texts.append(dynamics_text(sign))
        elif sign.tag == "wedge" and kind in _WEDGES:
            signs.append((_WEDGES[kind], 0.0))
        elif sign.tag == "pedal" and (move := pedals.sign_of(sign, staff)):
            signs.append((move, 0.0))
        elif sign.tag == "metronome":
            signs += _metronome(sign)
        elif sign.tag in ("segno", "coda"):
            words += " \U0001d10b " if sign.tag == "segno" else " \U0001d10c "
    for text in filter(None, [*texts, words]):
        signs += signs_in(text)
    sound = element if element.tag == "sound" else element.find("sound")
    if not (sound is not None and _read_jumps(sound, bar)) and words:
        mark_jumps(words, bar)
    if sound is not None:
        signs = _with_playback(signs, sound, is_shown=bool(texts))
    bar.directions += [Direction(offset_quarters, sign, value, part, staff) for sign, value in signs]


def dynamics_text(element: Element) -> str:
    """A <dynamics> element as it is printed."""
    return " ".join(sign.text or sign.tag for sign in element)


def _metronome(element: Element) -> list[tuple[Sign, float]]:
    numbers = [
        float(text) for text in re.findall(r"\d{1,4}(?:\.\d+)?", element.findtext("per-minute", ""))[:2]
    ]
    unit = TYPE_QUARTERS.get(element.findtext("beat-unit", "").strip())
    if not (unit and any(numbers)):
        return []
    dotted = 2 - 0.5 ** len(element.findall("beat-unit-dot"))
    return [(Sign.TEMPO, unit * dotted * sum(numbers) / len(numbers))]


def _with_playback(
    signs: list[tuple[Sign, float]], sound: Element, *, is_shown: bool
) -> list[tuple[Sign, float]]:
    """A playback tempo replaces the printed one. Playback dynamics and pedal only stand in for signs."""
    written = {sign for sign, _ in signs}
    if (tempo := _hint(sound, "tempo")) > 0:
        signs = [*(sign for sign in signs if sign[0] is not Sign.TEMPO), (Sign.TEMPO, tempo)]
    if not is_shown and not written and (percent := _hint(sound, "dynamics")) > 0:
        signs.append((Sign.DYNAMIC, float(velocity_to_db(min(percent * FORTE_VELOCITY / 100, 127)))))
    for name, (press, lift) in _PEDAL_HINTS.items():
        if (depth := sound.get(name)) and not written & {press, lift}:
            signs.append((press if depth == "yes" or _hint(sound, name) > 0 else lift, 0.0))
    return signs


def _hint(sound: Element, name: str) -> float:
    """A playback value, or 0. Exports write "92,5" and "nan" here, and the notation stands without it."""
    with suppress(MelodiaError):
        return number(sound.get(name, "").replace(",", "."), name)
    return 0.0


def _read_jumps(sound: Element, bar: Bar) -> bool:
    """Set the bar's signs from playback attributes, and tell whether there were any."""
    given = {name for name, value in sound.items() if value != "no"}
    bar.segno |= "segno" in given
    bar.coda |= "coda" in given
    bar.to_coda |= "tocoda" in given
    bar.fine |= "fine" in given
    bar.da_capo |= "dacapo" in given
    bar.dal_segno |= "dalsegno" in given
    bar.starts_repeat |= "forward-repeat" in given
    return bool(given & {"segno", "coda", "tocoda", "fine", "dacapo", "dalsegno"})


def chord_symbol(harmony: Element, offset_quarters: float, transposition: int) -> ChordSymbol | None:
    """The chord of a <harmony>; None for Roman numerals and kinds that name no triad."""
    step, kind = harmony.findtext("root/root-step", "").strip(), harmony.findtext("kind", "").strip()
    if kind == "none":  # MuseScore also gives this kind to Roman numerals, and to text that it cannot parse
        shown = harmony.findall("kind")[0].get("text", "")
        is_numeral = harmony.find("function") is not None or harmony.find("numeral") is not None
        return (
            None
            if is_numeral or (shown and not _names_no_chord(shown))
            else ChordSymbol(offset_quarters, 0, ())
        )
    if step.upper() not in tuple("ABCDEFG") or kind not in _KINDS:
        return None
    symbol = f"C{_KINDS[kind]}"
    for degree in harmony.findall("degree")[:4]:
        value, alter = (
            round(number(degree.findtext(f"degree-{tag}"), "a chord degree")) for tag in ("value", "alter")
        )
        if value in (2, 3, 4, 5, 6, 7, 9, 11, 13):
            accidental = "#" if alter > 0 else "b" if alter < 0 else ""
            symbol += (
                f"no{value}" if degree.findtext("degree-type") == "subtract" else f"add{accidental}{value}"
            )
    root = (
        pitch_class(step)
        + round(number(harmony.findtext("root/root-alter"), "an accidental"))
        + transposition
    )
    return ChordSymbol(offset_quarters, root % 12, parse_chord(symbol).intervals)


def _names_no_chord(text: str) -> bool:
    with suppress(MelodiaError):
        return not parse_chord(text.strip("() ")).intervals
    return False
