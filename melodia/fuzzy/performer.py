"""The fuzzy performer: a rule base applied to a score."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.files import read_text, shipped
from melodia.fuzzy.base import Rule, RuleBase, Shape, Term
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.keeps import KEEPS
from melodia.fuzzy.parsing import Language, parse_rule_base
from melodia.fuzzy.variables import INPUTS, Variables
from melodia.performer_files import RULE_BASE, locate_performer
from melodia.performers import Share
from melodia.rules.pedal import pedalling
from melodia.rules.reading import Column

BEST_BASE, RESTATED_BASE = "tuned", "kth"


class Output(NamedTuple):
    """Where an output variable goes in Deviations."""

    meaning: str
    column: Column
    per_unit: float  # of the variable

    @property
    def is_per_step(self) -> bool:
        """Whether it belongs to a moment of all parts, and not to a note."""
        return self.column == "stretch"


OUTPUTS = {
    "timing": Output("per cent added to the time until the next onset", "stretch", 0.01),
    "onset": Output("ms by which the note is late", "shift_ms", 1),
    "loudness": Output("dB", "level_db", 1),
    "articulation": Output("per cent added to the note's length", "articulation", 0.01),
}


class FuzzyPerformer(NamedTuple):
    """Plays by a rule base. Make one with `load_fuzzy`, or with `FuzzyPerformer(Controller.of(base))`."""

    controller: Controller
    pedal: bool = True  # without it the rules are told that the pedal is up

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        """The sum of the rules, with pedal."""
        played = self._pedal_alone(attributes)
        variables = Variables(attributes, played.pedal, seed)
        for rule in self.controller.base.rules:
            self._add(rule, variables, played)
        return sum((share.deviations for share in self._corrections(played, attributes)), played)

    def shares(self, attributes: Attributes, seed: int = 0) -> Iterator[Share]:
        """What each sentence adds, under the name of its heading, and then each `keep`."""
        played = self._pedal_alone(attributes)
        variables = Variables(attributes, played.pedal, seed)
        for rule in self.controller.base.rules:
            if rule.weight:
                own = Deviations.none(attributes.score)
                self._add(rule, variables, own)
                played += own
                yield Share(rule.group or str(rule), own, str(rule) if rule.group else "")
        yield from self._corrections(played, attributes)

    def _pedal_alone(self, attributes: Attributes) -> Deviations:
        pedal = pedalling(attributes, self.controller.base.pedal * self.pedal)
        return replace(Deviations.none(attributes.score), pedal=pedal)

    def _add(self, rule: Rule, variables: Variables, played: Deviations) -> None:
        for effect in rule.effects if rule.weight else ():
            output = OUTPUTS[effect.term.variable]
            strength = self.controller.strength(
                rule, variables.per_step if output.is_per_step else variables.per_note
            )
            response = self.controller.response(rule, effect, strength)
            getattr(played, output.column)[:] += output.per_unit * response

    def _corrections(self, played: Deviations, attributes: Attributes) -> Iterator[Share]:
        for name, keep in KEEPS.items():
            if name in self.controller.base.keeps:
                correction = keep(played, attributes)
                played += correction
                yield Share(f"keep {name}", correction)


def load_fuzzy(name: str | Path | None = None, *, pedal: bool = True) -> FuzzyPerformer:
    """The performer of a .fuzzy file, of the shipped base of that name, or else of the best shipped one."""
    return FuzzyPerformer(Controller.of(load_rule_base(name)), pedal)


def load_rule_base(name: str | Path | None = None) -> RuleBase:
    """The same as a rule base."""
    path = find_rule_base(name)
    return read_rule_base(read_text(path), str(path))


def find_rule_base(name: str | Path | None = None) -> Path:
    """The same as a file."""
    return _shipped(BEST_BASE) if name is None else locate_performer(name, RULE_BASE)


def read_rule_base(text: str, name: str = "<text>") -> RuleBase:
    """A rule base from its text. Words that it does not define mean what they do in the shipped kth base."""
    return parse_rule_base(text, Language(INPUTS, OUTPUTS, KEEPS, usual_words), name)


@cache
def usual_words() -> Mapping[Term, Shape]:
    """The words of the shipped kth base."""
    path = _shipped(RESTATED_BASE)
    return parse_rule_base(read_text(path), Language(INPUTS, OUTPUTS, KEEPS), str(path)).shapes


def _shipped(name: str) -> Path:
    return shipped(RULE_BASE.folder, RULE_BASE.suffix)[name]
