"""The files of a piece: a .csd, or a .sco with its .orc."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.formats.notelist.text import plain_lines, read_source

_START = re.compile(r"(?:\A|(?<=[\r\n]))[^;\r\n<]*+<CsoundSynthesi[sz]er>")
_COMMENT_OR_TAG = re.compile(r";[^\r\n]*+|<(CsOptions|CsInstruments|CsScore|CsLicen[cs]e)\b([^<>]*+)>")
_FULL_SCALE_FLAG = re.compile(r"--0dbfs=([0-9]{1,12}(?:\.[0-9]++)?)")
_TEMPO_FLAG = re.compile(r"(?<!\S)(?:-[dWAhnfs]*+t\s*+|--tempo=)([0-9]{1,6}(?:\.[0-9]++)?)")


class Passage(NamedTuple):
    """Some text of a file, with its own line ends."""

    text: str
    path: Path
    first_line: int = 1


class Document(NamedTuple):
    """A score, its orchestra if there is one, and for a .csd everything around the score."""

    score: Passage
    orchestra: Passage | None
    options: str = ""
    frame: tuple[str, str] | None = None

    def macros(self, flag: str) -> dict[str, str]:
        """The macros that the options define with --smacro or --omacro."""
        return dict(re.findall(rf'--{flag}:(\w+)=?"?([^\s"]*)', self.options))

    @property
    def forced_tempo(self) -> float:
        """The tempo of a -t option, which overrides the score's; 0 without one."""
        return float(flag[1]) if (flag := _TEMPO_FLAG.search(self.options)) else 0.0

    @property
    def forced_full_scale(self) -> float:
        """The value of a --0dbfs option, which overrides the orchestra's; 0 without one."""
        return float(flag[1]) if (flag := _FULL_SCALE_FLAG.search(self.options)) else 0.0


def split_document(path: Path, text: str) -> Document:
    """Take a .csd apart, or find the orchestra beside a .sco."""
    start = _START.search(text) if "<CsoundSynthesi" in text else None
    if not start and path.suffix.lower() != ".csd":
        orchestra = _orchestra_beside(path)
        return Document(
            Passage(text, path), Passage(read_source(orchestra), orchestra) if orchestra else None
        )
    spans: dict[str, tuple[int, int]] = {}
    at = start.end() if start else 0

    def line_at(index: int) -> int:
        return plain_lines(text[:index]).count("\n") + 1

    while tag := _COMMENT_OR_TAG.search(text, at):
        at = tag.end()
        if not (name := tag[1]):
            continue
        end = text.find(f"</{name}>", at)
        if name == "CsScore" and "bin" in tag[2]:
            cause = "<CsScore bin=...> is input for another program, which melodia never runs"
            raise MelodiaError(f"{path}:{line_at(at)}: {cause}; run it yourself and give the score it makes")
        if end < 0 or (name == "CsScore" and name in spans):
            cause = "is never closed" if end < 0 else "appears twice; join the two"
            raise MelodiaError(f"{path}:{line_at(at)}: <{name}> {cause}")
        spans.setdefault(name, (at, end))
        at = end
    if "CsScore" not in spans:
        raise MelodiaError(f"{path}: has no <CsScore>, so there is nothing to perform")
    passages = {name: Passage(text[begin:end], path, line_at(begin)) for name, (begin, end) in spans.items()}
    options = (
        re.sub(r"[;#].*", "", plain_lines(passages["CsOptions"].text)) if "CsOptions" in passages else ""
    )
    begin, end = spans["CsScore"]
    return Document(passages["CsScore"], passages.get("CsInstruments"), options, (text[:begin], text[end:]))


def _orchestra_beside(score: Path) -> Path | None:
    """The .orc of the score's name, or else the folder's only one that has no score of its own."""
    if (twin := score.with_suffix(".orc")).is_file():
        return twin
    try:
        names = {name.lower(): name for name in os.listdir(score.parent)}  # noqa: PTH208 - thrice as fast
    except OSError:
        return None
    orchestras = [
        name
        for name in names
        if name.endswith(".orc") and not name.startswith(".") and name[:-3] + "sco" not in names
    ]
    if twin.name.lower() in names:
        orchestras = [twin.name.lower()]
    elif len(orchestras) != 1:
        return None
    found = score.with_name(names[orchestras[0]])
    return found if found.is_file() else None


def csd_text(orchestra: str, score: str) -> str:
    """A .csd that plays through the sound card."""
    return (
        "<CsoundSynthesizer>\n<CsOptions>\n-odac\n</CsOptions>\n"
        f"<CsInstruments>\n{orchestra}\n</CsInstruments>\n"
        f"<CsScore>\n{score.replace('</Cs', '< /Cs')}</CsScore>\n</CsoundSynthesizer>\n"
    )
