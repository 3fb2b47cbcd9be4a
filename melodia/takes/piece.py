"""A score with its aligned takes, and holding some pieces out of training."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from melodia.performance import Performance
from melodia.score import Score
from melodia.takes.alignment import Alignment

_VARIANT_ENDING = re.compile(r"((?<=\d)-no-\d|-(no|with|without|extra)(-first|-second)?)?-(repeats?|trio)$")


class Take(NamedTuple):
    """A recording, aligned to its piece's score."""

    path: Path
    performance: Performance
    alignment: Alignment


@dataclass(frozen=True, eq=False)
class Piece:
    """A score and at least one take of it."""

    name: str
    score_path: Path
    score: Score
    takes: tuple[Take, ...]


def work_name(name: str) -> str:
    """The name that variants of one piece share: `Sonata 3 (no repeat)` gives `sonata-3`."""
    stem = re.sub(r"[\W_]+", "-", name.casefold()).strip("-")
    return _VARIANT_ENDING.sub("", stem)


def held_out_names(names: Sequence[str], share: float = 0.15, seed: int = 0) -> set[str]:
    """About `share` of the names, variants together: at least one work, unless none would be left."""
    works = sorted(
        {work_name(name) for name in names}, key=lambda work: (crc32(f"{seed} {work}".encode()), work)
    )
    held = set(works[: min(max(round(share * len(works)), 1), len(works) - 1)])
    return {name for name in names if work_name(name) in held}


def split_pieces(
    pieces: Sequence[Piece], share: float = 0.15, seed: int = 0
) -> tuple[list[Piece], list[Piece]]:
    """The pieces to train on and those held out, as chosen by `held_out_names`."""
    held = held_out_names([piece.name for piece in pieces], share, seed)
    return [p for p in pieces if p.name not in held], [p for p in pieces if p.name in held]
