"""The text of a statement as fields, with its [ ] expressions worked out."""

import re

from melodia.formats.csound.arithmetic import Dice, evaluate
from melodia.formats.csound.macros import NAME, Line
from melodia.formats.notelist.text import number_text

FIELD_START = re.compile(r'[-+.0-9^p<>()~!z"\[]|np')
_PLAIN = re.compile(r"[0-9.\- \t]*")
_FIELD = re.compile(r'\s*+(?:([-+.0-9^np<>()~!z][-+.0-9eEnp<>()~z]*+|"(?:[^"\\]|\\.)*+")|(?=\[))')
_MACRO = re.compile(rf"\$({NAME})")


def split_fields(line: Line, text: str, dice: Dice) -> tuple[list[str], str]:
    """The fields that some of a line's text starts with, and the rest, which Csound ignores."""
    if _PLAIN.fullmatch(text):
        return text.split(), ""
    fields, at = [], 0
    while match := _FIELD.match(text, at):
        if match[1]:
            fields.append(match[1])
            at = match.end()
            continue
        try:
            value, at = evaluate(text, match.end(), dice)
        except ValueError as error:
            refuse_macro(line, text[text.find("$", at) :])
            raise line.error(str(error)) from None
        fields.append(number_text(value))
    rest = text[at:].strip()
    if rest[:1] == "," and line.text[0] == "i":
        raise line.error("Csound separates fields with spaces, not commas")
    return fields, rest


def refuse_macro(line: Line, text: str) -> None:
    """Raise if the text starts with a macro: by now every one that is defined has been expanded."""
    if macro := _MACRO.match(text):
        raise line.error(f"the macro ${macro[1]} is not defined")
