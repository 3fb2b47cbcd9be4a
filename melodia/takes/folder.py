"""Finding which files in a folder are scores, and which are takes of them."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from melodia.errors import MelodiaError
from melodia.formats import MIDI_SUFFIXES, SCORE_SUFFIXES, read_score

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
    files_by_home, skipped = _walk(folder)
    homes = {home: _sort_out(home, files) for home, files in files_by_home.items()}
    scores_in = {home: scores for home, (scores, _) in homes.items() if scores}
    owned = defaultdict(list)
    for take in (take for _, takes in homes.values() for take in takes):
        home = next((above for above in take.parents if above in scores_in), take.parent)
        title = _owner(_words(take.relative_to(home)), scores_in.get(home, {}))
        if title is None:
            skipped.append(f"{take}: no score goes with it")
        else:
            owned[home, title].append(take)
    pieces = []
    for home, scores in scores_in.items():
        for title, paths in scores.items():
            if (home, title) not in owned:
                skipped.append(f"{paths[0]}: no take goes with it")
                continue
            name = "/".join(filter(None, [*home.relative_to(folder).parts, "-".join(title)]))
            pieces.append(
                PieceFiles(name or folder.resolve().name, sorted(paths, key=_preference), owned[home, title])
            )
    return pieces, skipped


def _walk(folder: Path) -> tuple[dict[Path, list[Path]], list[str]]:
    """Each folder's music files, with those in its `takes` and `scores`, and the unreadable folders."""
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
    return files_by_home, skipped


def _sort_out(home: Path, files: list[Path]) -> tuple[dict[Words, list[Path]], list[Path]]:
    """One folder's scores by title, and its takes."""
    annex = {path: "" if path.parent == home else path.parent.name.lower() for path in files}
    declared = {path for path in files if annex[path] in SCORE_FOLDERS or _is_named_as_score(path)}
    titles = {_title(path) for path in declared}
    longer_names = {
        words[:length] for words in map(_stem_words, set(files) - declared) for length in range(1, len(words))
    }
    scores, takes = defaultdict(list), []
    for path in files:
        # A plain MIDI file is a score if other files are named after it, and it is not named after a score.
        words = _stem_words(path)
        is_namesake = words in longer_names and not any(
            words[:length] in titles for length in range(len(words))
        )
        if annex[path] in TAKE_FOLDERS and _is_midi(path):
            takes.append(path)
        elif path in declared or (is_namesake and not _is_played(path)):
            scores[_title(path)].append(path)
            titles.add(_title(path))
        else:
            takes.append(path)
    loose = [path for path in takes if not annex[path]]
    if not scores:  # the names do not tell: the one file beside a folder of takes, or those on the grid
        written = loose if len(loose) == 1 else [path for path in loose if _is_played(path) is False]
        for path in written if len(written) < len(takes) else ():
            takes.remove(path)
            scores[_title(path)].append(path)
    return scores, takes


def _owner(take: Words, scores: dict[Words, list[Path]]) -> Words | None:
    """The title of the only score, or the longest title that stands in the take's path."""
    if len(scores) == 1:
        return next(iter(scores))
    runs = (
        take[start : start + size]
        for size in range(len(take), -1, -1)
        for start in range(len(take) - size + 1)
    )
    return next((run for run in runs if run in scores), None)


def _words(path: Path) -> Words:
    """The words and numbers of a path. macOS stores an accent apart from its letter."""
    text = normalize("NFC", str(path.parent / path.stem)).casefold()
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", text))


def _stem_words(path: Path) -> Words:
    return _words(Path(path.name))


def _title(score: Path) -> Words:
    """A score's name without the words that only say it is one: `xml_score` and `flat` have none."""
    words = _stem_words(score)
    if score.stem.lower() in SCORE_STEMS:
        return ()
    return (
        tuple(word for word in words if word not in ("score", "midi", "xml")) if "score" in words else words
    )


def _is_midi(path: Path) -> bool:
    return path.suffix.lower() in MIDI_SUFFIXES


def _is_named_as_score(path: Path) -> bool:
    if not _is_midi(path) or path.stem.lower() in SCORE_STEMS:
        return True
    words = _stem_words(path)
    return "score" in words and (words[-1] == "score" or not _is_played(path))  # score_take1.mid is a take


def _is_played(path: Path) -> bool | None:
    """Whether a MIDI file holds someone's playing; None if it cannot be read."""
    try:
        return read_score(path).is_performance
    except MelodiaError:
        return None


def _preference(score: Path) -> tuple[bool, int]:
    """Notation tells more than MIDI."""
    stem = score.stem.lower()
    return _is_midi(score), SCORE_STEMS.index(stem) if stem in SCORE_STEMS else 0
