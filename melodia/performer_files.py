"""Finding the file that an option names, and saying which option a file of another kind belongs to."""

from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.files import locate, shipped


class Kind(NamedTuple):
    """One kind of performer that is kept in files."""

    noun: str
    option: str
    folder: str  # of the shipped ones
    suffix: str


PRESET = Kind("preset", "--preset", "rules", ".toml")
RULE_BASE = Kind("fuzzy rule base", "--fuzzy-rules", "rules", ".fuzzy")
NET = Kind("net", "--net", "models", ".npz")


def locate_performer(name: str | Path, wanted: Kind) -> Path:
    """A user's file, or else the shipped file of that name."""
    if not _is_of_kind(name, wanted):
        refuse_performer(name, f"a {wanted.noun}")
    return locate(name, wanted.noun, wanted.folder, wanted.suffix)


def refuse_performer(name: str | Path, wanted: str) -> None:
    """Raise if a performer is named where something else is wanted."""
    for kind in (PRESET, RULE_BASE, NET):
        if _is_of_kind(name, kind):
            raise MelodiaError(f"{name}: is a {kind.noun}, not {wanted}; give it as {kind.option}")


def _is_of_kind(name: str | Path, kind: Kind) -> bool:
    """A net is known by its suffix alone, since not all shipped models are nets."""
    is_shipped = kind != NET and str(name).lower() in shipped(kind.folder, kind.suffix)
    return is_shipped or Path(name).suffix.lower() == kind.suffix
