"""Csound's own sorter, as the judge of what a score means."""

import re
import shutil
import subprocess
from typing import NamedTuple

import pytest

needs_csound = pytest.mark.skipif(
    not (shutil.which("scsort") and shutil.which("csound")), reason="needs Debian's csound and csound-utils"
)


class Event(NamedTuple):
    section: int
    letter: str
    p1: object
    start_s: float
    length_s: float
    rest: tuple


def _value(token):
    try:
        return float.fromhex(token) if "0x" in token else float(token)
    except ValueError:
        return token


def score_of(path):
    text = path.read_bytes()
    return re.search(rb"<CsScore>(.*)</CsScore>", text, re.S)[1] if path.suffix == ".csd" else text


def scsort(score, folder=None):
    """The timed events of a score, in playing order."""
    data = score.encode() if isinstance(score, str) else score
    done = subprocess.run(["scsort"], input=data, capture_output=True, cwd=folder, timeout=20, check=True)
    events, section = [], 0
    for line in done.stdout.decode("latin-1").splitlines():
        fields = [_value(token) for token in re.findall(r'"[^"]*"|\S+', line[1:])]
        if line == "e":
            break
        section += line == "s"
        if line[:2] in ("i ", "f ", "a ", "q ") and len(fields) > 2:
            length_s = fields[4] if len(fields) > 4 else 0
            events.append(Event(section, line[0], fields[0], fields[2], length_s, tuple(fields[5:])))
    return events


def rounded(events):
    """The events to nine figures, in an order that does not depend on ties."""

    def text(value):
        return f"{round(value, 9) + 0.0:.9g}" if isinstance(value, float) else value

    return sorted(" ".join(str(text(value)) for value in (*event[:5], *event.rest)) for event in events)
