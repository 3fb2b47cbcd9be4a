"""Reading the text of a rule base."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from melodia.errors import MelodiaError, unknown_name
from melodia.fuzzy.base import (
    CONDITION_HEDGES,
    EFFECT_HEDGES,
    MAX_WEIGHT,
    SHAPE_NUMBERS,
    Condition,
    Effect,
    Rule,
    RuleBase,
    Shape,
    Term,
)
from melodia.rules.pedal import MAX_PEDAL

FORMAT_VERSION = 1
MAX_CHARACTERS = 1_000_000
MAX_RULES = 1000
MAX_CLAUSES = 24  # conditions and effects of one rule
MAX_WORDS = 2000
MAX_OUTPUT_WORDS = 100
MAX_NUMBER = 1e6
LEAST_WIDTH = 1e-3

_STATEMENTS = ("if", "variable", "keep", "pedal", "version")
_RESERVED = {"if", "then", "is", "not", "and", "or", "with", "weight", *CONDITION_HEDGES, *EFFECT_HEDGES}
_LIST_MARK = re.compile(r"^([-*•]|(r|rule )?\d+[.):]?)\s+(?=if\s)", re.IGNORECASE)  # "1." before a rule
_TYPOGRAPHY = str.maketrans({"_": "-", "−": "-", "–": "-", "‑": "-", "=": " = ", ":": " = ", '"': " "})


class Language(NamedTuple):
    """What one kind of rule base may speak of."""

    inputs: Collection[str]
    outputs: Collection[str]
    keeps: Collection[str] = ()
    usual_words: Callable[[], Mapping[Term, Shape]] = dict  # asked only for a word that the text lacks


def parse_rule_base(text: str, language: Language, name: str = "<text>") -> RuleBase:
    """A checked rule base. An error gives `name`, the line and the word at fault."""
    if len(text) > MAX_CHARACTERS:
        raise MelodiaError(f"{name}: longer than the limit of {MAX_CHARACTERS:,} characters")
    parser, sentences = _Parser(language), []
    for number, line in enumerate(text.split("\n"), 1):
        line = _LIST_MARK.sub("", line.partition("#")[0].strip(" \t\u00a0;,."))
        if not (words := _words(line)):
            continue
        with _at(name, number):
            if line.startswith("["):
                parser.read_heading(line)
            elif words[0] == "if":
                sentences.append((number, words, parser.group))
                _refuse_over(len(sentences), MAX_RULES, "rules")
            else:
                parser.read_statement(words)
    if not sentences:
        raise MelodiaError(f"{name}: no rules; write a line such as 'if leap is large then timing is slower'")
    rules = []
    for number, words, group in sentences:  # last, so that a word may be defined below its use
        with _at(name, number):
            rules.append(parser.read_rule(words, group))
    return RuleBase(parser.shapes, tuple(rules), tuple(parser.keeps), parser.pedal)


@contextmanager
def _at(name: str, line: int) -> Iterator[None]:
    try:
        yield
    except MelodiaError as error:
        raise MelodiaError(f"{name}:{line}: {error}") from None


def _words(line: str) -> list[str]:
    return re.findall(r"[^\s,;]+(?:(?<=\d),\d[^\s;]*)?", line.lower().translate(_TYPOGRAPHY))


class _Parser:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.shapes: dict[Term, Shape] = {}
        self.variables: list[str] = []  # those whose words are being defined
        self.keeps: dict[str, None] = {}
        self.group, self.pedal, self.output_words = "", 1.0, 0

    def read_heading(self, line: str) -> None:
        if not line.endswith("]"):
            raise MelodiaError("a heading lacks its closing ]")
        self.group = " ".join(line[1:-1].lower().split())

    def read_statement(self, words: list[str]) -> None:
        first, rest = words[0], [word for word in words[1:] if word != "="]
        if first == "version":
            version = _only_number(rest, "version", 1, MAX_NUMBER)
            if version > FORMAT_VERSION:
                raise MelodiaError(f"written for a newer melodia (version {version:g}); upgrade to open it")
        elif first == "pedal":
            self.pedal = _only_number(rest, "pedal", 0, MAX_PEDAL)
        elif first == "keep":
            kept = [word for word in rest if word != "and"] or [""]
            self.keeps |= dict.fromkeys(_known("thing to keep", word, self.language.keeps) for word in kept)
        elif first == "variable":
            known = [*self.language.inputs, *self.language.outputs]
            self.variables = [_known("variable", word, known) for word in dict.fromkeys(rest or [""])]
        elif words[1:2] == ["="] or (rest and rest[0] in SHAPE_NUMBERS):
            self._define(first, rest)
        elif first in ("and", "or", "then", "with"):
            raise MelodiaError(f"{first!r} cannot start a line; write the whole rule on one line")
        else:
            raise MelodiaError(
                f"{unknown_name('word', first[:40], _STATEMENTS)} (a title or remark needs a #)"
            )

    def _define(self, word: str, rest: list[str]) -> None:
        if not self.variables:
            raise MelodiaError(f"{word!r:.40} belongs to no variable; put 'variable NAME' above it")
        if word in _RESERVED or len(word) > 40:
            raise MelodiaError(f"{word!r:.40} cannot be the name of a word; choose another")
        shape = _shape(rest)
        for variable in self.variables:
            if Term(variable, word) in self.shapes:
                raise MelodiaError(f"{word!r} is defined twice for {variable}")
            if variable in self.language.outputs:
                if shape.kind in ("rising", "falling"):
                    raise MelodiaError(
                        f"{variable} is an output, so {word!r} cannot be {shape.kind} for ever"
                    )
                self.output_words += 1
            self.shapes[Term(variable, word)] = shape
        _refuse_over(len(self.shapes), MAX_WORDS, "words")
        _refuse_over(self.output_words, MAX_OUTPUT_WORDS, "words for outputs")

    def read_rule(self, words: list[str], group: str) -> Rule:
        _refuse_over(words.count("is"), MAX_CLAUSES, "conditions and effects in one rule")
        if any(mark in word for word in words for mark in "()"):
            raise MelodiaError("a rule takes no brackets: 'and' binds tighter than 'or'; or write two rules")
        weight = 1.0
        if "weight" in words:
            place = words.index("weight")
            numbers = [word for word in words[place + 1 :] if word != "="]
            weight = _only_number(numbers, "weight", -MAX_WEIGHT, MAX_WEIGHT)
            words = words[: place - (words[place - 1] == "with")]
        sides = _split(words[1:], "then")
        cases = tuple(
            tuple(self._condition(clause) for clause in _split(case, "and"))
            for case in _split(sides[0], "or")
        )
        if len(sides) != 2:
            raise MelodiaError("a rule needs one 'then', as in 'if leap is large then timing is slower'")
        return Rule(cases, tuple(self._effect(clause) for clause in _split(sides[1], "and")), weight, group)

    def _condition(self, clause: list[str]) -> Condition:
        if clause and clause[0] in self.language.outputs:
            raise MelodiaError(f"{clause[0]!r} is an output, and belongs after 'then'")
        if clause[:1] == ["not"]:
            raise MelodiaError("'not' belongs after 'is', as in 'leap is not large'")
        is_negated = clause[2:3] == ["not"]
        clause = clause[:2] + clause[2 + is_negated :]
        return Condition(*self._term(clause, "variable", self.language.inputs, CONDITION_HEDGES), is_negated)

    def _effect(self, clause: list[str]) -> Effect:
        return Effect(*self._term(clause, "output", self.language.outputs, EFFECT_HEDGES))

    def _term(
        self, clause: list[str], kind: str, variables: Collection[str], hedges: Collection[str]
    ) -> tuple[Term, str]:
        """From `VARIABLE is [HEDGE] WORD`."""
        if not clause:
            raise MelodiaError(f"the rule breaks off where '{kind.upper()} is WORD' should follow")
        if len(clause) == 1 and clause[0] not in variables:
            raise MelodiaError(f"{clause[0]!r:.40} stands alone; write '{kind.upper()} is WORD' each time")
        variable = _known(kind, clause[0], variables)
        if clause[1:2] != ["is"]:
            raise MelodiaError(f"expected 'is' after {variable!r}" + _instead_of(clause[1:]))
        hedge = clause[2] if len(clause) > 3 and clause[2] in hedges else ""
        word, *extra = clause[2 + bool(hedge) :] or [""]
        term = Term(variable, word)
        if term not in self.shapes:
            shapes = {**self.language.usual_words(), **self.shapes}
            _known(f"word for {variable}", word, [each.word for each in shapes if each.variable == variable])
            self.shapes[term] = shapes[term]
        if extra:
            joints = "'and', 'or' or 'then'" if kind == "variable" else "'and' or 'with weight'"
            raise MelodiaError(f"expected {joints} after {word!r}" + _instead_of(extra))
        return term, hedge


def _shape(words: list[str]) -> Shape:
    kind = _known("shape", words[0] if words else "", SHAPE_NUMBERS)
    listed = [number for word in words[1:] for number in word.split(",") if number]
    typed = listed if len(listed) == SHAPE_NUMBERS[kind] else words[1:]  # or else they are decimal commas
    numbers = tuple(_number(word, "each number", -MAX_NUMBER, MAX_NUMBER) for word in typed)
    if len(numbers) != SHAPE_NUMBERS[kind]:
        raise MelodiaError(f"{kind} takes {SHAPE_NUMBERS[kind]} numbers, not {len(numbers)}")
    if kind == "bell":
        if numbers[1] < LEAST_WIDTH:
            raise MelodiaError(f"the width of a bell must be at least {LEAST_WIDTH:g}")
    elif any(a > b for a, b in pairwise(numbers)) or numbers[-1] - numbers[0] < LEAST_WIDTH:
        raise MelodiaError(f"the numbers after {kind} must go from low to high")
    return Shape(kind, numbers)


def _split(words: list[str], joint: str) -> list[list[str]]:
    edges = [-1, *(place for place, word in enumerate(words) if word == joint), len(words)]
    return [words[before + 1 : after] for before, after in pairwise(edges)]


def _known(kind: str, word: str, known: Collection[str]) -> str:
    if not word:
        raise MelodiaError(f"a {kind} is missing")
    if word not in known:
        raise unknown_name(kind, word[:40], known)
    return word


def _only_number(words: list[str], what: str, lowest: float, highest: float) -> float:
    if len(words) != 1:
        raise MelodiaError(f"{what} takes one number" + _instead_of(words[1:]))
    return _number(words[0], what, lowest, highest)


def _number(word: str, what: str, lowest: float, highest: float) -> float:
    if "," in word:
        raise MelodiaError(
            f"{word!r:.40} is ambiguous: write decimals with a point, and spaces between numbers"
        )
    if not re.fullmatch(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?", word):
        raise MelodiaError(f"{word!r:.40} is not a number")
    if not lowest <= float(word) <= highest:
        raise MelodiaError(f"{what} must be from {lowest:g} to {highest:g}, not {word:.40}")
    return float(word)


def _instead_of(words: list[str]) -> str:
    return f", not {words[0]!r:.40}" if words else ""


def _refuse_over(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise MelodiaError(f"more {what} than the limit of {limit:,}")
