"""Numbers in a score: literals, [ ] expressions and Csound's random generator."""

import math
import operator
import re
from collections.abc import Callable

ENDLESS = 800_000_000_000.0  # what Csound reads `z` as
NUMBER = r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"

_OPERAND = re.compile(
    rf"\s*+(?:(?P<number>[-+]?{NUMBER})|(?P<power>@@?[0-9]{{1,12}})|(?P<sign>[-+]?[(\[])|~)"
)
_OPERATOR = re.compile(r"\s*+([-+*/%^&|#)\]])")
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": lambda a, b: math.fmod(a, b) if b else 0.0,
    "^": math.pow,
    "&": lambda a, b: float(round(a) & round(b)),
    "|": lambda a, b: float(round(a) | round(b)),
    "#": lambda a, b: float(round(a) ^ round(b)),
}
# Csound works out at most one waiting operator when the next arrives, so [1-2*3+4] is 1-(2*3+4).
# Users have heard their pieces that way, so ordinary precedence would be wrong.
_SETTLES = {
    **dict.fromkeys("+-", "+-*/%^&|#"),
    **dict.fromkeys("*/%", "*/%"),
    **dict.fromkeys("&|#", "&|#"),
    "^": "",
}


class Dice:
    """The Lehmer generator behind `~`, which gives the same numbers in every run of Csound."""

    def __init__(self) -> None:
        self.state = 15937

    def throw(self) -> float:
        """The next number from 0 to 1."""
        self.state = self.state * 742938285 % (2**31 - 1)
        return (self.state - 1) / (2**31 - 3)


def number_of(field: str) -> float:
    """A field's value as Csound reads it: 0 if it is no number."""
    try:
        return float(field)
    except ValueError:
        return ENDLESS if field.endswith("z") else 0.0


def evaluate(text: str, at: int, dice: Dice) -> tuple[float, int]:
    """The value of the expression whose `[` is at `at`, and where it ends. Raises ValueError if bad."""
    values: list[float] = []
    waiting: list[str] = []
    try:
        while operand := _OPERAND.match(text, at):
            at = operand.end()
            if operand["sign"]:
                waiting.append(operand["sign"])
                continue
            values.append(_operand_value(operand, dice))
            while (mark := _OPERATOR.match(text, at)) and mark[1] in ")]":
                at = mark.end()
                while waiting[-1] in _OPERATIONS:
                    _settle(values, waiting)
                values[-1] *= -1 if waiting.pop().startswith("-") else 1
                if not waiting:
                    math.floor(values[0])  # raises unless it is finite
                    return values[0], at
            if not mark:
                break
            if waiting[-1] in _SETTLES[mark[1]]:
                _settle(values, waiting)
            waiting.append(mark[1])
            at = mark.end()
    except (ArithmeticError, ValueError):
        raise ValueError("an expression in [ ] has no finite value") from None
    raise ValueError(f"cannot read the expression in [ ] at {text[at : at + 20] or 'the line end'!r}")


def _operand_value(operand: re.Match[str], dice: Dice) -> float:
    if operand["number"]:
        return float(operand["number"])
    if operand["power"]:
        guard = operand["power"].count("@") - 1
        return float(2 ** min(max(int(operand["power"].lstrip("@")) - guard, 0).bit_length(), 26) + guard)
    return dice.throw()


def _settle(values: list[float], waiting: list[str]) -> None:
    right = values.pop()
    values[-1] = _OPERATIONS[waiting.pop()](values[-1], right)
