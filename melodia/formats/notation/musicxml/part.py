"""Reads the bars of one MusicXML part, keeping what stays in force from bar to bar."""

import re
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from melodia.errors import MelodiaError
from melodia.formats.notation.limits import MOST_STAVES
from melodia.formats.notation.musicxml.bar_repeats import BarRepeats
from melodia.formats.notation.musicxml.cursor import Cursor
from melodia.formats.notation.musicxml.directions import chord_symbol, dynamics_text, read_direction
from melodia.formats.notation.musicxml.instruments import Instrument
from melodia.formats.notation.musicxml.notations import TYPE_QUARTERS, with_notations
from melodia.formats.notation.musicxml.pedal_lines import PedalLines
from melodia.formats.notation.words import directions_in, turns_in
from melodia.formats.notation.written import (
    LETTER_INDEX,
    TREMOLOS,
    Bar,
    Direction,
    Lyric,
    Note,
    Sign,
    concert_sharps,
    pitch_of,
)
from melodia.formats.notation.xml_file import number
from melodia.notes import Mark
from melodia.score import Key

FINEST_EXACT_DIVISIONS = 24  # a file with fewer chose them to fit its tuplets
_PAUSES = {"breath-mark": Sign.BREATH, "caesura": Sign.CAESURA}
_WHOLE_CHORD = int(Mark.STACCATO | Mark.TENUTO | Mark.ACCENT | Mark.FERMATA)


