"""Reading the small TOML files that users write."""

import re
import tomllib
from pathlib import Path
from typing import Any

from melodia.errors import MelodiaError
from melodia.files import read_text

MAX_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 1_000  # tomllib's work grows with the square of a dotted key's length


def read_toml(path: Path) -> dict[str, Any]:
    """A file's table. An error quotes the line at fault, which shows up a decimal comma or an odd space."""
    text = read_text(path)
    if len(text) > MAX_CHARACTERS:
        raise MelodiaError(f"{path}: longer than the limit of {MAX_CHARACTERS:,} characters")
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise MelodiaError(
                f"{path}:{number}: a line over the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
    try:
        return tomllib.loads(text)
    except ValueError as error:
        place = re.search(r"at line (\d+), column \d+\)$", str(error))
        quoted = f": {lines[int(place[1]) - 1][:60]!r}" if place else ""
        raise MelodiaError(f"{path}: not TOML: {error}{quoted}") from error
    except RecursionError as error:
        raise MelodiaError(f"{path}: nested too deeply") from error
