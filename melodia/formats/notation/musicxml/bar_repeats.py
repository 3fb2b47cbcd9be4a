"""The sign % for a repeated bar, under which some programs export only a rest."""

from xml.etree.ElementTree import Element

from melodia.formats.notation.limits import MOST_STAVES
from melodia.formats.notation.written import Note
from melodia.formats.notation.xml_file import number

_EVERY_STAFF = 0


class BarRepeats:
    """The signs in force in one part, and its bars so far."""

    def __init__(self) -> None:
        self._bars_back: dict[int, int] = {}  # by staff
        self._earlier: list[list[Note]] = []

    def read_styles(self, attributes: Element) -> None:
        """Start and stop repeating."""
        for style in attributes.iterfind("measure-style[measure-repeat]"):
            staff, sign = int(number(style.get("number"), "a staff")), style.findall("measure-repeat")[0]
            staff = min(max(staff, _EVERY_STAFF), MOST_STAVES)
            if sign.get("type") == "start":
                self._bars_back[staff] = int(number(sign.text, "a bar repeat's length", 1))
            elif staff == _EVERY_STAFF:
                self._bars_back.clear()
            else:
                self._bars_back.pop(staff, None)

    def filling(self, written: list[Note]) -> list[Note]:
        """The notes that the next bar repeats, on the staves where it has none."""
        added: list[Note] = []
        for staff, back in self._bars_back.items():
            if 0 < back <= len(self._earlier) and not _on_staff(written + added, staff):
                added += _on_staff(self._earlier[-back], staff)
        self._earlier.append(written + added)
        return added


def _on_staff(notes: list[Note], staff: int) -> list[Note]:
    return [note for note in notes if staff in (note.staff, _EVERY_STAFF)]
