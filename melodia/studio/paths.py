"""Typed paths, and browsing for a file to open."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from melodia.errors import MelodiaError
from melodia.files import is_folder

MOST_LISTED = 300


def typed_path(text: str) -> Path:
    """A path as people type, paste or drop it: perhaps with spaces around it, in quotes, or from ~."""
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    if not text or "\0" in text:
        raise MelodiaError("type a file's name")
    return Path(os.path.expanduser(text))  # noqa: PTH111  # Path's own raises at an unknown ~user


def browse(typed: str, suffixes: Collection[str]) -> list[str]:
    """What the typed text may go on to: files of some kinds, then folders with a slash at their end."""
    folder, part = os.path.split(typed.strip())
    files, folders = [], []
    with suppress(OSError, MelodiaError), os.scandir(typed_path(folder or ".")) as entries:
        for entry in entries:
            name = entry.name
            if part.casefold() in name.casefold() and (part[:1] == "." or name[0] != "."):
                path = os.path.join(folder, name)  # noqa: PTH118  # keeps the folder as it was typed
                if is_folder(Path(entry)):
                    folders.append(path + os.sep)
                elif Path(name).suffix.lower() in suffixes:
                    files.append(path)
    return [*sorted(files, key=str.casefold), *sorted(folders, key=str.casefold)][:MOST_LISTED]
