"""A preset: weights and parameters for the rules. It is the performer y = Σ k·f(x)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.errors import MelodiaError, unknown_name
from melodia.performer_files import refuse_performer
from melodia.performers import Share
from melodia.rules.catalogue import RULES
from melodia.rules.pedal import MAX_PEDAL, pedalling
from melodia.rules.reading import Reading

MAX_WEIGHT = 20.0


@dataclass(frozen=True)
class Preset:
    """A rule without a weight is off, and a parameter without a value has its default."""

    weights: Mapping[str, float] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    pedal: float = 1.0  # 0 adds none, 1 is usual, 2 is lavish
    description: str = ""

    def __post_init__(self) -> None:
        weights = {
            rule_name(name): _checked(f"the weight of {rule_name(name)}", weight, -MAX_WEIGHT, MAX_WEIGHT)
            for name, weight in self.weights.items()
        }
        parameters = {
            rule_name(name): _checked_parameters(rule_name(name), chosen)
            for name, chosen in self.parameters.items()
            if chosen
        }
        # Catalogue order, so that the order in which rules were named cannot change the sum's rounding.
        object.__setattr__(self, "weights", {name: weights[name] for name in RULES if name in weights})
        object.__setattr__(self, "parameters", parameters)
        object.__setattr__(self, "pedal", _checked("pedal", self.pedal, 0, MAX_PEDAL))

    def with_weights(self, weights: Mapping[str, float]) -> "Preset":
        """This preset with some weights changed."""
        return replace(self, weights={**self.weights, **weights})

    def unit_deviations(self, attributes: Attributes, seed: int = 0) -> dict[str, Deviations]:
        """All 19 rules at weight 1, with this preset's parameters: keep them to try many weights quickly."""
        reading = Reading(attributes, seed)
        return {name: self._unit(name, reading) for name in RULES}

    def shares(self, attributes: Attributes, seed: int = 0) -> Iterator[Share]:
        """What each rule that is on contributes. They add up to `deviations`, less the pedal."""
        reading = Reading(attributes, seed)
        for name, weight in self.weights.items():
            if weight:
                yield Share(name, weight * self._unit(name, reading))

    def pedal_deviations(self, attributes: Attributes) -> Deviations:
        """The pedal alone."""
        return replace(Deviations.none(attributes.score), pedal=pedalling(attributes, self.pedal))

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        """The weighted sum of the rules, with pedal."""
        shares = (share.deviations for share in self.shares(attributes, seed))
        return sum(shares, self.pedal_deviations(attributes))

    def _unit(self, name: str, reading: Reading) -> Deviations:
        return RULES[name].deviations(reading, self.parameters.get(name, {}))


def plain_name(typed: str) -> str:
    """A name may be typed in any letter case, and with hyphens, underscores or spaces."""
    return "-".join(typed.lower().replace("_", " ").split())


def rule_name(typed: str) -> str:
    """The rule that a typed name means."""
    name = plain_name(typed)
    if name not in RULES:
        refuse_performer(typed, "a rule")
        raise unknown_name("rule", typed, RULES)
    return name


def _checked_parameters(rule: str, chosen: Mapping[str, float]) -> dict[str, float]:
    known, checked = RULES[rule].parameters, {}
    for typed, value in chosen.items():
        name = plain_name(typed).replace("-", "_")
        if name not in known:
            raise unknown_name(f"{rule} parameter", typed, [*known, "weight"])
        checked[name] = _checked(f"{rule}.{name}", value, known[name].lowest, known[name].highest)
    return checked


def _checked(what: str, value: object, lowest: float, highest: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not lowest <= value <= highest:
        raise MelodiaError(f"{what} must be a number from {lowest:g} to {highest:g}, not {value!r:.40}")
    return float(value)
