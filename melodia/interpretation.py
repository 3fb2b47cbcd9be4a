"""An interpretation: a performer, and everything that a user can ask of any performer."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Performer
from melodia.errors import MelodiaError
from melodia.performance import Performance
from melodia.rendering import render
from melodia.score import Score
from melodia.timemap import TimeMap
from melodia.variation import vary

MAX_AMOUNT = 10.0
LEAST_TEMPO_FACTOR, LEAST_TEMPO_QPM, MAX_TEMPO_QPM = 0.05, 10.0, 1000.0
PLAYED_IN_AMOUNT = 0.3  # a file that is already a performance has expression of its own


class Amount(NamedTuple):
    """How much of each dimension of the expression is played: 0 is none, 1 is usual."""

    timing: float = 1.0
    loudness: float = 1.0
    articulation: float = 1.0


@dataclass(frozen=True)
class Interpretation:
    """How to play any score. `melodia.interpret` makes one from the command line's options."""

    performer: Performer
    amount: Amount = field(default_factory=Amount)
    tempo: float | None = None  # the opening tempo in quarters a minute, or below 10 a factor
    seed: int = 0
    variation: float = 0.0
    keep_tempo: bool = False
    pedal: bool = True

    def __post_init__(self) -> None:
        for amount in self.amount:
            _check("amount", amount, -MAX_AMOUNT, MAX_AMOUNT)
        _check("variation", self.variation, 0, MAX_AMOUNT)
        _check("seed", self.seed, 0, 2**63)
        if self.tempo is not None:
            _check("tempo", self.tempo, LEAST_TEMPO_FACTOR, MAX_TEMPO_QPM)

    def analyse(self, score: Score) -> Attributes:
        """The score at the chosen tempo, ready for `deviations`."""
        factor = self.tempo or 1.0
        if factor >= LEAST_TEMPO_QPM:
            factor /= float(score.tempo.tempo_at(score.positions_quarters[0]))
        if factor != 1:
            score = replace(score, tempo=TimeMap(score.tempo.quarters, score.tempo.seconds / factor))
        return Attributes(score)

    def deviations(self, attributes: Attributes) -> Deviations:
        """What is done to the analysed score."""
        if not (attributes.notes.is_main.any() and any(self.amount)):
            return Deviations.none(attributes.score)
        return self.shape(self.performer.deviations(attributes, self.seed), attributes)

    def shape(self, deviations: Deviations, attributes: Attributes) -> Deviations:
        """A performer's deviations with the variation, the amount and the choice of pedal applied."""
        score = attributes.score
        if self.variation:
            deviations = vary(deviations, attributes, self.variation, self.seed)
        if score.is_performance:
            deviations *= PLAYED_IN_AMOUNT
        if not (self.pedal and any(self.amount)) or (score.is_performance and len(score.pedal)):
            deviations = deviations.without_pedal()
        return deviations.scaled(**self.amount._asdict())

    def render(self, attributes: Attributes, deviations: Deviations) -> Performance:
        """The performance of deviations that this interpretation gave."""
        return render(attributes.score, deviations, keep_tempo=self.keep_tempo)

    def perform(self, score: Score) -> Performance:
        """Analyse, decide and render."""
        attributes = self.analyse(score)
        return self.render(attributes, self.deviations(attributes))


def _check(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise MelodiaError(f"{name} must be from {lowest:g} to {highest:g}, not {value:g}")
