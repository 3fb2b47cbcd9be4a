"""The notes of an MEI <layer>."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from melodia.errors import MelodiaError
from melodia.formats.notation.mei.staves import Staff, Staves
from melodia.formats.notation.written import LETTERS, Bar, Figure, Lyric, Note, Ornament
from melodia.formats.notation.xml_file import number
from melodia.notes import Mark

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
ALTERS = {"s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "n": 0, "ns": 1, "nf": -1, "xs": 3, "ts": 3, "tf": -3}

_WHOLES = {"long": 4.0, "breve": 2.0} | {str(2**power): 0.5**power for power in range(12)}
_MARKS = {
    **dict.fromkeys(("stacc", "stacciss", "spicc", "dot", "stroke"), Mark.STACCATO),
    **dict.fromkeys(("acc", "marc"), Mark.ACCENT),
    "ten": Mark.TENUTO,
}
_PREFERRED_READINGS = ("lem", "corr", "reg", "expan", "add")


@dataclass(eq=False)
class Head:
    """A note whose pitch waits for the accidentals before it, and whose signs may stand anywhere."""

    note: Note
    bar: int
    staff: Staff  # as it stood then
    octave: int
    alter: int | None  # None leaves it to the key and the bar

    octave_shift: int | None  # None until the file or an 8va line gives it


@dataclass(eq=False)
class Anchor:
    """A note, chord or rest that signs can point to."""

    bar: int
    offset_quarters: float
    duration_quarters: float
    heads: list[Head]


def children(element: Element) -> Iterator[Element]:
    """An element's children, with one reading of an editorial choice and nothing that is struck out."""
    options = list(element)
    if element.tag in ("app", "choice", "subst", "ossia"):
        options = [option for option in options if option.tag in _PREFERRED_READINGS][:1] or options[:1]
    return (option for option in options if option.tag != "del")


class LayerReader:
    """Reads one layer of one bar."""

    def __init__(
        self, staves: Staves, label: str, voice: int, bar: Bar, bar_index: int, spans: list[Element]
    ) -> None:
        self.at = 0.0
        self.heads: list[Head] = []
        self.anchors: dict[str, Anchor] = {}
        self.bars_of_rest = 0
        self.repeats_bar = False
        self._staves, self._label, self._voice, self._bar, self._bar_index = (
            staves,
            label,
            voice,
            bar,
            bar_index,
        )
        self._spans = {span.get("startid", "").lstrip("#"): span for span in spans}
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
        names = [name for each in (element, *notes) if (name := each.get(XML_ID))]
        self._open_span = next((self._spans[name] for name in names if name in self._spans), self._open_span)
        if self._open_span is not None:
            scale *= _ratio(self._open_span) if scale == 1 else 1  # some files write a tuplet both ways
            self._open_span = (
                None if self._open_span.get("endid", "").lstrip("#") in names else self._open_span
            )
        if any(each.get("grace") for each in (element, *notes)):
            scale = 0
        self._value = next(filter(None, map(_value, (element, *notes))), self._value)
        self._grace_rank = 0 if scale else self._grace_rank + 1
        anchor = Anchor(self._bar_index, self.at, self._value * scale * _ratio(element), [])
        for note in notes:
            if head := self._head(
                note, element, (_value(note) or self._value) * scale * _ratio(element), ornament
            ):
                anchor.heads.append(head)
                self.anchors[note.get(XML_ID, "")] = replace(anchor, heads=[head])
        self.anchors[element.get(XML_ID, "")] = anchor
        self.heads += anchor.heads
        for verse, syllable in enumerate(element.iter("syl"), 1):
            gap = "" if syllable.get("wordpos") in ("i", "m") else " "
            part = self._staves[self._label].part
            self._bar.lyrics.append(Lyric(self.at, "".join(syllable.itertext()).strip() + gap, part, verse))
        self.at += anchor.duration_quarters

    def _head(
        self, element: Element, chord: Element, quarters: float, ornament: Ornament | None
    ) -> Head | None:
        staff = self._staves[self._label]
        name = element.get("pname") or element.get("pname.ges") or ("c" if staff.is_drums else "")
        if not name and (element.get("sameas") or element.get("loc")):
            return None  # drawn twice and played once, or without a pitch
        if name.upper() not in tuple(LETTERS):
            raise MelodiaError(f"a note's pname must be a letter from a to g, not {name[:12]!r}")
        holders = [
            element,
            *element.findall(".//accid"),
            chord,
            *chord.findall("artic"),
            *element.findall("artic"),
        ]

        def values(attribute: str) -> list[str]:
            return [value for holder in holders for value in holder.get(attribute, "").split()]

        marks = int(Mark.FERMATA) if values("fermata") else 0
        for articulation in values("artic"):
            for sign in articulation.split("-"):
                marks |= int(_MARKS.get(sign, 0))
        ties, slurs = set(values("tie")), values("slur")
        note = Note(
            *(
                self.at,
                quarters,
                0,
                LETTERS.index(name.upper()),
                staff.part,
                staff.number,
                self._voice,
                marks,
            ),
            starts_tie=bool(ties & {"i", "m"}),
            ends_tie=bool(ties & {"t", "m"}),
            starts_slurs=tuple(
                -ord(slur[-1]) for slur in slurs if slur[0] == "i"
            ),  # negative: apart from <slur>s
            ends_slurs=tuple(-ord(slur[-1]) for slur in slurs if slur[0] == "t"),
            grace_rank=self._grace_rank,
            ornament=ornament,
            is_drum=staff.is_drums,
            is_hidden=element.get("visible") == "false",
        )
        octave = int(number(element.get("oct") or element.get("oct.ges"), "an octave", 4))
        shift = int(number(element.get("oct.ges"), "an octave")) - octave if element.get("oct.ges") else None
        alter = next((ALTERS[sign] for sign in values("accid.ges") + values("accid") if sign in ALTERS), None)
        return Head(note, self._bar_index, replace(staff), octave, alter, shift)


def _value(element: Element) -> float:
    """The written value in quarters, or 0."""
    dots = min(max(number(element.get("dots"), "dots", len(element.findall("dot"))), 0), 8)
    return float(4 * _WHOLES.get(element.get("dur", ""), 0) * (2 - 0.5**dots))


def _ratio(tuplet: Element) -> float:
    count = number(tuplet.get("num"), "a tuplet")
    if count < 1:
        return 1.0
    usual = 3 if count in (2, 4) else 2 ** (int(count).bit_length() - 1)
    return max(number(tuplet.get("numbase"), "a tuplet", usual), 1) / count
