"""An orchestra's text as steps that can be followed. Lines that are not understood are passed over."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from melodia.formats.csound.arithmetic import NUMBER

# A number, a variable's name, or an operator or opcode followed by its arguments.
Expression: TypeAlias = float | str | tuple[str, list["Expression"]]

MAX_LINE_CHARACTERS = 5_000
ELEMENT = "_element"  # stands for an array's element, given the index and the array
_TOKEN = re.compile(rf'0dbfs|{NUMBER}|"(?:[^"\\]|\\.)*+"|\$?\w++(?:(?<=\$)\.)?|[-+*/<>=!]=|&&|\|\||[^\s.]')
_LABEL = re.compile(r"\s*+(\w++):(?!\w\()")
_READ_ELEMENT = re.compile(r"(?<=[^\w])(g?[ik]\w*+)\[([^\[\]]++)\]")
_DECORATION = re.compile(r"\[[^\[\]]*+\]|(?<=\w):[aikS](?=\()")  # array indices and rates
_VARIABLE = re.compile(r"g?[aikSfw]\w*|p[0-9]+")
_BINDING = {"||": 1, "&&": 1, "+": 3, "-": 3, "*": 4, "/": 4, "%": 4, "^": 5}
_BINDING |= dict.fromkeys(("<", ">", "<=", ">=", "==", "!=", "="), 2)
_JUMPS = ("goto", "igoto", "kgoto")
_OPENERS = ("then", "ithen", "kthen", *_JUMPS)


class Step(NamedTuple):
    """An opcode with its results and arguments. Assignments are `=`; jumps and labels name their label."""

    opcode: str
    results: tuple[str, ...]
    arguments: list[Expression]


class Orchestra(NamedTuple):
    """The lines of the header, of each instrument by number or name, and of each user-defined opcode."""

    header: list[str]
    instruments: dict[str, list[str]]
    opcodes: dict[str, list[str]]


def split_orchestra(lines: list[str]) -> Orchestra:
    """Sort preprocessed lines by where they belong."""
    orchestra = Orchestra([], {}, {})
    body = orchestra.header
    for line in filter(None, lines):
        if body and body[-1].endswith((",", "(")) and len(body[-1]) < MAX_LINE_CHARACTERS:
            body[-1] += line
            continue
        word, *names = re.findall(r"\w+", line[:200]) or [""]
        if word == "instr":
            body = []
            orchestra.instruments.update(dict.fromkeys((name.lstrip("0") for name in names), body))
        elif word == "opcode" and names:
            body = orchestra.opcodes[names[0]] = []
        elif word in ("endin", "endop"):
            body = orchestra.header
        else:
            body.append(line)
    return orchestra


def may_read(lines: list[str], fields: range) -> bool:
    """Whether an instrument names one of the fields, or reads fields by number."""
    text = "\n".join(lines)
    named = map(int, re.findall(r"\bp([0-9]{1,4})\b", text))
    return any(n in fields for n in named) or bool(re.search(r"\b(?:p\s*\(|pindex|passign|pcount)", text))


@lru_cache(maxsize=8192)
def parse_line(line: str) -> tuple[Step, ...]:
    """A line's label, if it has one, and its statement."""
    steps = []
    if label := _LABEL.match(line):
        steps.append(Step("label", (label[1],), []))
        line = line[label.end() :]
    line = _READ_ELEMENT.sub(rf"{ELEMENT}(\2, \1)", line[:MAX_LINE_CHARACTERS].lstrip())
    tokens = _TOKEN.findall(_DECORATION.sub("", line))
    with suppress(IndexError, RecursionError):
        steps.append(_statement(tokens))
    return tuple(steps)


def _statement(tokens: list[str]) -> Step:
    first = tokens[0]
    if first in ("if", "elseif"):
        end = next((at for at, token in enumerate(tokens) if token in _OPENERS), len(tokens))
        condition = _arguments(tokens[1:end])[:1] or [1.0]
        return (
            Step("goto", (tokens[end + 1],), condition)
            if tokens[end] in _JUMPS
            else Step(first, (), condition)
        )
    if first in _JUMPS:
        return Step("goto", (tokens[1],), [1.0])
    at = 0
    if len(tokens) > 1 and (tokens[1][-1] in ",=" or (_VARIABLE.fullmatch(first) and _is_opcode(tokens))):
        at = 1
        while tokens[at] == ",":
            at += 2
    results, opcode, arguments = tuple(tokens[0:at:2]), tokens[at], _arguments(tokens[at + 1 :])
    if opcode in ("+=", "-=", "*=", "/="):
        return Step("=", results, [(opcode[0], [first, arguments[0]])])
    if opcode == "vincr":
        return Step("=", (str(arguments[0]),), [("+", arguments[:2])])
    if opcode == "clear":
        return Step("=", tuple(map(str, arguments)), [0.0])
    return Step(opcode, results, arguments)


def _is_opcode(tokens: list[str]) -> bool:
    """Whether the second word is an opcode, and not the first one's argument as in `fluidNote iengine, 1`."""
    return tokens[1].isidentifier() and tokens[2:3] != [","]


def _arguments(tokens: list[str]) -> list[Expression]:
    arguments = _list([")", *reversed(tokens)])
    only = arguments[0] if len(arguments) == 1 else None
    return only[1] if isinstance(only, tuple) and only[0] == "," else arguments


def _list(stack: list[str]) -> list[Expression]:
    """Expressions up to a closing bracket."""
    items = []
    while stack[-1] != ")":
        items.append(_expression(stack, 0))
        if stack[-1] == ",":
            stack.pop()
    stack.pop()
    return items


def _expression(stack: list[str], weakest: int) -> Expression:
    left = _operand(stack)
    while _BINDING.get(stack[-1], -1) > weakest:
        operator = stack.pop()
        left = (operator, [left, _expression(stack, _BINDING[operator])])
    if stack[-1] == "?" and weakest == 0:
        stack.pop()
        chosen = _expression(stack, 0)
        stack.pop()
        return ("?", [left, chosen, _expression(stack, 0)])
    return left


def _operand(stack: list[str]) -> Expression:
    token = stack.pop()
    if token in ("+", "-", "!"):
        return ("==" if token == "!" else token, [0.0, _operand(stack)])
    if token == "(":
        items = _list(stack)
        return items[0] if len(items) == 1 else (",", items)
    if re.fullmatch(NUMBER, token):
        return float(token)
    if stack[-1] == "(":
        stack.pop()
        return (token, _list(stack))
    return token
