"""MusicXML's pedal marks, whose "stop" does not say which pedal it lifts."""

from xml.etree.ElementTree import Element

from melodia.formats.notation.written import Sign

MOST_OPEN_LINES = 16  # as many as MusicXML numbers

_PRESSES = {**dict.fromkeys(("start", "change", "resume"), Sign.PEDAL_DOWN), "sostenuto": Sign.SOSTENUTO_DOWN}


class PedalLines:
    """The pedals that are down in one part."""

    def __init__(self) -> None:
        self._down: list[tuple[str, int, Sign]] = []  # number, staff and press, the latest first

    def sign_of(self, pedal: Element, staff: int) -> Sign | None:
        """What a <pedal> does. A stop ends the latest line of its number, first on its own staff."""
        kind, number = pedal.get("type", ""), pedal.get("number", "1")
        if kind in _PRESSES:
            line = number, staff, _PRESSES[kind]
            others = [other for other in self._down if (other[0], other[2]) != (number, line[2])]
            self._down = [line, *others][:MOST_OPEN_LINES]
            return _PRESSES[kind]
        if kind != "stop":
            return None
        ended = min(self._down, key=lambda line: (line[0] != number, line[1] != staff), default=None)
        if ended:
            self._down.remove(ended)
        return Sign.SOSTENUTO_UP if ended and ended[2] is Sign.SOSTENUTO_DOWN else Sign.PEDAL_UP
