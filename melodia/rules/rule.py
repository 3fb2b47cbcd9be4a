"""What a rule is: a few effects on the written score, each times its amount."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from melodia.deviations import Deviations
from melodia.rules.reading import Effect, Reading

MAX_AMOUNT = 20.0

Effects = dict[str, Effect]


class Parameter(NamedTuple):
    """A number that a preset may set. An amount scales one effect; a setting changes the effects' shape."""

    default: float
    lowest: float
    highest: float
    meaning: str
    is_amount: bool = False


def amount(default: float, meaning: str, *, either_way: bool = False) -> Parameter:
    """The amount of an effect. Only those that make musical sense `either_way` may be negative."""
    return Parameter(default, -MAX_AMOUNT if either_way else 0, MAX_AMOUNT, meaning, is_amount=True)


class Rule(NamedTuple):
    """One habit of performers."""

    summary: str
    parameters: Mapping[str, Parameter]
    play: Callable[..., Effects]  # takes a Reading and the settings; gives an effect for each amount

    def values(self, chosen: Mapping[str, float]) -> dict[str, float]:
        """Every parameter's value: the chosen one, or else its default."""
        return {name: chosen.get(name, parameter.default) for name, parameter in self.parameters.items()}

    def effects(self, reading: Reading, chosen: Mapping[str, float]) -> Effects:
        """Each effect at amount 1, by the name of its amount."""
        if not reading.notes.is_main.any():
            return {}
        values = self.values(chosen)
        return self.play(
            reading, **{name: values[name] for name in values if not self.parameters[name].is_amount}
        )

    def deviations(self, reading: Reading, chosen: Mapping[str, float]) -> Deviations:
        """The rule at weight 1."""
        values, total = self.values(chosen), Deviations.none(reading.score)
        for name, effect in self.effects(reading, chosen).items():
            getattr(total, effect.column)[:] += values[name] * effect.values
            if effect.articulation is not None:
                total.articulation[:] += values[name] * effect.articulation
            if effect.drum_stretch is not None:
                total = replace(total, drum_stretch=total.drum_stretch + values[name] * effect.drum_stretch)
        return replace(total, level_db=total.level_db * reading.level_room)


def rule(summary: str, **parameters: Parameter) -> Callable[[Callable[..., Effects]], Rule]:
    """Decorate the function that gives a rule's effects."""
    return lambda play: Rule(summary, parameters, play)
