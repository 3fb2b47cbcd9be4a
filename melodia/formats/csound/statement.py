"""One statement of a score."""

from collections.abc import Sequence
from functools import lru_cache

from melodia.formats.csound.arithmetic import number_of


@lru_cache(maxsize=1024)
def _instrument(p1: str) -> int | str:
    return p1 if p1[0] == '"' else int(max(-1e9, min(number_of(p1), 1e9)))


class Statement:
    """A statement with its fields as typed, or a comment alone if it has no letter. Times are in beats."""

    __slots__ = ("comment", "fields", "is_closed", "length", "letter", "spare", "start")

    def __init__(self, letter: str, fields: list[str], comment: str) -> None:
        self.letter = letter
        self.fields = fields
        self.comment = comment
        self.start = self.length = 0.0
        self.is_closed = False  # takes no further fields from the note before
        # Sorted without its orchestra, a score carries fields from any named instrument to any other.
        self.spare: Sequence[str] = ()

    @property
    def instrument(self) -> int | str:
        """The whole instrument number, or the name with its quotes."""
        return _instrument(self.fields[0])

    @property
    def voice(self) -> float | str:
        """The exact p1, which tells held notes apart, without the sign that stops one."""
        first = self.fields[0]
        return first.strip('"-') if first[0] == '"' else abs(number_of(first))

    @property
    def stops_note(self) -> bool:
        """Whether this turns a held note off."""
        return self.letter == "d" or (self.letter == "i" and self.fields[0].startswith(("-", '"-')))

    @property
    def is_timed(self) -> bool:
        """Whether this happens at a time, and so moves with the music."""
        return self.letter not in ("", "t") and len(self.fields) > (self.letter not in "se")
