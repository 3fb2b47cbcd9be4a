"""Finding which files in a folder are scores, and which are takes of them."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.formats import MIDI_SUFFIXES, SCORE_SUFFIXES

TAKE_FOLDERS = ("takes", "performances", "recordings")
SCORE_FOLDERS = ("scores",)
SCORE_STEMS = ("score", "flat", "export")  # in order of preference

Words = tuple[str, ...]


class PieceFiles(NamedTuple):
    """The files of one piece."""

    name: str
    scores: list[Path]  # versions of the same score, the most telling first
    takes: list[Path]


def find_pieces(folder: Path) -> tuple[list[PieceFiles], list[str]]:
    """The pieces in a folder and below it, and one line on each file that belongs to none."""
    if not folder.is_dir():
        raise MelodiaError(f"{folder}: not a folder")
    pieces: list[PieceFiles] = []
    skipped: list[str] = []
    files_by_home = defaultdict(list)
    seen = set()
    for root, subfolders, names in os.walk(
        folder, followlinks=True, onerror=lambda error: skipped.append(f"{error.filename}: {error.strerror}")
    ):
        here = Path(root)
        if here.resolve() in seen:
            subfolders.clear()
            continue
        seen.add(here.resolve())
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        is_annex = here != folder and here.name.lower() in TAKE_FOLDERS + SCORE_FOLDERS
        for path in (here / name for name in sorted(names) if not name.startswith(".")):
            is_remark = path.suffix.lower() == ".txt" and path.stem.lower() != "score"
            if path.suffix.lower() in SCORE_SUFFIXES and not is_remark:
                files_by_home[here.parent if is_annex else here].append(path)
    for home, files in files_by_home.items():
        prefix = "/".join(home.relative_to(folder).parts)
        scores, takes = _sort_out(home, files)
        owned = defaultdict(list)
        for take in takes:
            title = _owner(_words(take), scores)
            if title is None:
                skipped.append(f"{take}: no score goes with it")
            else:
                owned[title].append(take)
        for title, paths in scores.items():
            if title not in owned:
                skipped.append(f"{paths[0]}: no take goes with it")
                continue
            name = "/".join(filter(None, [prefix, "-".join(title)])) or folder.resolve().name
            pieces.append(PieceFiles(name, sorted(paths, key=_preference), owned[title]))
    return pieces, skipped


def _sort_out(home: Path, files: list[Path]) -> tuple[dict[Words, list[Path]], list[Path]]:
    """One folder's scores by title, and its takes."""
    annex = {path: "" if path.parent == home else path.parent.name.lower() for path in files}
    declared = {path for path in files if annex[path] in SCORE_FOLDERS or _is_named_as_score(path)}
    titles = {_title(path) for path in declared}
    longer_names = {
        words[:length] for words in map(_words, set(files) - declared) for length in range(1, len(words))
    }
    scores, takes = defaultdict(list), []
    for path in files:
        # A plain MIDI file is a score if other files are named after it, and it is not named after a score.
        words = _words(path)
        is_namesake = words in longer_names and not any(
            words[:length] in titles for length in range(len(words))
        )
        if annex[path] in TAKE_FOLDERS and _is_midi(path):
            takes.append(path)
        elif path in declared or is_namesake:
            scores[_title(path)].append(path)
            titles.add(_title(path))
        else:
            takes.append(path)
    loose = [path for path in takes if not annex[path]]
    if not scores and len(loose) == 1 < len(takes):  # the one file beside a folder of takes
        takes.remove(loose[0])
        scores[_title(loose[0])] = loose
    return scores, takes


def _owner(take: Words, scores: dict[Words, list[Path]]) -> Words | None:
    """The title of the only score, or the longest title that stands in the take's name."""
    if len(scores) == 1:
        return next(iter(scores))
    runs = (
        take[start : start + size]
        for size in range(len(take), -1, -1)
        for start in range(len(take) - size + 1)
    )
    return next((run for run in runs if run in scores), None)


def _words(path: Path) -> Words:
    return tuple(re.findall(r"\d+|[^\W\d_]+", path.stem.casefold()))


def _title(score: Path) -> Words:
    """A score's name without the words that only say it is one: `xml_score` and `flat` have none."""
    words = _words(score)
    if score.stem.lower() in SCORE_STEMS:
        return ()
    return (
        tuple(word for word in words if word not in ("score", "midi", "xml")) if "score" in words else words
    )


def _is_midi(path: Path) -> bool:
    return path.suffix.lower() in MIDI_SUFFIXES


def _is_named_as_score(path: Path) -> bool:
    return not _is_midi(path) or path.stem.lower() in SCORE_STEMS or "score" in _words(path)


def _preference(score: Path) -> tuple[bool, int]:
    """Notation tells more than MIDI."""
    stem = score.stem.lower()
    return _is_midi(score), SCORE_STEMS.index(stem) if stem in SCORE_STEMS else 0