class PartReader:
    """Call `read` with each bar in turn."""

    def __init__(self, index: int, instrument: Instrument, *, plays_cues: bool) -> None:
        self.notices: list[str] = []
        self._index = index
        self._instrument = instrument
        self._plays_cues = plays_cues
        self._divisions = 1.0
        self._transposition = self._letter_shift = 0
        self._endings: tuple[int, ...] = ()
        self._voices: dict[str, int] = {}
        self._cursor, self._bar_repeats, self._pedals = Cursor(), BarRepeats(), PedalLines()
        self._chord_at = 0.0
        self._next_starts_repeat = False
        self._chord_start = 0  # where the latest chord starts in its bar's notes
        self._grace_ranks: dict[tuple[int, float], int] = {}
        self._keys: dict[float, Key] = {}  # of the bar, by place

    def read(self, measure: Element, bar: Bar) -> int:
        """Add this part's music to a bar, and tell how many notes that is."""
        self._cursor, self._chord_at, self._chord_start, self._grace_ranks = Cursor(), 0.0, len(bar.notes), {}
        bar.starts_repeat, self._next_starts_repeat = bar.starts_repeat or self._next_starts_repeat, False
        bar.endings = bar.endings or self._endings
        first_note, self._keys = len(bar.notes), {key.onset_quarters: key for key in bar.keys}
        for element in measure:
            tag = element.tag
            if tag == "note":
                self._read_note(element, bar)
            elif tag == "backup":
                self._cursor.move(-self._duration(element))
            elif tag == "forward":
                self._cursor.move(self._duration(element))
            elif tag in ("direction", "sound"):
                read_direction(element, bar, self._place_of(element), self._index, self._pedals)
            elif tag == "attributes":
                self._read_attributes(element, bar)
            elif tag == "barline":
                self._read_barline(element, bar)
            elif tag == "harmony" and (
                chord := chord_symbol(element, self._place_of(element), self._transposition)
            ):
                bar.chords.append(chord)
        repeated = self._bar_repeats.filling(bar.notes[first_note:])
        bar.notes += repeated
        bar.keys = list(self._keys.values())
        ends = (note.offset_quarters + note.duration_quarters for note in repeated)
        bar.length_quarters = max(bar.length_quarters, self._cursor.reach, *ends)
        return len(bar.notes) - first_note

    def _duration(self, element: Element) -> float:
        return number(element.findtext("duration"), "a duration") / self._divisions

    def _exact(self, element: Element, quarters: float) -> float:
        """A tuplet note's value, which the file rounds if its divisions do not fit."""
        tuplet = element.find("time-modification")
        if tuplet is None or self._divisions < FINEST_EXACT_DIVISIONS:
            return quarters
        actual, normal = (number(tuplet.findtext(f"{tag}-notes"), "a tuplet") for tag in ("actual", "normal"))
        value = TYPE_QUARTERS.get(element.findtext("type", ""), 0) * (2 - 0.5 ** len(element.findall("dot")))
        exact = value * normal / max(actual, 1)
        return exact if abs(exact - quarters) * self._divisions < 1.5 else quarters

    def _place_of(self, element: Element) -> float:
        return max(self._cursor.at + number(element.findtext("offset"), "an offset") / self._divisions, 0.0)

    def _read_note(self, element: Element, bar: Bar) -> None:
        is_grace = element.find("grace") is not None
        counted = 0.0 if is_grace else self._duration(element)
        duration = 0.0 if is_grace else self._exact(element, abs(counted))
        starts_chord = element.find("chord") is None
        if starts_chord:
            self._chord_at, self._chord_start = self._cursor.at, len(bar.notes)
            self._cursor.advance(counted, duration)
        at = self._chord_at
        staff = _staff(element.findtext("staff"))
        has_notations = element.find("notations") is not None
        if has_notations:
            for dynamics in element.iter("dynamics"):
                bar.directions += directions_in(dynamics_text(dynamics), at, self._index, staff)
            for articulations in element.iter("articulations"):
                pauses = (_PAUSES[sign.tag] for sign in articulations if sign.tag in _PAUSES)
                bar.directions += [
                    Direction(at + duration, pause, 0.0, self._index, staff) for pause in pauses
                ]
        if element.find("rest") is not None:
            if has_notations and element.find("notations/fermata") is not None:
                bar.directions.append(Direction(at, Sign.FERMATA, duration))
            return
        if (duration < 1e-5 and not is_grace) or self._is_silent(element):
            return
        pitch, letter, is_drum = self._pitch(element)
        if not 0 <= pitch <= 127:
            self.notices.append("notes outside the MIDI range were left out")
            return
        voice = self._voice(element, bar, staff, starts_chord=starts_chord)
        rank = 0
        if is_grace:
            rank = self._grace_ranks[voice, at] = self._grace_ranks.get((voice, at), 0) + starts_chord
        note = Note(at, duration, pitch, letter, self._index, staff, voice)
        ties, is_hidden = element.findall("tie"), element.get("print-object") == "no"
        is_muted = number(element.get("dynamics"), "a dynamic level", 1) == 0
        if ties or rank or is_drum or is_hidden or is_muted:
            kinds = [tie.get("type") for tie in ties]
            note = note._replace(
                starts_tie="start" in kinds,
                ends_tie="stop" in kinds,
                grace_rank=rank,
                is_drum=is_drum,
                is_hidden=is_hidden,
                is_muted=is_muted,
            )
        if has_notations:
            note = with_notations(note, element)
        if not starts_chord and self._chord_start < len(bar.notes):
            note = _shared_with_chord(note, bar.notes, self._chord_start)
        bar.notes.append(note)
        for lyric in element.findall("lyric"):
            if text := "".join(syllable.text or "" for syllable in lyric.findall("text")):
                text += "" if lyric.findtext("syllabic") in ("begin", "middle") else " "
                verse = re.search(r"\d{1,3}$", lyric.get("number", ""))
                bar.lyrics.append(Lyric(at, text, self._index, int(verse[0]) if verse else 1))

    def _is_silent(self, element: Element) -> bool:
        if element.findtext("notehead") == "slash":
            return True
        if self._cursor.overshoot and element.get("print-object") == "no":
            return True
        return not self._plays_cues and element.find("cue") is not None

    def _voice(self, element: Element, bar: Bar, staff: int, *, starts_chord: bool) -> int:
        name = element.findtext("voice", "").strip()
        if not name and not starts_chord and self._chord_start < len(bar.notes):
            return bar.notes[self._chord_start].voice
        if name.isdecimal() and len(name) < 4 and int(name):
            return int(name)
        return self._voices.setdefault(name, 1000 + len(self._voices)) if name else 4 * staff - 3

    def _pitch(self, element: Element) -> tuple[int, int, bool]:
        """The sounding pitch, its letter, and whether it is a drum's key."""
        pitch = element.find("pitch")
        if pitch is None:
            if element.find("unpitched") is None:
                raise MelodiaError("a note has no pitch and is not a rest")
            return self._instrument.drum_key(element), 0, True
        key, letter = _spelled(pitch.findtext("step", ""), pitch.findtext("alter"), pitch.findtext("octave"))
        return key + self._transposition, (letter + self._letter_shift) % 7, self._instrument.is_kit

    def _read_attributes(self, element: Element, bar: Bar) -> None:
        self._divisions = number(element.findtext("divisions"), "divisions", self._divisions)
        if self._divisions < 1e-3:
            raise MelodiaError("divisions must be above zero")
        if (transpose := element.find("transpose")) is not None:
            semitones = round(number(transpose.findtext("chromatic"), "a transposition"))
            self._transposition = semitones + 12 * int(
                number(transpose.findtext("octave-change"), "an octave")
            )
            self._letter_shift = int(
                number(transpose.findtext("diatonic"), "a transposition", round(semitones * 7 / 12))
            )
        self._bar_repeats.read_styles(element)
        if (time := element.find("time")) is not None:
            bar.metre = bar.metre or _metre(time)
        if element.findtext("key/fifths") and not (
            self._instrument.drum_keys or element.findtext("clef/sign") == "percussion"
        ):
            written = int(number(element.findtext("key/fifths"), "a key signature"))
            sharps = concert_sharps(written, self._transposition)
            key = Key(self._cursor.at, sharps, element.findtext("key/mode") in ("minor", "aeolian"))
            # Horns and trumpets are often written without a signature, so a part in C has the last word.
            if key.onset_quarters not in self._keys or (self._transposition % 12 == 0 and sharps):
                self._keys[key.onset_quarters] = key

    def _read_barline(self, element: Element, bar: Bar) -> None:
        is_left = element.get("location") == "left"
        for sign in element:
            if sign.tag == "repeat" and sign.get("direction") == "forward":
                self._next_starts_repeat = not is_left and self._cursor.at > 0
                bar.starts_repeat |= not self._next_starts_repeat
            elif sign.tag == "repeat":
                bar.repeat_times = max(int(number(sign.get("times"), "a repeat's times", 2)), 1)
                bar.repeats_after_jump = sign.get("after-jump") == "yes"
            elif sign.tag == "ending" and sign.get("type") == "start":
                self._endings = turns_in(sign.text or "") or turns_in(sign.get("number", ""))
                bar.endings = bar.endings or self._endings
            elif sign.tag == "ending":
                self._endings = ()
            elif sign.tag == "fermata":
                bar.directions.append(Direction(0.0 if is_left else self._cursor.at, Sign.FERMATA))
            elif sign.tag == "segno":
                bar.segno = True
            elif sign.tag == "coda":
                bar.coda = True
        if bar.repeat_times and not is_left:
            self._endings = ()


