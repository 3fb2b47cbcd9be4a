"""The one error that users see, and the wording shared by its messages."""

from collections.abc import Iterable


class MelodiaError(Exception):
    """Bad input or a missing resource. The message is one line: file, place, cause."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> MelodiaError:
    """An error for a mistyped name that suggests the nearest known one, or lists them all."""
    from difflib import get_close_matches

    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return MelodiaError(f"unknown {kind} {name!r}: {advice}")
