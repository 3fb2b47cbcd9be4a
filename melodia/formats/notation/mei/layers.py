"""The notes of an MEI <layer>."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

from melodia.errors import MelodiaError
from melodia.formats.notation.mei.staves import Staff, Staves
from melodia.formats.notation.written import LETTER_INDEX, Bar, Figure, Lyric, Note, Ornament
from melodia.formats.notation.xml_file import number
from melodia.notes import Mark

XML_ID = "xml:id"
ALTERS = {"s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "n": 0, "ns": 1, "nf": -1, "xs": 3, "ts": 3, "tf": -3}
MOST_SIGNS = 16  # of one kind on one note

_WHOLES = {"long": 4.0, "breve": 2.0} | {str(2**power): 0.5**power for power in range(12)}
_MARKS = {
    **dict.fromkeys(("stacc", "stacciss", "spicc", "dot", "stroke"), Mark.STACCATO),
    **dict.fromkeys(("acc", "marc"), Mark.ACCENT),
    "ten": Mark.TENUTO,
}
_SIGNS = {"accid", "accid.ges", "artic", "fermata", "gliss", "slur", "tie"}
_PREFERRED_READINGS = ("lem", "corr", "reg", "expan", "add")

_Signs = dict[str, list[str]]


@dataclass(eq=False, slots=True)
class Head:
    """A note whose pitch waits for the accidentals before it, and whose signs may stand anywhere."""

    note: Note
    bar: int
    staff: Staff  # as it stood then
    octave: int
    alter: int | None  # None leaves it to the key and the bar
    octave_shift: int | None  # None until the file or an 8va line gives it


@dataclass(eq=False, slots=True)
class Anchor:
    """A note, chord or rest that signs can point to."""

    bar: int
    offset_quarters: float
    duration_quarters: float
    heads: list[Head]


def children(element: Element) -> list[Element]:
    """An element's children, with one reading of an editorial choice and nothing that is struck out."""
    options = element[:]
    if element.tag in ("app", "choice", "subst", "ossia"):
        options = [option for option in options if option.tag in _PREFERRED_READINGS][:1] or options[:1]
    return [option for option in options if option.tag != "del"]


