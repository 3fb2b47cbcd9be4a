"""An interpretation: a performer, and everything that a user can ask of any performer."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Performer
from melodia.errors import MelodiaError
from melodia.keeping import restored_contrast_db
from melodia.notes import Mark
from melodia.performance import Performance
from melodia.performers import Share, shares_of
from melodia.rendering import render
from melodia.score import Score
from melodia.timemap import TimeMap
from melodia.variation import vary

if TYPE_CHECKING:
    from melodia.fuzzy.mood import Manner

MAX_AMOUNT = 10.0
LEAST_TEMPO_FACTOR, LEAST_TEMPO_QPM, MAX_TEMPO_QPM = 0.05, 10.0, 1000.0
PLAYED_IN_AMOUNT = 0.3  # a file that is already a performance has expression of its own
PLAYED_IN_NOTICE = "this is already a performance, so only a little expression is added; --amount 0 adds none"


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
    mood: tuple[float, float] | None = None  # energy and valence, each from -1 to 1

    def __post_init__(self) -> None:
        for amount in self.amount:
            _check("amount", amount, -MAX_AMOUNT, MAX_AMOUNT)
        _check("variation", self.variation, 0, MAX_AMOUNT)
        _check("seed", self.seed, 0, 2**63)
        if self.tempo is not None:
            _check("tempo", self.tempo, LEAST_TEMPO_FACTOR, MAX_TEMPO_QPM)
        for axis, value in zip(("energy", "valence"), self.mood or (), strict=False):
            _check(f"a mood's {axis}", value, -1, 1)

    @cached_property
    def manner(self) -> "Manner | None":
        """What the mood asks for. It leaves the tempo alone where that is to be kept."""
        if self.mood is None or not any(self.mood):
            return None
        from melodia.fuzzy.mood import Mood, manner_of

        manner = manner_of(Mood(*self.mood))
        return manner._replace(tempo_factor=1.0) if self.keep_tempo else manner

    def analyse(self, score: Score) -> Attributes:
        """The score at the chosen tempo, ready for `deviations`."""
        factor = self.tempo or 1.0
        if factor >= LEAST_TEMPO_QPM:
            factor /= _opening_qpm(score)
        if self.manner:
            factor *= self.manner.tempo_factor
        if factor != 1:
            score = replace(score, tempo=TimeMap(score.tempo.quarters, score.tempo.seconds / factor))
        return Attributes(score)

    def deviations(self, attributes: Attributes) -> Deviations:
        """What is done to the analysed score."""
        if not self._is_expressive(attributes):
            return self.shape(Deviations.none(attributes.score), attributes)
        return self.shape(self.performer.deviations(attributes, self.seed), attributes)

    def shape(self, deviations: Deviations, attributes: Attributes) -> Deviations:
        """A performer's deviations with the variation, amount, mood and choice of pedal applied."""
        score = attributes.score
        if not (self.pedal and any(self.amount)) or (score.is_performance and len(score.pedal)):
            deviations = deviations.without_pedal()
        additions = (share.deviations for share in self._additions(deviations, attributes))
        return sum(additions, self.scaled(deviations, score))

    def scaled(self, deviations: Deviations, score: Score) -> Deviations:
        """A performer's deviations, or a share of them, at the chosen amount."""
        share = PLAYED_IN_AMOUNT if score.is_performance else 1
        return deviations.scaled(**{name: share * amount for name, amount in self.amount._asdict().items()})

    def shares(self, attributes: Attributes) -> dict[str, Deviations]:
        """What each rule does, by name. The values add up to `deviations`, less the pedal."""
        named: dict[str, Deviations] = {}
        for name, deviations, _ in self.each_share(attributes):
            named[name] = named[name] + deviations if name in named else deviations
        return named

    def each_share(self, attributes: Attributes) -> Iterator[Share]:
        """The same in full detail, one at a time: each sentence of a fuzzy rule base has its own."""
        played = Deviations.none(attributes.score)
        if self._is_expressive(attributes):
            for share in shares_of(self.performer, attributes, self.seed):
                played += share.deviations
                yield share._replace(deviations=self.scaled(share.deviations, attributes.score))
        yield from self._additions(played, attributes)

    def render(self, attributes: Attributes, deviations: Deviations) -> Performance:
        """The performance of deviations that this interpretation gave."""
        return render(attributes.score, deviations, keep_tempo=self.keep_tempo)

    def perform(self, score: Score) -> Performance:
        """Analyse, decide and render."""
        attributes = self.analyse(replace(score, notices=self.notices(score)))
        return self.render(attributes, self.deviations(attributes))

    def notices(self, score: Score) -> tuple[str, ...]:
        """The remarks on a score that is about to be played."""
        return (
            (*score.notices, PLAYED_IN_NOTICE) if score.is_performance and any(self.amount) else score.notices
        )

    def _is_expressive(self, attributes: Attributes) -> bool:
        return bool(attributes.notes.is_main.any()) and any(self.amount)

    def _additions(self, played: Deviations, attributes: Attributes) -> Iterator[Share]:
        """What is added to a performer's deviations. The last two shares depend on all before them."""
        score = attributes.score
        if not attributes.notes.is_main.any():
            return
        so_far = self.scaled(played, score)
        for share in self._colourings(played, attributes) if any(self.amount) else ():
            scaled = self.scaled(share.deviations, score)
            so_far += scaled
            yield share._replace(deviations=scaled)
        if self.manner:
            touch = self.manner.touch(so_far, attributes)
            so_far += touch
            yield Share("mood", touch, "level and articulation")
        if any(self.amount) and (level_db := restored_contrast_db(so_far.level_db, attributes)).any():
            yield Share("written dynamics", replace(Deviations.none(score), level_db=level_db))

    def _colourings(self, played: Deviations, attributes: Attributes) -> Iterator[Share]:
        """The variation and the mood's rules, before the amount scales them."""
        if self.variation:
            varied = vary(played, attributes, self.variation, self.seed)
            yield Share("variation", (varied + -1 * played).without_pedal())
        if self.manner:
            yield from (Share("mood", each, rule) for rule, each in self.manner.by_rule(attributes).items())


def _opening_qpm(score: Score) -> float:
    """The tempo at the first note that no fermata holds."""
    place, held = score.positions_quarters[0], score.notes.take(score.notes.has(Mark.FERMATA))
    for onset, end in zip(held.onset_quarters, held.end_quarters, strict=True):
        place = max(place, end) if onset <= place else place
    return float(score.tempo.tempo_at(place))


def _check(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise MelodiaError(f"{name} must be from {lowest:g} to {highest:g}, not {value:g}")
