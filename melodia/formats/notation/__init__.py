"""Notated scores: MusicXML, MEI and kern, and the layer that turns any written page into a Score."""

from melodia.formats.notation.musicxml import read_musicxml

__all__ = ["read_musicxml"]