@lru_cache(maxsize=64)
def _staff(text: str | None) -> int:
    return min(max(int(number(text, "a staff", 1)), 1), MOST_STAVES)


@lru_cache(maxsize=1024)
def _spelled(step: str, alter: str | None, octave: str | None) -> tuple[int, int]:
    """The MIDI number and the letter of a written pitch."""
    letter = LETTER_INDEX.get(step.strip().upper())
    if letter is None:
        raise MelodiaError(f"a note's step must be a letter from A to G, not {step.strip()[:12]!r}")
    return pitch_of(
        letter, int(number(octave, "an octave", 4)), round(number(alter, "an accidental"))
    ), letter


def _shared_with_chord(note: Note, notes: list[Note], start: int) -> Note:
    """Articulations and tremolos are written on one note of a chord and meant for all."""
    first = notes[start]
    if missing := note.marks & _WHOLE_CHORD & ~first.marks:
        notes[start:] = [other._replace(marks=other.marks | missing) for other in notes[start:]]
    if first.ornament and first.ornament.figure in TREMOLOS:
        note = note._replace(ornament=first.ornament)
    return note._replace(marks=note.marks | first.marks & _WHOLE_CHORD) if first.marks else note


def _metre(time: Element) -> tuple[int, int] | None:
    """A signature, with sums such as 3+2/8 and 2/4+3/8 added up. None if it is free."""
    pairs = [
        (
            sum(int(number(term, "a time signature")) for term in (beats.text or "").split("+")),
            int(number(unit.text, "a time signature")),
        )
        for beats, unit in zip(time.findall("beats")[:8], time.findall("beat-type"), strict=False)
    ]
    if not pairs or min(min(pair) for pair in pairs) <= 0:
        return None
    unit = max(unit for _, unit in pairs)
    return round(unit * sum(Fraction(*pair) for pair in pairs)), unit
