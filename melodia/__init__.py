"""Turns a flat score into a performance that a pianist might have given."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from melodia.analysis import Attributes as Attributes
    from melodia.batch import render_files as render_files
    from melodia.deviations import Deviations as Deviations
    from melodia.errors import MelodiaError as MelodiaError
    from melodia.formats import read_score as read_score
    from melodia.interpretation import Interpretation as Interpretation
    from melodia.options import interpret as interpret
    from melodia.options import perform as perform
    from melodia.performance import Performance as Performance
    from melodia.score import Score as Score
    from melodia.writing import write as write

# Loaded on first use, so that the command line starts without numpy.
_HOMES = {
    "Attributes": "analysis",
    "Deviations": "deviations",
    "Interpretation": "interpretation",
    "MelodiaError": "errors",
    "Performance": "performance",
    "Score": "score",
    "interpret": "options",
    "perform": "options",
    "read_score": "formats",
    "render_files": "batch",
    "write": "writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"melodia.{_HOMES[name]}"), name)
    if name.isidentifier() and name[0] != "_" and find_spec(f"melodia.{name}"):
        return import_module(f"melodia.{name}")
    raise AttributeError(f"module 'melodia' has no attribute {name!r}")
