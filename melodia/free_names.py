"""Naming a new file so that it replaces nothing."""

import os
from itertools import count
from pathlib import Path


def free_name(folder: Path, stem: str, ending: str) -> Path:
    """`stem` and `ending`, with a number between them if that is taken."""
    names = (f"{stem}{'' if number == 1 else f'-{number}'}{ending}" for number in count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))
