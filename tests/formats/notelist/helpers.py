"""Reading and performing note lists given as text."""

from dataclasses import replace

import numpy as np

from melodia.deviations import Deviations
from melodia.formats import read_score, write
from melodia.rendering import render


def read(folder, text, name="piece.sco", **options):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_score(folder / name, **options)


def csd(orchestra, score, options=""):
    return (
        f"<CsoundSynthesizer>\n<CsOptions>\n{options}\n</CsOptions>\n<CsInstruments>\n{orchestra}\n"
        f"</CsInstruments>\n<CsScore>\n{score}\n</CsScore>\n</CsoundSynthesizer>\n"
    )


def played(score, out, **deviations):
    """The text written for a score with the given deviations, each a number or a column."""
    none = Deviations.none(score)
    columns = {name: getattr(none, name) + np.array(value) for name, value in deviations.items()}
    write(render(score, replace(none, **columns)), out)
    return out.read_bytes().decode("latin-1")


def statements(text, letters="i"):
    """The fields of each statement with one of the letters, as numbers."""
    lines = [line.split(";")[0] for line in text.splitlines() if line[:1] in tuple(letters)]
    return [[float(x) for x in line[1:].split() if x != "!"] for line in lines if not line[1:2].isalpha()]
