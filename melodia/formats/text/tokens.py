"""Splits a text score into tokens that know their line and column."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.level import DYNAMICS_DB

VERSION = 1
PITCH = r"([a-g])(\#\#?|bb?|n)?(\d)?"

# One character for one, so that columns stay true.
_TYPOGRAPHY = str.maketrans("♯♭♮“”„‘’–—−×", '#bn"""\'\'---*') | dict.fromkeys(
    (0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF), ord(" ")
)
_FLAGS = re.IGNORECASE | re.ASCII | re.VERBOSE
_LINE_START = re.compile(
    r"""\s*(?: (?P<comment>\#)
    | melodia[\s:]*(?P<version>\d[\d.]*)
    | (?P<voice>[rl]h[1-9]?)\s*:
    | (?P<setting>[a-z][a-z0-9]{1,20}\s*:(?!\|)))""",
    _FLAGS,
)
_TOKEN = re.compile(
    rf"""(?=\S)(?: (?P<stroke>(?:{PITCH}|\[[^][|]*\]|r)(?:/\d{{1,3}}\.{{0,3}})?(?![\w\#/.])|_(?![\w/]))
    | (?P<bar>(?::\|[]|]?(?:x\d{{1,4}})?|\|[]|]?):?(?:\d(?:,\d){{0,8}}\.?(?![\d:{{]))?)
    | (?P<mark>['>=^~])
    | (?P<slur>[()])
    | (?P<setting>![a-z]+=[\w\#/.=]+)
    | (?P<word>!(?:[<>!]|[a-z][a-z.-]*))
    | (?P<symbol>"[^"]*")
    | (?P<open>(?:grace\s*|\d\d?(?::\d\d?)?)?\{{)
    | (?P<close>\}})
    | (?P<times>\*\s*\d{{1,7}}(?!\d))
    | (?P<goto>@\d{{1,6}}(?!\d))
    | (?P<comment>//|;[\s;]*(?://|$))
    | (?P<unknown>\S+))""",
    _FLAGS,
)
_ADVICE = {
    r"\[": "close the chord with ] before the bar line, and put its length after it, as in [c e g]/4",
    r'"': 'close the chord symbol with another ", as in "Am7"',
    rf"{PITCH}\d*\.|r\d|{PITCH}\d\d": "a length follows a slash, as in c4/8. or r/2",
    r"\*": "* takes a count of up to seven digits, as in c*4",
    r"[a-z]+\d?:": "a voice or a setting starts a line of its own",
    r"([rl]h\d?|title|key|metre|meter|time|tempo)$": "a voice or a setting takes a colon, as in tempo: 96",
    r";": "a bar line is |, and a comment starts with //",
    r"/": "a length touches its note, as in c4/8",
    r"_": "_ rests until the bar is full and takes no length; a plain rest is r/4",
}


class Token(NamedTuple):
    """A piece of the text. `kind` is the name of the pattern that it matched."""

    kind: str
    text: str
    line: int
    column: int


class MistakeAt(MelodiaError):
    """A mistake in a text score, and the token where it shows."""

    def __init__(self, token: Token, message: object) -> None:
        super().__init__(message)
        self.token = token


@contextmanager
def blaming(token: Token) -> Iterator[None]:
    """Give any error in the block the place of this token."""
    try:
        yield
    except MelodiaError as error:
        raise MistakeAt(token, error) from None


def quoted(text: str) -> str:
    """A user's text as it is safe to show in a one-line message."""
    return repr(text if len(text) <= 24 else text[:21] + "...")


def tokens_in(text: str) -> Iterator[Token]:
    """The tokens in reading order, without comments."""
    for number, typed in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = typed if typed.isascii() else typed.translate(_TYPOGRAPHY)
        at = 0
        if start := _LINE_START.match(line):
            kind = str(start.lastgroup)
            token, at = Token(kind, start[kind], number, start.start(kind) + 1), start.end()
            if kind == "comment":
                continue
            if kind == "setting":
                is_title = token.text.lower().startswith("title")
                value = re.split(r"\s//" if is_title else "//", (typed if is_title else line)[at:])[0]
                yield token._replace(text=token.text + value.rstrip("; \t"))
                continue
            if kind == "voice":
                yield token
            elif token.text != str(VERSION):
                raise MistakeAt(
                    token, f"this melodia reads version {VERSION}, not {quoted(token.text)}; upgrade melodia"
                )
        for match in _TOKEN.finditer(line, at):
            token = Token(str(match.lastgroup), match[0], number, match.start() + 1)
            if token.kind == "comment":
                break
            if token.kind == "unknown":
                raise MistakeAt(token, f"cannot read {quoted(token.text)}: {_advice(token.text)}")
            yield token


def _advice(text: str) -> str:
    if text.lower() in DYNAMICS_DB:
        return f"a dynamic starts with !, as in !{text.lower()}"
    return next(
        (advice for pattern, advice in _ADVICE.items() if re.match(pattern, text, _FLAGS)),
        "write notes like c#4/8 with spaces between them, words like !mf, and comments after //",
    )
