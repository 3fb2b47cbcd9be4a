"""Choosing where the sound comes from."""

from contextlib import AbstractContextManager
from pathlib import Path

from melodia.live.held import TrackedOutput
from melodia.live.ports import open_output
from melodia.live.synthesiser import open_synthesiser


def open_sound(port: str | None, soundfont: Path | None) -> AbstractContextManager[TrackedOutput]:
    """The port, or else the synthesiser."""
    return open_synthesiser(soundfont) if port is None else open_output(port)
