"""Performers made of other performers."""

from typing import NamedTuple

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Performer


class Layered(NamedTuple):
    """One performer with another's deviations on top. The first one pedals."""

    base: Performer
    top: Performer

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        """The sum of the two."""
        return self.base.deviations(attributes, seed) + self.top.deviations(attributes, seed).without_pedal()


class Divided(NamedTuple):
    """One performer for timing, one for loudness, and one for articulation and pedal."""

    timing: Performer
    loudness: Performer
    articulation: Performer

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        """Each dimension from its own performer."""
        played = {id(each): each.deviations(attributes, seed) for each in {id(p): p for p in self}.values()}
        time, level, touch = (played[id(each)] for each in self)
        return Deviations(time.stretch, touch.pedal, time.shift_ms, level.level_db, touch.articulation)
