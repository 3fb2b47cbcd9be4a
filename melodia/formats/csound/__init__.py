"""Csound scores: .sco with or without its .orc, and .csd."""

from melodia.formats.csound.reader import read_csound
from melodia.formats.csound.writer import csound_files

__all__ = ["csound_files", "read_csound"]
