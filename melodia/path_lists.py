"""Arguments that name one path or several."""

from collections.abc import Sequence
from pathlib import Path

Paths = str | Path | Sequence[str | Path]


def path_list(paths: Paths) -> list[Path]:
    """Each path once. A lone string is one path: as characters, its "/" and "." would be folders."""
    return list(dict.fromkeys(map(Path, [paths] if isinstance(paths, str | Path) else paths)))
