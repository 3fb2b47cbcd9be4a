"""Finding which files in a folder are scores, and which are takes of them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from melodia.errors import MelodiaError
from melodia.files import is_folder
from melodia.formats import MIDI_SUFFIXES, SCORE_SUFFIXES, find_score, read_score
from melodia.output_names import PERFORMED
from melodia.path_lists import Paths, path_list

TAKE_FOLDERS = ("take", "takes", "performance", "performances", "recording", "recordings")
SCORE_FOLDERS = ("score", "scores")
SCORE_STEMS = ("score", "flat", "export")  # in order of preference

Words = tuple[str, ...]


class PieceFiles(NamedTuple):
    """The files of one piece."""

    name: str
    scores: list[Path]  # versions of the same score, the most telling first
    takes: list[Path]


class _Place(NamedTuple):
    """Where a score belongs. Versions of one score share a place."""

    home: Path
    title: Words

    @property
    def name(self) -> Words:
        """What its takes would be named after."""
        return self.title or _words(self.home.name)


_Named = dict[Words, list[_Place]]


def find_pieces(sources: Paths, score: Path | None = None) -> tuple[list[PieceFiles], list[str]]:
    """The pieces among files and folders, and one line on each file that belongs to none.

    With `score` there is one piece: that score, with every take.
    """
    paths = [path if os.path.lexists(path) else _example(path) for path in path_list(sources)]
    if score is not None:
        return _piece_of(score, paths)
    pieces, skipped, halves = [], [], []
    for path in paths:
        is_whole = is_folder(path) and (len(paths) == 1 or path.name.lower() not in SCORE_FOLDERS)
        found, lines = _pair(path, [path]) if is_whole else ([], [])
        if found or (is_whole and len(paths) == 1):
            pieces += found
            skipped += lines
        else:
            halves.append(path)
    if halves:  # scores and takes that were given apart
        found, lines = _pair(_common_folder(halves), halves)
        pieces += [each._replace(name=_name(each.scores[0])) for each in found]
        skipped += lines
    return pieces, skipped


def _example(path: Path) -> Path:
    with suppress(MelodiaError):
        if (example := find_score(path)) != path:
            return example
    raise MelodiaError(f"{path}: no such file or folder")


def _common_folder(paths: list[Path]) -> Path:
    return Path(os.path.commonpath([os.path.normpath(path.absolute().parent) for path in paths]))


def _name(score: Path) -> str:
    return "-".join(_title(score)) or score.resolve().parent.name


def _piece_of(score: Path, paths: list[Path]) -> tuple[list[PieceFiles], list[str]]:
    takes, skipped = [], []
    for path in paths:
        folder = path if is_folder(path) else path.parent
        files_by_home, lines = _walk(folder, [path])
        skipped += lines
        for files in files_by_home.values():
            takes += _sort_out(folder, files)[1] if is_folder(path) else files
    takes = [take for take in dict.fromkeys(takes) if take.resolve() != score.resolve()]
    if not takes:
        return [], [*skipped, f"{score}: no take goes with it"]
    return [PieceFiles(_name(score), [score], takes)], skipped


def _pair(folder: Path, paths: list[Path]) -> tuple[list[PieceFiles], list[str]]:
    """The pieces of a folder, as if it held only these paths."""
    files_by_home, skipped = _walk(folder, paths)
    sorted_out = {home: _sort_out(folder, files) for home, files in files_by_home.items()}
    scores = {
        _Place(home, title): paths
        for home, (found, _) in sorted_out.items()
        for title, paths in found.items()
    }
    inside: dict[Path, _Named] = defaultdict(dict)
    below: dict[Path, _Named] = defaultdict(dict)
    for place in scores:
        inside[place.home][place.title] = [place]
        for above in (place.home, *place.home.parents):
            below[above].setdefault(place.name, []).append(place)
    owned = defaultdict(list)
    for home, (_, takes) in sorted_out.items():
        for take in takes:
            # The nearest score wins: in the take's folder or above it, and else in a folder beside those.
            owners = (
                _owner(_words(str(home.relative_to(above) / take.stem)), near[above])
                for near in (inside, below)
                for above in (home, *home.parents)
            )
            if owner := next(filter(None, owners), None):
                owned[owner].append(take)
            else:
                skipped.append(f"{take}: no score goes with it; name it after one, or give the two a folder")
    skipped += [f"{paths[0]}: no take goes with it" for place, paths in scores.items() if place not in owned]
    pieces = [
        PieceFiles(
            "/".join(filter(None, [*place.home.parts, "-".join(place.title)])) or folder.resolve().name,
            sorted(paths, key=_preference),
            owned[place],
        )
        for place, paths in scores.items()
        if place in owned
    ]
    return pieces, skipped


def takes_among(named: Paths, score: Path, judged: Path) -> tuple[list[Path], list[str]]:
    """The takes to judge a file by, among files and folders, and one line on each file left out.

    `*.mid` or a folder easily brings in the score and the judged file, which would falsify the figures.
    """
    paths, sources = {}, path_list(named)
    for each in sources:
        for path in filter(_is_midi, sorted(each.glob("[!.]*"))) if is_folder(each) else [each]:
            paths[os.path.realpath(path)] = path
    skipped = []
    for path, role in ((score, "the score"), (judged, "the performance being judged")):
        if len(paths) > 1 and (left_out := paths.pop(os.path.realpath(path), None)):
            skipped.append(f"{left_out}: it is {role}")
    if not paths:
        raise MelodiaError(f"{sources[0]}: holds no MIDI file")
    return list(paths.values()), skipped


def _walk(folder: Path, paths: list[Path]) -> tuple[dict[Path, list[Path]], list[str]]:
    """The music files among a folder's `paths` by home, and a line on each that is left out.

    A home is the way to a file's folder without any `takes` or `scores`, so parallel trees share theirs.
    """
    skipped: list[str] = []
    files_by_home = defaultdict(list)
    files = (file for path in paths for file in (_music_in(path, skipped) if is_folder(path) else [path]))
    for path in dict.fromkeys(files):
        parts = _way(folder, path)
        home = Path(*(part for part in parts if part.lower() not in TAKE_FOLDERS + SCORE_FOLDERS))
        if PERFORMED in path.stem:
            skipped.append(f"{path}: melodia's own rendering; rename it to learn from it")
        else:
            files_by_home[home].append(path)
    return files_by_home, skipped


def _way(folder: Path, file: Path) -> tuple[str, ...]:
    return Path(os.path.relpath(file.parent, folder)).parts


def _music_in(folder: Path, skipped: list[str]) -> Iterator[Path]:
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
        for path in (here / name for name in sorted(names) if not name.startswith(".")):
            is_remark = path.suffix.lower() == ".txt" and path.stem.lower() != "score"
            if not is_remark and path.suffix.lower() in SCORE_SUFFIXES:
                yield path


def _sort_out(folder: Path, files: list[Path]) -> tuple[dict[Words, list[Path]], list[Path]]:
    """One home's scores by title, and its takes."""
    way = {path: [part.lower() for part in _way(folder, path)] for path in files}
    filed_takes = {path for path in files if way[path] and is_filed_as_take(path)}
    declared = {path for path in set(files) - filed_takes if _is_declared_score(path, way[path])}
    titles = {_title(path) for path in declared}
    longer_names = {
        words[:length]
        for words in (_words(path.stem) for path in set(files) - declared)
        for length in range(1, len(words))
    }
    scores, takes = defaultdict(list), []
    for path in files:
        # A plain MIDI file is a score if other files are named after it, and it is not named after a score.
        words = _words(path.stem)
        is_namesake = words in longer_names and not any(
            words[:length] in titles for length in range(len(words))
        )
        if path in declared or (is_namesake and path not in filed_takes and not _is_played(path)):
            scores[_title(path)].append(path)
            titles.add(_title(path))
        else:
            takes.append(path)
    if not scores:  # the names do not tell: the one file beside a folder of takes, or those on the grid
        loose = [path for path in takes if path not in filed_takes]
        written = loose if len(loose) == 1 < len(takes) else [p for p in loose if _is_played(p) is False]
        # A folder of takes may hold whole pieces. Otherwise all that is in it was played, however strictly.
        if len(written) < len(takes) or not any(part in TAKE_FOLDERS for part in way[files[0]]):
            for path in written:
                takes.remove(path)
                scores[_title(path)].append(path)
    return scores, takes


