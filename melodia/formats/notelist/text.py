"""The text of note lists."""

from pathlib import Path

from melodia.errors import MelodiaError
from melodia.files import read_bytes
from melodia.table import Floats


def read_source(path: Path) -> str:
    """A file's text. Old pieces have comments in any encoding, so bytes that are not UTF-8 pass through."""
    text = read_bytes(path).decode("utf-8-sig", "surrogateescape")
    if "\0" in text.rstrip("\0"):
        raise MelodiaError(f"{path}: not plain text; if it is UTF-16, save it as UTF-8")
    return text


def source_bytes(text: str) -> bytes:
    """The inverse of `read_source`."""
    return text.encode("utf-8", "surrogateescape")


def plain_lines(text: str) -> str:
    """Text with every line ending in a plain newline."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbers_text(values: Floats) -> list[str]:
    """`number_text` of each value."""
    return (
        f"{(values + 0.0).tolist()}"[1:-1].replace(".0,", ",").removesuffix(".0").split(", ")[: len(values)]
    )


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(value + 0.0).removesuffix(".0")
