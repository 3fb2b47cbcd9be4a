"""Csound's preprocessor: comments, macros, conditionals and includes, for scores and orchestras."""

import os
import re
from itertools import chain, count, repeat
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.files import MAX_FILE_BYTES
from melodia.formats.notelist.text import plain_lines, read_source

MAX_NESTING = 50
MAX_MACRO_USES = 1_000_000
MAX_INCLUDES = 2_000
MAX_LINES = 2_000_000

NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_COMMON = rf"""(?P<comment>(?:;|//).*)|(?P<block>/\*[\s\S]*?(?:\*/|\Z))|(?P<quote>")|\$(?P<macro>{NAME})\.?
    |\#(?P<directive>[ \t]*+define|includestr|include|undef|ifn?def|else|endif|end|exit)
    |(?P<joint>\\[ \t]*+(?:;.*)?\n)"""
_IN_SCORE = re.compile(rf"""(?=[;/"$\#\\c])(?:{_COMMON}|(?<![A-Za-z])(?P<letter_c>c))""", re.VERBOSE)
_IN_ORCHESTRA = re.compile(rf"{_COMMON}|(?P<long_string>\{{\{{[\s\S]*?(?:\}}\}}|\Z))", re.VERBOSE)
_IN_STRING = re.compile(rf'(?P<quote>"|(?=\n))|\$(?P<macro>{NAME})\.?|\\.')
_DEFINITION = re.compile(
    rf"[ \t]*+({NAME})(?:\(([^)]*+)\))?(?:\s|;.*+|//.*+|/\*[^*]*+\*/)*+#((?:[^#\\]|\\[\s\S])*+)#"
)
_NAMED = re.compile(rf"[ \t]*+({NAME}).*")
_FILE_NAME = re.compile(r"[ \t]*+(\S)(.+?)\1.*")
_CONDITIONAL = re.compile(r"^[ \t]*+#(ifn?def|else|end).*", re.MULTILINE)
_ARGUMENT_MARK = re.compile(r"\\.|[()'#]")
_REST_OF_LINE = re.compile(".*")


class Line(NamedTuple):
    """A line of expanded text, and where it was written."""

    text: str
    comment: str
    path: Path
    number: int

    def error(self, cause: str) -> MelodiaError:
        """An error at this line."""
        return MelodiaError(f"{self.path}:{self.number}: {cause}")


class _Macro(NamedTuple):
    body: str
    parameters: tuple[str, ...] = ()
    scope: "dict[str, _Macro] | None" = None  # for an argument: the arguments around its call


