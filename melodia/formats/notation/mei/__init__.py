"""Reads MEI files in common music notation."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.files import read_bytes
from melodia.formats.notation.instruments import SNARE_DRUM
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.mei.controls import Controls, place_of
from melodia.formats.notation.mei.layers import XML_ID, Anchor, Head, LayerReader, children
from melodia.formats.notation.mei.staves import Staves
from melodia.formats.notation.realise import realise
from melodia.formats.notation.words import turns_in
from melodia.formats.notation.written import (
    Bar,
    Direction,
    Note,
    Sheet,
    Sign,
    alter_in_key,
    pitch_of,
    plain_line,
    semitones_to_neighbour,
)
from melodia.formats.notation.xml_file import number, parse_xml
from melodia.score import Part, Score

_WRAPPERS = ("app", "choice", "subst", "ossia", "lem", "rdg", "corr", "sic", "reg", "orig", "add", "supplied")


@collector_paused()
def read_mei(path: Path) -> Score:
    """The score in an .mei file, with its repeats unfolded and its signs played out."""
    data = read_bytes(path)
    try:
        return realise(_sheet(parse_xml(data)))
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error


def _sheet(root: Element) -> Sheet:
    if root.tag != "mei" or root.find("music//score") is None:
        raise MelodiaError("not an MEI score: it has no <score> in <music>")
    check_size(notes=sum(1 for _ in root.iter("note")), bars=sum(1 for _ in root.iter("measure")))
    reader = _Reader()
    for score in root.iterfind("music//score"):
        reader.read(score, ())
    return reader.sheet(root.find("meiHead/fileDesc/titleStmt/title"))


class _Reader:
    def __init__(self) -> None:
        self.staves = Staves()
        self.bars = [Bar()]  # the last is the one to come
        self.beat_units: list[int] = []
        self.heads: list[Head] = []
        self.anchors: dict[str, Anchor] = {}
        self.sections: dict[str, range] = {}
        self.expansion: tuple[range, list[str]] = range(0), []  # its bars, and its sections in order
        self.controls: list[tuple[Element, int]] = []
        self.latest: dict[tuple[str, int], LayerReader] = {}  # of each staff and voice, for a repeated bar

    def read(self, container: Element, endings: tuple[int, ...]) -> None:
        first = len(self.bars) - 1
        for element in children(container):
            if element.tag == "measure":
                self.bars[-1].endings = endings
                try:
                    self._read_measure(element)
                except MelodiaError as error:
                    label = element.get("n", str(len(self.bars)))
                    raise MelodiaError(f"bar {label[:12]!r}: {error}") from error
            elif element.tag in ("scoreDef", "staffDef"):
                self.staves.define(element, self.bars[-1])
                if (tempo := number(element.get("midi.bpm"), "a tempo")) > 0:
                    self.bars[-1].directions.append(Direction(0.0, Sign.TEMPO, tempo))
            elif element.tag == "ending":
                self.read(element, turns_in(element.get("label", "")) or turns_in(element.get("n", "")))
            else:
                self.read(element, endings)
        self.sections[container.get(XML_ID, "")] = span = range(first, len(self.bars) - 1)
        if (expansion := container.find("expansion")) is not None:
            self.expansion = span, expansion.get("plist", "").replace("#", "").split()

    def sheet(self, title: Element | None) -> Sheet:
        bars = self.bars[:-1]
        self.heads.sort(key=place_of)
        self.anchors.pop("", None)
        controls = Controls(bars, self.beat_units, self.staves, self.heads, self.anchors)
        for element, bar_index in self.controls:
            try:
                controls.apply(element, bar_index)
            except MelodiaError as error:
                raise MelodiaError(f"bar {bar_index + 1}: {error}") from error
        _spell(self.heads, controls)
        for head in self.heads:
            if not 0 <= head.note.pitch <= 127:
                raise MelodiaError(f"bar {head.bar + 1}: a note is outside the MIDI range")
            bars[head.bar].notes.append(head.note)
        name = "" if title is None else plain_line(title.text or "")
        span, listed = self.expansion
        is_whole = listed and len(span) == len(bars) and set(listed) <= set(self.sections)
        passages = [self.sections[section] for section in listed] if is_whole else None
        return Sheet(bars, tuple(self.staves.parts) or (Part(),), name, passages=passages)

    def _read_measure(self, measure: Element) -> None:
        bar, index = self.bars[-1], len(self.bars) - 1
        spans = {span.get("startid", "").lstrip("#"): span for span in measure.iter("tupletSpan")}
        bars_of_rest = 1
        for element in _unwrapped(measure):
            if element.tag == "staffDef":
                self.staves.define(element, bar)
            elif element.tag != "staff":
                self.controls.append((element, index))
            for rank, layer in enumerate(e for e in _unwrapped(element) if e.tag == "layer"):
                label = element.get("n", "")
                reader = LayerReader(
                    self.staves, label, 4 * self.staves[label].number - 3 + rank, bar, index, spans
                )
                reader.read(layer)
                if reader.repeats_bar and (before := self.latest.get((label, rank))):
                    reader.at, reader.heads = before.at, [replace(head, bar=index) for head in before.heads]
                self.latest[label, rank] = reader
                self.heads += reader.heads
                self.anchors |= reader.anchors
                bar.length_quarters = max(bar.length_quarters, reader.at)
                bars_of_rest = max(bars_of_rest, reader.bars_of_rest)
                check_size(notes=len(self.heads))  # repeated bars add to those in the file
        beats, unit = self.staves.metre
        bar.length_quarters = bar.length_quarters or 4 * beats / unit
        left, right = measure.get("left"), measure.get("right")
        if left in ("rptend", "rptboth") and index:
            self.bars[-2].repeat_times = 2
        bar.starts_repeat |= left in ("rptstart", "rptboth")

        check_size(bars=index + bars_of_rest)
        self.bars += [Bar(bar.length_quarters, endings=bar.endings) for _ in range(bars_of_rest - 1)]
        self.bars[-1].repeat_times = 2 if right in ("rptend", "rptboth") else 0
        self.beat_units += [unit] * bars_of_rest
        self.bars.append(Bar(starts_repeat=right in ("rptstart", "rptboth")))


def _unwrapped(element: Element) -> list[Element]:
    """An element's children without the editorial markup around them."""
    return [
        inner
        for child in children(element)
        for inner in (_unwrapped(child) if child.tag in _WRAPPERS else [child])
    ]