class LayerReader:
    """Reads one layer of one bar."""

    def __init__(
        self, staves: Staves, label: str, voice: int, bar: Bar, bar_index: int, spans: dict[str, Element]
    ) -> None:
        self.at = 0.0
        self.heads: list[Head] = []
        self.anchors: dict[str, Anchor] = {}
        self.bars_of_rest = 0
        self.repeats_bar = False
        self._staves, self._label, self._voice = staves, label, voice
        self._bar, self._bar_index = bar, bar_index
        self._spans = spans  # the tuplets of the bar, by their first note
        self._open_span: Element | None = None
        self._grace_rank = 0
        self._value = 1.0  # the latest written one, which a note without its own repeats

    def read(self, element: Element, scale: float = 1.0, ornament: Ornament | None = None) -> None:
        """Read the children of a layer or of a group in it. `scale` is a tuplet's, and 0 for grace notes."""
        for child in children(element):
            tag = child.tag
            if tag in ("note", "chord", "rest", "space"):
                self._read_event(child, scale, ornament)
                if ornament and ornament.figure is Figure.TREMOLO_FIRST:
                    ornament = ornament._replace(figure=Figure.TREMOLO_SECOND)
            elif tag in ("mRest", "mSpace", "multiRest"):
                self.bars_of_rest = max(int(number(child.get("num"), "a rest's bars", 1)), 1)
                beats, unit = self._staves.metre
                self.anchors[child.get(XML_ID, "")] = Anchor(self._bar_index, 0.0, 4 * beats / unit, [])
            elif tag == "mRpt":
                self.repeats_bar = True
            elif tag in ("beatRpt", "halfmRpt", "mRpt2", "multiRpt"):
                raise MelodiaError(f"the shorthand <{tag}> is not read; write its notes out")
            elif tag in ("keySig", "meterSig"):
                self._staves.change(child, self._bar, self._label)
            elif tag in ("bTrem", "fTrem"):
                figure = Figure.TREMOLO if tag == "bTrem" else Figure.TREMOLO_FIRST
                beams = min(
                    max(number(child.get("beams") or child.get("slash"), "a tremolo's beams", 3), 1), 8
                )
                stroke = 4 * _WHOLES.get(child.get("unitdur", ""), 0.25 / 2**beams) * (scale or 1)
                self.read(
                    child, scale if tag == "bTrem" else scale / 2, Ornament(figure, stroke_quarters=stroke)
                )
            else:
                self.read(
                    child,
                    0 if tag == "graceGrp" else scale * (_ratio(child) if tag == "tuplet" else 1),
                    ornament,
                )

    def _read_event(self, element: Element, scale: float, ornament: Ornament | None) -> None:
        notes = list(element.iter("note"))
        members = notes if element.tag == "note" else [element, *notes]
        if self._spans:
            scale = self._in_span([each.get(XML_ID) for each in members], scale)
        scale = 0 if any(each.get("grace") for each in members) else scale * _ratio(element)
        values = {each: _value(each) for each in members}
        self._value = next(filter(None, values.values()), self._value)
        self._grace_rank = 0 if scale else self._grace_rank + 1
        anchor = Anchor(self._bar_index, self.at, self._value * scale, [])
        shared = {} if element.tag == "note" else _signs([element, *element.findall("artic")], {})
        for note in notes:
            if head := self._head(note, shared, (values[note] or self._value) * scale, ornament):
                anchor.heads.append(head)
                if note is not element:
                    self.anchors[note.get(XML_ID, "")] = Anchor(
                        anchor.bar, self.at, anchor.duration_quarters, [head]
                    )
        self.anchors[element.get(XML_ID, "")] = anchor
        self.heads += anchor.heads
        for verse, syllable in enumerate(element.iter("syl"), 1):
            gap = "" if syllable.get("wordpos") in ("i", "m") else " "
            part = self._staves[self._label].part
            self._bar.lyrics.append(Lyric(self.at, "".join(syllable.itertext()).strip() + gap, part, verse))
        self.at += anchor.duration_quarters

    def _in_span(self, names: list[str | None], scale: float) -> float:
        """The scale of an event with these ids, which may start or end a <tupletSpan>."""
        span = next((self._spans[name] for name in names if name and name in self._spans), self._open_span)
        if span is None:
            return scale
        self._open_span = None if span.get("endid", "").lstrip("#") in names else span
        return _ratio(span) if scale == 1 else scale  # some files write a tuplet both ways

    def _head(
        self, element: Element, of_chord: _Signs, quarters: float, ornament: Ornament | None
    ) -> Head | None:
        staff = self._staves[self._label]
        name = element.get("pname") or element.get("pname.ges") or ("c" if staff.is_drums else "")
        if not name and (element.get("sameas") or element.get("loc")):
            return None  # drawn twice and played once, or without a pitch
        if (letter := LETTER_INDEX.get(name.upper())) is None:
            raise MelodiaError(f"a note's pname must be a letter from a to g, not {name[:12]!r}")
        note = Note(self.at, quarters, 0, letter, staff.part, staff.number, self._voice)
        is_hidden = element.get("visible") == "false"
        if self._grace_rank or ornament or staff.is_drums or is_hidden:
            note = note._replace(
                grace_rank=self._grace_rank, ornament=ornament, is_drum=staff.is_drums, is_hidden=is_hidden
            )
        alter = None
        if signs := _signs([element, *element.iter("accid"), *element.findall("artic")], of_chord):
            note = _with_signs(note, signs)
            written = signs.get("accid.ges", []) + signs.get("accid", [])
            alter = next((ALTERS[sign] for sign in written if sign in ALTERS), None)
        octave = int(number(element.get("oct") or element.get("oct.ges"), "an octave", 4))
        shift = int(number(element.get("oct.ges"), "an octave")) - octave if element.get("oct.ges") else None
        return Head(note, self._bar_index, staff, octave, alter, shift)


def _signs(holders: list[Element], of_chord: _Signs) -> _Signs:
    """The words in the attributes of a note and its children, then those of its chord."""
    signs = dict(of_chord)
    for holder in reversed(holders):
        for name in _SIGNS.intersection(holder.attrib):
            signs[name] = (holder.attrib[name].split() + signs.get(name, []))[:MOST_SIGNS]
    return signs


def _with_signs(note: Note, signs: _Signs) -> Note:
    marks = int(Mark.FERMATA) if signs.get("fermata") else 0
    for articulation in signs.get("artic", []):
        for sign in articulation[:40].split("-"):
            marks |= int(_MARKS.get(sign, 0))
    ties, slurs, glissandi = (signs.get(name, []) for name in ("tie", "slur", "gliss"))
    # Numbers are negative, to keep them apart from those of control events.
    return note._replace(
        marks=marks,
        starts_tie="i" in ties or "m" in ties,
        ends_tie="t" in ties or "m" in ties,
        starts_slurs=tuple(-ord(slur[-1]) for slur in slurs if slur[0] == "i"),
        ends_slurs=tuple(-ord(slur[-1]) for slur in slurs if slur[0] == "t"),
        starts_glissando=-note.voice * ("i" in glissandi or "m" in glissandi),
        ends_glissando=-note.voice * ("t" in glissandi or "m" in glissandi),
    )


def _value(element: Element) -> float:
    """The written value in quarters, or 0."""
    dots = number(element.get("dots"), "dots", len(element.findall("dot")))
    return float(4 * _WHOLES.get(element.get("dur", ""), 0) * (2 - 0.5**dots if dots > 0 else 1))


def _ratio(tuplet: Element) -> float:
    count = number(tuplet.get("num"), "a tuplet")
    if count < 1:
        return 1.0
    usual = 3 if count in (2, 4) else 2 ** (int(count).bit_length() - 1)
    return max(number(tuplet.get("numbase"), "a tuplet", usual), 1) / count
