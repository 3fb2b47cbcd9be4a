"""The columns of a Humdrum file: how they split and join, and which part and staff each is."""

import re
from copy import copy
from dataclasses import dataclass
from itertools import count, pairwise

from melodia.formats.notation.instruments import part_named
from melodia.score import Part

# Humdrum's instrument codes that are not the start of the instrument's name.
_INSTRUMENTS = {
    "violn": "violin",
    "cbass": "contrabass",
    "flt": "flute",
    "picco": "piccolo",
    "clar": "clarinet",
    "clars": "clarinet",
    "fagot": "bassoon",
    "tromp": "trumpet",
    "tromt": "trombone",
    "timpa": "timpani",
    "cemba": "harpsichord",
    "guitr": "guitar",
    "soprn": "soprano",
    "calto": "alto",
    "barit": "baritone",
    "bass": "bass voice",
    "vox": "voice",
}


@dataclass(eq=False)
class Spine:
    """One column."""

    kind: str  # such as **kern or **dynam
    instrument: str = ""
    name: str = ""
    part_label: str = ""
    staff_label: int = 0
    part: int = 0
    staff: int = 1
    voice: int = 1
    free_at_quarters: float = 0.0  # where its latest note or rest ends in the bar
    grace_rank: int = 0
    open_slurs: int = 0

    def describe(self, token: str) -> None:
        """Take what an interpretation says about who plays."""
        if token.startswith('*I"'):
            self.name = token[3:]
        elif re.fullmatch(r"\*I[a-z_]+", token):
            self.instrument = _INSTRUMENTS.get(token[2:], token[2:])
        elif token.startswith("*part"):
            self.part_label = token
        elif staff := re.match(r"\*staff([0-9]{1,3})", token):
            self.staff_label = int(staff[1])

    def number_slurs(self, opened: int, closed: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The slurs that start and end on the next chord, numbered by how deep they are nested."""
        ends = tuple(max(self.open_slurs - depth, 1) for depth in range(closed))
        outer = max(self.open_slurs - closed, 0)
        self.open_slurs = outer + opened
        return tuple(range(outer + 1, outer + opened + 1)), ends


def assign_parts(spines: list[Spine]) -> list[Part]:
    """Give each spine its part, staff and voice. Columns run from the lowest staff to the highest."""
    groups: dict[object, list[Spine]] = {}
    parts: list[Part] = []
    for spine in reversed([spine for spine in spines if spine.kind == "**kern"]):
        part = part_named(spine.name or spine.instrument, description=spine.instrument)
        is_keyboard = part.is_piano or spine.instrument in ("harpsichord", "organ")
        group = spine.part_label or (part.program if is_keyboard else spine)
        if group not in groups:
            parts.append(part)
        groups.setdefault(group, []).append(spine)
    for index, members in enumerate(groups.values()):
        labels = sorted({spine.staff_label for spine in members})
        for rank, spine in enumerate(members):
            place, places = (
                (labels.index(spine.staff_label), len(labels)) if len(labels) > 1 else (rank, len(members))
            )
            spine.part, spine.voice, spine.staff = index, 4 * rank + 1, 1 + (2 * place >= places)
    for left, spine in pairwise(spines):
        if spine.kind != "**kern":  # dynamics and lyrics belong to the music on their left
            spine.part = left.part
    return parts or [Part()]


def rearranged(spines: list[Spine], tokens: list[str]) -> list[Spine]:
    """The spines after a line that splits, joins, adds, exchanges or ends some."""
    result: list[Spine] = []
    exchanged = []
    for spine, token, before in zip(spines, tokens, ["", *tokens], strict=False):
        if token == "*v" == before and result[-1].kind == spine.kind:
            result[-1].free_at_quarters = max(result[-1].free_at_quarters, spine.free_at_quarters)
        elif token != "*-":
            result.append(spine)
        if token.startswith("**"):
            spine.kind = token.lower()
        elif token == "*x":
            exchanged.append(len(result) - 1)
        elif token in ("*^", "*+"):
            taken = {other.voice for other in (*spines, *result) if other.part == spine.part}
            result.append(copy(spine))
            result[-1].voice = next(voice for voice in count(spine.voice) if voice not in taken)
            result[-1].open_slurs = 0
    for first, second in zip(exchanged[::2], exchanged[1::2], strict=False):
        result[first], result[second] = result[second], result[first]
    return result