def _spell(heads: list[Head], controls: Controls) -> None:
    """Give notes their pitches. An accidental lasts to the end of its bar, and through a tie."""
    latest: dict[tuple[int, int, int, int], tuple[Head, int]] = {}
    for head in heads:
        note, staff = head.note, head.staff
        line = note.part, note.staff, note.letter, head.octave
        before, alter = latest.get(line, (None, 0))
        if head.alter is not None:
            alter = head.alter
        elif before is None or not (before.bar == head.bar or before.note.starts_tie):
            alter = alter_in_key(note.letter, staff.sharps)
        is_tied_over = before is not None and before.bar != head.bar and before.note.starts_tie
        if is_tied_over and not note.starts_tie:
            del latest[line]  # it does not last on into the new bar
        else:
            latest[line] = head, alter
        written = pitch_of(note.letter, head.octave + (head.octave_shift or 0), alter)
        if note.ornament and head in controls.neighbour_alters:
            above, below = (
                0 if neighbour is None else semitones_to_neighbour(note.letter, written, way, neighbour)
                for way, neighbour in zip((1, -1), controls.neighbour_alters[head], strict=True)
            )
            note = note._replace(
                ornament=note.ornament._replace(above_semitones=above, below_semitones=below)
            )
        pitch = SNARE_DRUM if note.is_drum else written + staff.transposition
        head.note = Note._make((*note[:2], pitch, (note.letter + staff.letter_shift) % 7, *note[4:]))
