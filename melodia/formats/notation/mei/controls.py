"""MEI's control events: the signs that stand outside the staves and point at notes or beats."""

import re
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from itertools import count
from xml.etree.ElementTree import Element

from melodia.chord_symbols import parse_chord
from melodia.errors import MelodiaError
from melodia.formats.notation.mei.layers import ALTERS, MOST_SIGNS, Anchor, Head
from melodia.formats.notation.mei.staves import Staves
from melodia.formats.notation.words import mark_jumps, signs_in
from melodia.formats.notation.written import EVERY_PART, Bar, Direction, Figure, Ornament, Sign
from melodia.formats.notation.xml_file import number
from melodia.notes import Mark
from melodia.score import ChordSymbol

MAX_NOTES_REACHED = 5_000_000  # by all signs together
NEAR_QUARTERS = 0.02  # beats are written with few decimals
_JUMPS = {"segno": "segno", "coda": "coda", "daCapo": "da capo", "dalSegno": "dal segno", "fine": "fine"}
_PEDALS = {
    "sustain": (Sign.PEDAL_DOWN, Sign.PEDAL_UP),
    "sostenuto": (Sign.SOSTENUTO_DOWN, Sign.SOSTENUTO_UP),
    "soft": (Sign.SOFT_DOWN, Sign.SOFT_UP),
}
_OCTAVES = {"8": 1, "15": 2, "22": 3}


