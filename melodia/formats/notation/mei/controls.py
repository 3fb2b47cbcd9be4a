"""MEI's control events: the signs that stand outside the staves and point at notes or beats."""

import re
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from itertools import count
from xml.etree.ElementTree import Element

from melodia.chord_symbols import parse_chord
from melodia.errors import MelodiaError
from melodia.formats.notation.mei.layers import ALTERS, Anchor, Head
from melodia.formats.notation.mei.staves import Staves
from melodia.formats.notation.words import directions_in, mark_jumps
from melodia.formats.notation.written import EVERY_PART, Bar, Direction, Figure, Ornament, Sign
from melodia.formats.notation.xml_file import number
from melodia.notes import Mark
from melodia.score import ChordSymbol

NEAR_QUARTERS = 0.02  # beats are written with few decimals
_JUMPS = {"segno": "segno", "coda": "coda", "daCapo": "da capo", "dalSegno": "dal segno", "fine": "fine"}
_OCTAVES = {"8": 1, "15": 2, "22": 3}


class Controls:
    """Applies control events once all notes are known, since they can point ahead."""

    def __init__(
        self, bars: list[Bar], units: list[int], staves: Staves, heads: list[Head], anchors: dict[str, Anchor]
    ):
        self.neighbour_alters: dict[Head, tuple[int | None, int | None]] = {}  # above and below an ornament
        self._bars, self._units, self._staves, self._anchors = bars, units, staves, anchors
        self._slur_numbers = count()
        self._on_staff: dict[tuple[int, int], list[Head]] = defaultdict(list)
        for head in heads:
            self._on_staff[head.note.part, head.note.staff].append(head)

    def apply(self, element: Element, bar_index: int) -> None:
        """Put one event's meaning on its notes or in its bar."""
        tag, text = element.tag, "".join(element.itertext())
        start, end = self._start(element, bar_index), self._end(element, bar_index)
        bar = self._bars[start.bar]
        if tag in ("dynam", "dir", "tempo", "repeatMark"):
            signs = [(direction.sign, direction.value) for direction in directions_in(text)] + _tempo(element)
            for sign, value in signs:
                self._direct(element, start, sign, value)
            mark_jumps(text.strip() or _JUMPS.get(element.get("func", ""), ""), bar)
        elif tag == "hairpin":
            self._direct(element, start, Sign.CRESCENDO if element.get("form") == "cres" else Sign.DIMINUENDO)
            if end:
                self._direct(element, end, Sign.HAIRPIN_END)
        elif tag == "pedal" and element.get("func", "sustain") == "sustain":
            self._direct(element, start, Sign.PEDAL_UP if element.get("dir") == "up" else Sign.PEDAL_DOWN)
            if end:
                self._direct(element, end, Sign.PEDAL_UP)
        elif tag == "fermata" and not start.heads:
            self._direct(element, start, Sign.FERMATA, start.duration_quarters)
        elif tag == "harm":
            with suppress(MelodiaError):  # figured bass and Roman numerals are not chord symbols
                if chord := parse_chord(text.strip()):
                    bar.chords.append(ChordSymbol(start.offset_quarters, chord.root, chord.intervals))
        elif tag == "octave" and end:
            shift = _OCTAVES.get(element.get("dis", ""), 0) * (
                -1 if element.get("dis.place") == "below" else 1
            )
            for head in self._between(element, start, end):
                head.octave_shift = shift if head.octave_shift is None else head.octave_shift
        elif tag in ("tie", "slur", "phrase"):
            self._join(tag, start.heads, end.heads if end else [])
        else:
            self._decorate(element, start)

    def _join(self, tag: str, firsts: list[Head], lasts: list[Head]) -> None:
        if tag == "tie":
            for head in firsts:
                head.note = head.note._replace(starts_tie=True)
            for head in lasts:
                head.note = head.note._replace(ends_tie=True)
        elif firsts and lasts:
            slur, first, last = next(self._slur_numbers), firsts[0], lasts[0]
            first.note = first.note._replace(starts_slurs=(*first.note.starts_slurs, slur))
            last.note = last.note._replace(ends_slurs=(*last.note.ends_slurs, slur))

    def _decorate(self, element: Element, start: Anchor) -> None:
        if element.tag in ("fermata", "arpeg") and element.get("order") != "nonarp":
            mark = int(Mark.FERMATA if element.tag == "fermata" else Mark.ARPEGGIO)
            listed = [self._anchors.get(name.lstrip("#")) for name in element.get("plist", "").split()]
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
        pointed = self._anchors.get(element.get("startid", "").lstrip("#"))
        return pointed or self._at_beat(element, bar_index, number(element.get("tstamp"), "a tstamp", 1))

    def _end(self, element: Element, bar_index: int) -> Anchor | None:
        pointed = self._anchors.get(element.get("endid", "").lstrip("#"))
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
        if labels := element.get("staff", "").split():
            heads = self._on_staff[self._staves[labels[0]].part, self._staves[labels[0]].number]
        else:
            heads = self._on_staff[first.heads[0].note.part, first.heads[0].note.staff] if first.heads else []
        places = (
            (first.bar, first.offset_quarters - NEAR_QUARTERS),
            (last.bar, last.offset_quarters + NEAR_QUARTERS),
        )
        start, stop = (bisect_left(heads, place, key=place_of) for place in places)
        return heads[start:stop]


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
