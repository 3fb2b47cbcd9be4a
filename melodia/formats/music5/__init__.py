"""MUSIC V note lists."""

from melodia.formats.music5.reader import read_music5
from melodia.formats.music5.writer import music5_bytes

__all__ = ["music5_bytes", "read_music5"]