def is_filed_as_take(path: Path) -> bool:
    """Whether it is a MIDI file right inside a folder such as `takes`."""
    return path.parent.name.lower() in TAKE_FOLDERS and _is_midi(path) and path.stem.lower() != "score"


def _is_declared_score(path: Path, way: list[str]) -> bool:
    """By its format, its name, or the folders on the way to it."""
    if not _is_midi(path) or path.stem.lower() in SCORE_STEMS or (way and way[-1] in SCORE_FOLDERS):
        return True
    words = _words(path.stem)
    is_hinted = "score" in words or any(part in SCORE_FOLDERS for part in way)
    return words[-1:] == ("score",) or (is_hinted and not _is_played(path))  # score_take1.mid is a take


def _owner(take: Words, scores: _Named) -> _Place | None:
    """The only score, or the only one of the longest name that stands in the take's path."""
    runs = (
        take[start : start + size]
        for size in range(len(take), -1, -1)
        for start in range(len(take) - size + 1)
    )
    places = next((scores[name] for name in (scores if len(scores) == 1 else runs) if name in scores), [])
    return places[0] if len(places) == 1 else None


def _words(name: str) -> Words:
    """The words and numbers of a name. macOS stores an accent apart from its letter."""
    text = normalize("NFC", name).casefold()
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", text))


def _title(score: Path) -> Words:
    """A score's name without the words that only say it is one: `xml_score` and `flat` have none."""
    words = _words(score.stem)
    if score.stem.lower() in SCORE_STEMS:
        return ()
    return (
        tuple(word for word in words if word not in ("score", "midi", "xml")) if "score" in words else words
    )


def _is_midi(path: Path) -> bool:
    return path.suffix.lower() in MIDI_SUFFIXES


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
