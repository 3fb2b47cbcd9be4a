"""A rule base: words for stretches of each variable, and rules made of those words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

SHAPE_NUMBERS = {"rising": 2, "falling": 2, "triangle": 3, "trapezoid": 4, "bell": 2}
CONDITION_HEDGES = {"very": 2.0, "somewhat": 0.5}  # powers of the membership
EFFECT_HEDGES = {"slightly": 0.5, "somewhat": 0.5, "much": 2.0, "very": 2.0}  # factors of the weight
MAX_WEIGHT = 20.0


class Shape(NamedTuple):
    """A membership function. A bell has a centre and a standard deviation, and the others have corners."""

    kind: str
    numbers: tuple[float, ...]

    @property
    def span(self) -> tuple[float, float]:
        """The range outside which the membership no longer changes."""
        if self.kind == "bell":
            centre, width = self.numbers
            return centre - 5 * width, centre + 5 * width
        return self.numbers[0], self.numbers[-1]


class Term(NamedTuple):
    """One word of one variable, such as a short duration."""

    variable: str
    word: str


class Condition(NamedTuple):
    """`duration is not very short`."""

    term: Term
    hedge: str = ""
    is_negated: bool = False

    def __str__(self) -> str:
        return _phrase(self.term, "not" * self.is_negated, self.hedge)


class Effect(NamedTuple):
    """`timing is slightly slower`."""

    term: Term
    hedge: str = ""

    def __str__(self) -> str:
        return _phrase(self.term, self.hedge)


class Rule(NamedTuple):
    """One sentence. It holds as far as all the conditions of any one of its cases hold."""

    cases: tuple[tuple[Condition, ...], ...]
    effects: tuple[Effect, ...]
    weight: float = 1.0
    group: str = ""  # the heading that it stands under

    def __str__(self) -> str:
        cases = " or ".join(" and ".join(map(str, case)) for case in self.cases)
        weight = "" if self.weight == 1 else f" with weight {self.weight:g}"
        return f"if {cases} then {' and '.join(map(str, self.effects))}{weight}"

    @property
    def conditions(self) -> Iterator[Condition]:
        """The conditions of all cases."""
        return (condition for case in self.cases for condition in case)

    def weight_of(self, effect: Effect) -> float:
        """What multiplies one of the rule's effects."""
        return self.weight * EFFECT_HEDGES.get(effect.hedge, 1)


class RuleBase(NamedTuple):
    """What a .fuzzy file holds."""

    shapes: Mapping[Term, Shape]
    rules: tuple[Rule, ...]
    keeps: tuple[str, ...] = ()  # what is put right after the rules have played
    pedal: float = 1.0  # as in a preset

    @property
    def input_terms(self) -> list[Term]:
        """The terms that the conditions use, each once."""
        return list(dict.fromkeys(each.term for rule in self.rules for each in rule.conditions))

    @property
    def output_terms(self) -> list[Term]:
        """The terms that the effects use, each once."""
        return list(dict.fromkeys(each.term for rule in self.rules for each in rule.effects))


def _phrase(term: Term, *modifiers: str) -> str:
    return " ".join(filter(None, (term.variable, "is", *modifiers, term.word)))
