"""Deviations: how a performance differs from its score. Every performer's output."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Protocol

import numpy as np

from melodia.score import Score
from melodia.table import Floats, Ints

if TYPE_CHECKING:
    from melodia.analysis import Attributes


class Pedalling(IntEnum):
    """What the sustain pedal does from one score position to the next."""

    UP = 0
    HOLD = 1  # down, and still holding what came before
    CHANGE = 2  # lifted as the new notes are struck, then pressed again


@dataclass(frozen=True, eq=False)
class Deviations:
    """All zeros is the score as written. Deviations of one score add, and scale by a number."""

    # One value for each step between neighbours in Score.positions_quarters:
    stretch: Floats  # share of the step's written time that is added: 0.1 is a tenth slower
    pedal: Ints  # Pedalling
    # One value for each row of Score.notes:
    shift_ms: Floats  # moves the onset; negative is early
    level_db: Floats
    articulation: Floats  # share of the sounding length added at the release: -0.5 halves it
    # One value for each step between neighbours in Score.drum_positions_quarters, or 0 for all:
    drum_stretch: Floats | float = 0.0  # added to `stretch`; it shares out a step's time among its drum hits

    @classmethod
    def none(cls, score: Score) -> "Deviations":
        """The score as written."""
        steps, notes = len(score.positions_quarters) - 1, len(score.notes)
        return cls(np.zeros(steps), np.zeros(steps, np.int64), *np.zeros((3, notes)))

    def __add__(self, other: "Deviations") -> "Deviations":
        return Deviations(
            self.stretch + other.stretch,
            np.maximum(self.pedal, other.pedal),
            self.shift_ms + other.shift_ms,
            self.level_db + other.level_db,
            self.articulation + other.articulation,
            self.drum_stretch + other.drum_stretch,
        )

    def __mul__(self, amount: float) -> "Deviations":
        return self.scaled(timing=amount, loudness=amount, articulation=amount)

    __rmul__ = __mul__

    def scaled(self, *, timing: float = 1, loudness: float = 1, articulation: float = 1) -> "Deviations":
        """Each dimension times its own amount. The pedal is down or up, so it does not scale."""
        return replace(
            self,
            stretch=self.stretch * timing,
            shift_ms=self.shift_ms * timing,
            level_db=self.level_db * loudness,
            articulation=self.articulation * articulation,
            drum_stretch=self.drum_stretch * timing,
        )

    def without_pedal(self) -> "Deviations":
        """The same with no pedal added."""
        return replace(self, pedal=np.zeros_like(self.pedal))


class Performer(Protocol):
    """Rules, a net or a fuzzy controller."""

    def deviations(self, attributes: "Attributes", seed: int = 0) -> Deviations:
        """How this performer plays the analysed score, pedal included. The same seed plays it the same."""
