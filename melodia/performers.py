"""Performers made of other performers, and any performer's playing taken apart."""

from collections.abc import Iterator
from typing import NamedTuple

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Performer


class Share(NamedTuple):
    """What one rule, or a whole net, adds to a performance. It has no pedal."""

    name: str  # a weighted rule, a heading of a fuzzy rule base, "net", "variation" or "mood"
    deviations: Deviations
    detail: str = ""  # which part of `name` this is: a fuzzy rule's sentence, say


def shares_of(performer: Performer, attributes: Attributes, seed: int = 0) -> Iterator[Share]:
    """Shares that add up to the performer's deviations. One without rules counts as a single share."""
    if hasattr(performer, "shares"):
        yield from performer.shares(attributes, seed)
    else:
        yield Share("net", performer.deviations(attributes, seed).without_pedal())


class Layered(NamedTuple):
    """One performer with another's deviations on top. The first one pedals."""

    base: Performer
    top: Performer

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        """The sum of the two."""
        return self.base.deviations(attributes, seed) + self.top.deviations(attributes, seed).without_pedal()

    def shares(self, attributes: Attributes, seed: int = 0) -> Iterator[Share]:
        """Those of both."""
        for layer in self:
            yield from shares_of(layer, attributes, seed)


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
