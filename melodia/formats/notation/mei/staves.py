"""What MEI's score and staff definitions put in force, and which staves make one instrument."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from melodia.formats.notation.instruments import part_named
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.written import Bar, concert_sharps
from melodia.formats.notation.xml_file import number
from melodia.score import Key, Part

_SYMBOLS = {"common": (4, 4), "cut": (2, 2)}


class Staff(NamedTuple):
    """One staff."""

    part: int
    number: int  # within its part
    sharps: int = 0  # as written
    transposition: int = 0
    letter_shift: int = 0
    is_drums: bool = False


class Staves:
    """All staves by their MEI numbers, and the metre in force."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.metre = 4, 4
        self._staves: dict[str, Staff] = {}
        self._sharps = 0

    def __getitem__(self, label: str) -> Staff:
        """The staff of that number; one that was never defined is a piano's."""
        if label not in self._staves:
            self.parts = self.parts or [Part()]
            self._staves[label] = Staff(0, min(len(self._staves) + 1, 2), self._sharps)
            check_size(parts=len(self._staves))
        return self._staves[label]

    def define(self, definition: Element, bar: Bar) -> None:
        """Take a <scoreDef> or <staffDef> that stands before a bar."""
        for group in [*definition.iter("staffGrp")][::-1]:
            new = [staff for staff in group.findall("staffDef") if staff.get("n", "") not in self._staves]
            if len(new) in (2, 3) and _is_one_instrument(group, new):
                self._add_part(new, [group, *new])
        self.change(definition, bar, None if definition.tag == "scoreDef" else definition.get("n", ""))
        for element in definition.iter("staffDef"):
            label = element.get("n", "")
            if label not in self._staves:
                self._add_part([element], [element])
            staff = self._staves[label]
            self._staves[label] = staff._replace(
                transposition=int(number(element.get("trans.semi"), "a transposition", staff.transposition)),
                letter_shift=int(number(element.get("trans.diat"), "a transposition", staff.letter_shift)),
                is_drums=staff.is_drums or _setting(element, "clef", "shape", "clef") == "perc",
            )
            self.change(element, bar, label)

    def change(self, holder: Element, bar: Bar, label: str | None) -> None:
        """Take the metre and key in an element's attributes or children, for one staff or for all."""
        beats = sum(
            int(number(term, "a metre")) for term in _setting(holder, "meterSig", "count", "meter").split("+")
        )
        unit = int(number(_setting(holder, "meterSig", "unit", "meter"), "a metre"))
        metre = (
            (beats, unit)
            if beats > 0 and unit > 0
            else _SYMBOLS.get(_setting(holder, "meterSig", "sym", "meter"))
        )
        if metre:
            self.metre = bar.metre = metre
        signature = re.fullmatch(
            r"([0-7])([sf]?)", holder.get("keysig") or _setting(holder, "keySig", "sig", "key")
        )
        if signature:
            sharps = int(signature[1]) * (-1 if signature[2] == "f" else 1)
            self._sharps = sharps if label is None else self._sharps
            for each in self._staves if label is None else [label]:
                self._staves[each] = self[each]._replace(sharps=sharps)
            transposition = 0 if label is None else self[label].transposition
            is_minor = _setting(holder, "keySig", "mode", "key") == "minor"
            if not bar.keys or (sharps and not transposition % 12 and sharps != bar.keys[0].sharps):
                bar.keys = [Key(0.0, concert_sharps(sharps, transposition), is_minor)]

    def _add_part(self, staves: list[Element], described: list[Element]) -> None:
        programs = [
            sound.get("midi.instrnum") for element in described for sound in element.findall("instrDef")
        ]
        program = int(number(next(filter(None, programs), None), "a MIDI program")) % 128
        for index, staff in enumerate(staves):
            self._staves[staff.get("n", "")] = Staff(len(self.parts), index + 1, self._sharps)
        name = next(filter(None, map(_label, described)), "")
        self.parts.append(part_named(name, program))
        check_size(parts=len(self._staves))


def _is_one_instrument(group: Element, staves: list[Element]) -> bool:
    is_braced = group.get("symbol") == "brace" or group.find("grpSym[@symbol='brace']") is not None
    names = set(filter(None, map(_label, staves)))
    return len(names) < 2 and (is_braced or not names)


def _label(element: Element) -> str:
    label = element.find("label")
    return element.get("label", "") if label is None else "".join(label.itertext()).strip()


def _setting(holder: Element, child: str, name: str, prefix: str) -> str:
    """A value that is written either as meter.count="3" or as a child <meterSig count="3">."""
    element = holder if holder.tag == child else holder.find(child)
    return holder.get(f"{prefix}.{name}") or ("" if element is None else element.get(name, ""))
