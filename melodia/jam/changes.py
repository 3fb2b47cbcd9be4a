"""Chord progressions: the named ones, and those that a user types."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from melodia.chord_symbols import Chord, parse_chord, pitch_class
from melodia.errors import MelodiaError
from melodia.files import read_text
from melodia.jam.harmony import NO_CHORD, pack_chord, root_of, transposed
from melodia.jam.solo import NO_METRE, TICKS_PER_BEAT, Solo
from melodia.table import Ints

MAX_BARS = 1000
MAX_CHARACTERS = 200_000
MAX_BEATS_PER_BAR = 12
_TURNAROUND = "C6 A7 | Dm7 G7 | Em7 A7 | Dm7 G7 | Gm7 C7 | F7 F#o7"
NAMED_IN_C = {
    "blues": "C7 | F7 | C7 | C7 | F7 | F7 | C7 | C7 | G7 | F7 | C7 | G7",
    "jazz blues": "C7 | F7 | C7 | Gm7 C7 | F7 | F#o7 | C7 | A7 | Dm7 | G7 | C7 A7 | Dm7 G7",
    "minor blues": "Cm7 | Cm7 | Cm7 | Cm7 | Fm7 | Fm7 | Cm7 | Cm7 | Ab7 | G7 | Cm7 | G7",
    "rhythm changes": f"{_TURNAROUND} | Em7 A7 | Dm7 G7 | {_TURNAROUND} | Dm7 G7 | C6 | "
    f"E7 | E7 | A7 | A7 | D7 | D7 | G7 | G7 | {_TURNAROUND} | Dm7 G7 | C6",
    "ii v i": "Dm7 | G7 | Cmaj7 | Cmaj7",
}
_SAME_AGAIN = ("%", "/", ".", "-")
_COMMENT = re.compile(r"^[^\S\n]*#.*", re.MULTILINE)
# A2 is a section, but A7 is a chord.
_SECTION = r"(?:[a-h] ?[1-4']?|(?:intro|head|verse|chorus|bridge|solos?|outro|coda|ending) ?[\d']?)"
_LABEL = re.compile(rf"^[^\S\n]*(?:\[{_SECTION}\]|{_SECTION}:(?!\S))", re.MULTILINE | re.IGNORECASE)
_NO_CHORD = re.compile(r"\(?\b(?:n[./]? ?c\b\.?|no chord\b|tacet\b)\)?", re.IGNORECASE)


class Changes(NamedTuple):
    """Chords that go round and round from tick 0."""

    start_ticks: Ints
    chords: Ints  # packed
    length_ticks: int
    beats_per_bar: int  # 0 where there is no metre
    slashes: Ints | None = None  # for each chord, semitones from its root up to its bass note

    @property
    def bar_ticks(self) -> int:
        """The length of a bar."""
        return self.beats_per_bar * TICKS_PER_BEAT

    def chord_at(self, tick: Ints) -> Ints:
        """The chord on each tick."""
        return self.chords[self._row_at(tick)]

    def bass_at(self, tick: Ints) -> Ints:
        """The pitch class of the bass note on each tick: the root, except in a slash chord."""
        slash = 0 if self.slashes is None else self.slashes[self._row_at(tick)]
        return (root_of(self.chord_at(tick)) + slash) % 12

    def _row_at(self, tick: Ints) -> Ints:
        return np.searchsorted(self.start_ticks, tick % self.length_ticks, "right") - 1

    def beat_at(self, tick: Ints) -> Ints:
        """The beat of the bar in which each tick lies."""
        return tick // TICKS_PER_BEAT % self.beats_per_bar if self.beats_per_bar else tick * 0 + NO_METRE

    def under(self, tick: ArrayLike, held_ticks: ArrayLike, pitch: ArrayLike, tempo_bpm: ArrayLike) -> Solo:
        """Notes as a solo over these chords."""
        whole = np.rint(tick).astype(np.int64)
        return Solo.build(whole, held_ticks, pitch, self.chord_at(whole), self.beat_at(whole), tempo_bpm)


NO_CHANGES = Changes(np.zeros(1, np.int64), np.array([NO_CHORD]), TICKS_PER_BEAT, 0)


def read_changes(typed: str, beats_per_bar: int = 4) -> Changes:
    """A name such as "blues in F", bars such as "Dm7 G7 | Cmaj7", or a text file that holds either."""
    if not 2 <= beats_per_bar <= MAX_BEATS_PER_BAR:
        raise MelodiaError(f"beats in a bar must be from 2 to {MAX_BEATS_PER_BAR}, not {beats_per_bar}")
    is_file = re.search(r"\.[a-z]{2,6}$", typed, re.IGNORECASE) or os.path.isfile(typed)  # noqa: PTH113
    text = read_text(Path(typed)) if is_file else typed
    try:
        return _parse(text, beats_per_bar)
    except MelodiaError as error:
        raise MelodiaError(f"{typed if is_file else 'chords'}: {error}") from error


def _parse(text: str, beats_per_bar: int) -> Changes:
    if len(text) > MAX_CHARACTERS:
        raise MelodiaError(f"longer than the limit of {MAX_CHARACTERS:,} characters")
    text = _NO_CHORD.sub("NC", _LABEL.sub("", _COMMENT.sub("", text).replace('"', "")))
    if named := _named(text, beats_per_bar):
        return named
    bars = _bars(text)
    if not 1 <= len(bars) <= MAX_BARS:
        raise MelodiaError(f"there must be from 1 to {MAX_BARS:,} bars, such as 'Dm7 | G7 | Cmaj7'")
    starts: list[int] = []
    chords: list[Chord] = []
    for number, symbols in enumerate(bars):
        if len(symbols) > beats_per_bar:
            raise MelodiaError(f"bar {number + 1} has more chords than its {beats_per_bar} beats")
        if symbols == ["%"] and number:
            symbols = bars[number] = bars[number - 1]
        for place, symbol in enumerate(symbols):
            if symbol not in _SAME_AGAIN or not chords:
                beat = -(-place * beats_per_bar // len(symbols))  # the earlier chords get the spare beats
                starts.append((number * beats_per_bar + beat) * TICKS_PER_BEAT)
                chords.append(_chord(symbol, number + 1))
    packed = np.array([pack_chord(chord.root, chord.intervals) for chord in chords])
    slashes = np.array([(chord.bass - chord.root) % 12 for chord in chords])
    length_ticks = len(bars) * beats_per_bar * TICKS_PER_BEAT
    return Changes(np.array(starts), packed, length_ticks, beats_per_bar, slashes)


def _named(text: str, beats_per_bar: int) -> Changes | None:
    """The progression that words such as "12-bar blues in G minor" name, if any."""
    words = " ".join(re.split(r"[-_–\s]+", text.strip().lower().replace("♭", "b").replace("♯", "#")))
    words = re.sub(r"(12|twelve) ?bar | major\b", "", words).replace("2 5 1", "ii v i")
    words = re.sub(
        r"^(?:blues(?: in)? ([a-g][#b]?) ?m(?:in|inor)?|([a-g][#b]?) ?m(?:in)? blues)$",
        r"\1\2 minor blues",
        words,
    )
    for name, bars_in_c in NAMED_IN_C.items():
        if named := re.fullmatch(rf"([a-g][#b]?) {name}|{name}(?: in)?(?: ([a-g][#b]?))?", words):
            changes = _parse(bars_in_c, beats_per_bar)
            return changes._replace(
                chords=transposed(changes.chords, pitch_class(named[1] or named[2] or "c"))
            )
    return None


def _bars(text: str) -> list[list[str]]:
    """The symbols in each bar. Without bar lines, each chord has a bar."""
    text = re.sub(r"\([^()]*\)", lambda brackets: re.sub(r"[,\s]", "", brackets[0]), text)
    if "|" in text:
        text = _with_repeats_written_out(text)
        bars = [re.findall(r"[^\s,;:]+", bar) for bar in re.split(r"[|\n]", text)]
    elif re.search("[,;]", text):
        bars = [bar.split() for bar in re.split(r"[,;\n]", text)]
    elif any("\t" in line.strip() for line in text.splitlines()):  # cells from a spreadsheet
        bars = [bar.split() for bar in re.split(r"[\t\n]", text)]
    else:
        symbols = re.sub(r"[-–](?=[A-GN])", " ", text).split()
        bars = [[symbol] for symbol in symbols if symbol not in ("-", "–")]
    return [bar for bar in bars if bar]


def _with_repeats_written_out(text: str) -> str:
    """A repeat goes back to its opening sign, or else to the repeat before it or the start."""
    *repeated, last = text.split(":|")
    if len(repeated) == 1 and not re.search(r"\w", repeated[0].rpartition("|:")[0] + last):
        return text  # all the chords go round anyway
    return "|".join([*(f"{section}|{section.rpartition('|:')[2]}" for section in repeated), last])


def _chord(symbol: str, bar: int) -> Chord:
    try:
        return parse_chord(symbol)
    except MelodiaError as error:
        advice = f" (or name a progression: {', '.join(NAMED_IN_C)})" if bar == 1 else ""
        raise MelodiaError(f"bar {bar}: {error}{advice}") from error