class Controls:
    """Applies control events once all notes are known, since they can point ahead."""

    def __init__(
        self, bars: list[Bar], units: list[int], staves: Staves, heads: list[Head], anchors: dict[str, Anchor]
    ):
        self.neighbour_alters: dict[Head, tuple[int | None, int | None]] = {}  # above and below an ornament
        self._bars, self._units, self._staves, self._anchors = bars, units, staves, anchors
        self._line_numbers = count(1)
        self._notes_reached = 0
        self._on_staff: dict[tuple[int, int], list[Head]] = defaultdict(list)
        for head in heads:
            self._on_staff[head.note.part, head.note.staff].append(head)

    def apply(self, element: Element, bar_index: int) -> None:
        """Put one event's meaning on its notes or in its bar."""
        tag, text = element.tag, "".join(element.itertext())
        start, end = self._start(element, bar_index), self._end(element, bar_index)
        bar = self._bars[start.bar]
        if tag in ("dynam", "dir", "tempo", "repeatMark"):
            signs = [*signs_in(text), *_tempo(element)]
            for sign, value in signs:
                self._direct(element, start, sign, value)
            mark_jumps(text.strip() or _JUMPS.get(element.get("func", ""), ""), bar)
        elif tag == "hairpin":
            self._direct(element, start, Sign.CRESCENDO if element.get("form") == "cres" else Sign.DIMINUENDO)
            if end:
                self._direct(element, end, Sign.HAIRPIN_END)
        elif tag == "pedal" and (func := element.get("func", "sustain")) in _PEDALS:
            press, lift = _PEDALS[func]
            self._direct(element, start, lift if element.get("dir") == "up" else press)
            if end:
                self._direct(element, end, lift)
        elif tag in ("breath", "caesura"):
            self._pause(element, start, Sign.BREATH if tag == "breath" else Sign.CAESURA)
        elif tag == "fermata" and not start.heads:
            self._direct(element, start, Sign.FERMATA, start.duration_quarters)
        elif tag == "harm":
            with suppress(MelodiaError):  # figured bass and Roman numerals are not chord symbols
                chord = parse_chord(text.strip())
                bar.chords.append(ChordSymbol(start.offset_quarters, chord.root, chord.intervals))
        elif tag == "octave" and end:
            shift = _OCTAVES.get(element.get("dis", ""), 0) * (
                -1 if element.get("dis.place") == "below" else 1
            )
            for head in self._between(element, start, end):
                head.octave_shift = shift if head.octave_shift is None else head.octave_shift
        elif tag in ("tie", "slur", "phrase", "gliss"):
            self._join(tag, start.heads, end.heads if end else [])
        else:
            self._decorate(element, start)

    def _join(self, tag: str, firsts: list[Head], lasts: list[Head]) -> None:
        if tag == "tie":
            for head in firsts:
                head.note = head.note._replace(starts_tie=True)
            for head in lasts:
                head.note = head.note._replace(ends_tie=True)
        elif tag == "gliss":
            for first, last in zip(firsts, lasts, strict=False):
                first.note = first.note._replace(starts_glissando=(line := next(self._line_numbers)))
                last.note = last.note._replace(ends_glissando=line)
        elif firsts and lasts:
            slur, first, last = next(self._line_numbers), firsts[0], lasts[0]
            first.note = first.note._replace(starts_slurs=(*first.note.starts_slurs[:MOST_SIGNS], slur))
            last.note = last.note._replace(ends_slurs=(*last.note.ends_slurs[:MOST_SIGNS], slur))

    def _pause(self, element: Element, start: Anchor, sign: Sign) -> None:
        """A pause comes after the note that it points at, or that was struck last before its beat."""
        place = start.offset_quarters + start.duration_quarters
        heads = self._heads_of(element, start)
        if not start.duration_quarters:
            struck = bisect_left(heads, (start.bar, place - NEAR_QUARTERS), key=place_of)
            if struck and (before := heads[struck - 1]).bar == start.bar:
                place = before.note.offset_quarters + before.note.duration_quarters
        part, staff = (heads[0].note.part, heads[0].note.staff) if heads else (EVERY_PART, 0)
        self._bars[start.bar].directions.append(Direction(place, sign, 0.0, part, staff))

    def _decorate(self, element: Element, start: Anchor) -> None:
        if element.tag in ("fermata", "arpeg") and element.get("order") != "nonarp":
            mark = int(Mark.FERMATA if element.tag == "fermata" else Mark.ARPEGGIO)
            listed = [self._pointed(name) for name in element.get("plist", "").split()]
            for head in [head for anchor in filter(None, listed) for head in anchor.heads] or start.heads:
                head.note = head.note._replace(
                    marks=head.note.marks | mark, rolls_down=element.get("order") == "down"
                )
        elif element.tag in ("trill", "mordent", "turn") and start.heads:
            head = max(start.heads, key=lambda head: (head.octave, head.note.letter))
            head.note = head.note._replace(ornament=Ornament(_figure(element)))
            above, below = (ALTERS.get(element.get(side, "")) for side in ("accidupper", "accidlower"))
            self.neighbour_alters[head] = above, below

    def _direct(self, element: Element, anchor: Anchor, sign: Sign, value: float = 0.0) -> None:
        labels = element.get("staff", "").split()[:16]
        players = {self._staves[label].part: self._staves[label].number for label in labels} or {
            EVERY_PART: 0
        }
        self._bars[anchor.bar].directions += [
            Direction(anchor.offset_quarters, sign, value, part, staff) for part, staff in players.items()
        ]

    def _start(self, element: Element, bar_index: int) -> Anchor:
        pointed = self._pointed(element.get("startid", ""))
        return pointed or self._at_beat(element, bar_index, number(element.get("tstamp"), "a tstamp", 1))

    def _end(self, element: Element, bar_index: int) -> Anchor | None:
        pointed = self._pointed(element.get("endid", ""))
        stamp = re.fullmatch(r"(?:([0-9]{1,6})m\s*\+\s*)?([0-9.]+)", element.get("tstamp2", ""))
        if pointed or not stamp:
            return pointed
        later = min(bar_index + int(stamp[1] or 0), len(self._bars) - 1)
        return self._at_beat(element, later, number(stamp[2], "a tstamp2"))

    def _at_beat(self, element: Element, bar_index: int, beat: float) -> Anchor:
        offset = min(max(beat - 1, 0) * 4 / self._units[bar_index], self._bars[bar_index].length_quarters)
        anchor = Anchor(bar_index, offset, 0.0, [])
        anchor.heads = [head for head in self._between(element, anchor, anchor) if not head.note.grace_rank]
        if anchor.heads:
            anchor.offset_quarters = anchor.heads[0].note.offset_quarters
        return anchor

    def _between(self, element: Element, first: Anchor, last: Anchor) -> list[Head]:
        """The notes on an event's staff from one place to another."""
        heads = self._heads_of(element, first)
        places = (
            (first.bar, first.offset_quarters - NEAR_QUARTERS),
            (last.bar, last.offset_quarters + NEAR_QUARTERS),
        )
        start, stop = (bisect_left(heads, place, key=place_of) for place in places)
        self._reach(stop - start)
        return heads[start:stop]

    def _heads_of(self, element: Element, start: Anchor) -> list[Head]:
        """All notes on an event's staff."""
        if labels := element.get("staff", "").split():
            return self._on_staff[self._staves[labels[0]].part, self._staves[labels[0]].number]
        return self._on_staff[start.heads[0].note.part, start.heads[0].note.staff] if start.heads else []

    def _pointed(self, reference: str) -> Anchor | None:
        anchor = self._anchors.get(reference.lstrip("#"))
        self._reach(len(anchor.heads) if anchor else 0)
        return anchor

    def _reach(self, notes: int) -> None:
        """Many signs that each reach many notes would take for ever."""
        self._notes_reached += max(notes, 0)
        if self._notes_reached > MAX_NOTES_REACHED:
            raise MelodiaError(f"its signs reach more notes than the limit of {MAX_NOTES_REACHED:,}")


def place_of(head: Head) -> tuple[int, float]:
    """Sorts notes as they are written."""
    return head.bar, head.note.offset_quarters


def _tempo(element: Element) -> list[tuple[Sign, float]]:
    unit = (
        4
        / max(number(element.get("mm.unit"), "a beat unit", 4), 0.25)
        * (1.5 if element.get("mm.dots") == "1" else 1)
    )
    tempo = number(element.get("mm"), "a tempo") * unit or number(element.get("midi.bpm"), "a tempo")
    return [(Sign.TEMPO, tempo)] if tempo > 0 else []


def _figure(element: Element) -> Figure:
    form = element.get("form")
    if element.tag == "mordent":
        return Figure.INVERTED_MORDENT if form in ("upper", "inv") else Figure.MORDENT
    if element.tag == "turn" and element.get("delayed") == "true":
        return Figure.DELAYED_INVERTED_TURN if form in ("lower", "inv") else Figure.DELAYED_TURN
    if element.tag == "turn":
        return Figure.INVERTED_TURN if form in ("lower", "inv") else Figure.TURN
    return Figure.TRILL