class Preprocessor:
    """Expands one score or orchestra. Unknown macros stay in the text, since loops may define them."""

    def __init__(self, path: Path, macros: dict[str, str], *, is_score: bool, allow_includes: bool) -> None:
        self.included: list[Path] = []
        self._macros = {name: _Macro(body) for name, body in macros.items()}
        self._special = _IN_SCORE if is_score else _IN_ORCHESTRA
        self._folder = None if allow_includes else path.parent.resolve()
        self._root = self._path = path
        self._number = 1
        self._lines: list[Line] = []
        self._text = self._comment = ""
        self._in_string = self._has_exited = False
        self._uses = self._size = 0

    def lines(self, text: str, path: Path, first_line: int) -> list[Line]:
        """The expanded lines of text that starts at `first_line` of a file."""
        self._path, self._number = path, first_line
        self._expand(text + "\n", {}, depth=0, is_file=True)
        self._add("\n", is_file=False)
        return self._lines

    def _error(self, cause: str) -> MelodiaError:
        return Line("", "", self._path, self._number).error(cause)

    def _add(self, text: str, is_file: bool) -> None:
        *whole, rest = text.split("\n", MAX_LINES + 1)
        if len(self._lines) + len(whole) > MAX_LINES:
            raise self._error(f"more lines than the limit of {MAX_LINES:,}")
        if whole:
            whole[0] = self._text + whole[0]
            texts = [*map(str.strip, whole)]
            if "{" in text or "{" in self._text:
                for line in texts:
                    if line[:1] == "{" and " " in line:  # a loop's counter hides a macro of its name
                        self._macros.pop(line.split()[-1], None)
            comments = chain([self._comment], repeat(""))
            self._lines += map(Line, texts, comments, repeat(self._path), count(self._number, int(is_file)))
            self._text = self._comment = ""
            self._number += is_file * len(whole)
        self._text += rest

    def _expand(self, text: str, scope: dict[str, _Macro], depth: int, is_file: bool) -> None:
        self._uses += 1
        self._size += len(text)
        if depth > MAX_NESTING:
            raise self._error(f"macros or includes nest deeper than {MAX_NESTING}; does one use itself?")
        if self._uses > MAX_MACRO_USES or self._size > MAX_FILE_BYTES:
            limits = f"{MAX_MACRO_USES:,} uses or {MAX_FILE_BYTES >> 20} MB"
            raise self._error(f"macros and includes expand past the limit of {limits}")
        at = 0
        while not self._has_exited:
            match = (_IN_STRING if self._in_string else self._special).search(text, at)
            self._add(text[at : match.start() if match else None], is_file)
            if not match:
                return
            at = self._handle(match, scope, depth)
            self._number += is_file and text.count("\n", match.start(), at)

    def _handle(self, match: re.Match[str], scope: dict[str, _Macro], depth: int) -> int:
        """Act on one special piece of text, and return where plain text resumes."""
        text, at = match.string, match.end()
        match match.lastgroup:
            case "macro":
                return self._call(match["macro"], text, at, scope, depth)
            case "directive":
                return self._obey(match["directive"].strip(), text, at, depth)
            case "comment" | "block":
                self._comment += match[0]
            case "letter_c" if not self._text.lstrip().startswith(("{", "r", "m", "n")):
                rest = self._expect(_REST_OF_LINE, text, match.start())
                self._comment += ";" + rest[0]
                return rest.end()
            case "quote":
                self._in_string = not self._in_string
                self._text += match[0]
            case "long_string":
                self._text += '""'
            case "letter_c" | None:
                self._text += match[0]
        return at

    def _expect(self, pattern: re.Pattern[str], text: str, at: int, wanted: str = "") -> re.Match[str]:
        if match := pattern.match(text, at):
            return match
        raise self._error(f"expected {wanted}")

    def _call(self, name: str, text: str, at: int, scope: dict[str, _Macro], depth: int) -> int:
        macro = scope.get(name) or self._macros.get(name)
        if macro is None:
            self._text += f"${name}."
            return at
        inner = macro.scope or {}
        if macro.parameters:
            arguments, at = _arguments(text, at)
            if len(arguments) != len(macro.parameters):
                wanted = "'".join(macro.parameters)
                raise self._error(f"${name} needs its arguments: ${name}({wanted})")
            inner = {p: _Macro(a, scope=scope) for p, a in zip(macro.parameters, arguments, strict=True)}
        self._expand(macro.body, inner, depth + 1, is_file=False)
        return at

    def _obey(self, directive: str, text: str, at: int, depth: int) -> int:
        if directive == "define":
            match = self._expect(_DEFINITION, text, at, "#define NAME #text#")
            parameters = tuple(re.findall(NAME, match[2] or ""))
            self._macros[match[1]] = _Macro(match[3].replace("\\#", "#"), parameters)
        elif directive.startswith("include"):
            match = self._expect(_FILE_NAME, text, at, '#include "file"')
            self._include(match[2], depth)
        elif directive == "undef":
            match = self._expect(_NAMED, text, at, "#undef NAME")
            self._macros.pop(match[1], None)
        elif directive.startswith("if"):
            match = self._expect(_NAMED, text, at, f"#{directive} NAME")
            if (match[1] in self._macros) != (directive == "ifdef"):
                return self._skip_branch(text, at)
        elif directive == "else":
            return self._skip_branch(text, at)
        else:
            self._has_exited = directive == "exit"
            return at
        return match.end()

    def _skip_branch(self, text: str, at: int) -> int:
        nesting = 0
        for match in _CONDITIONAL.finditer(text, at):
            if nesting == 0 and match[1] in ("else", "end"):
                return match.end()
            nesting += match[1].startswith("if") - (match[1] == "end")
        raise self._error("#ifdef has no #end")

    def _include(self, name: str, depth: int) -> None:
        name = re.sub(rf"\$({NAME})\.?", lambda use: self._macros.get(use[1], _Macro(use[0])).body, name)
        places = [folder / name for folder in (self._path.parent, self._root.parent)]
        path = next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113 - never raises
        if path is None:
            raise self._error(f"cannot find the included file {name!r}")
        if self._folder and not path.resolve().is_relative_to(self._folder):
            raise self._error(f"{name!r} is outside the score's folder; use --allow-includes to read it")
        if len(self.included) == MAX_INCLUDES:
            raise self._error(f"more includes than the limit of {MAX_INCLUDES:,}")
        self.included.append(path)
        outer = self._path, self._number
        self._path, self._number = path, 1
        self._expand(plain_lines(read_source(path)) + "\n", {}, depth + 1, is_file=True)
        self._path, self._number = outer


def _arguments(text: str, at: int) -> tuple[list[str], int]:
    """The arguments of a call whose bracket is at `at`, and where the call ends. None without brackets."""
    arguments, start, nesting = [], at + 1, 0
    for mark in _ARGUMENT_MARK.finditer(text, at) if text.startswith("(", at) else ():
        nesting += (mark[0] == "(") - (mark[0] == ")")
        if nesting == 0 or (nesting == 1 and mark[0] in "'#"):
            arguments.append(text[start : mark.start()].replace("\\)", ")"))
            start = mark.end()
        if nesting == 0:
            return arguments, start
    return [], at
