"""Which scores a render covers, and where each performance goes. No two share an output."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.files import is_folder, refuse_overwrite
from melodia.formats import CSOUND_SUFFIXES, NOTE_LIST_SUFFIXES, SCORE_SUFFIXES, check_output, find_score

PERFORMED = ".performed"
_FILE_SUFFIX = r"\.[A-Za-z]\w*"  # "Op. 10" and "v1.2" are folders


class Job(NamedTuple):
    """One score, and the file to write."""

    score: Path
    output: Path
    error: str = ""  # why it cannot be done, if that is known already


def plan_jobs(
    inputs: Sequence[str | Path], out: str | Path | None = None, suffix: str | None = None
) -> list[Job]:
    """Jobs for files, folders and examples. `out` is a file or a folder; None writes beside each score."""
    folder = None if out is None else Path(out)
    if folder is not None and _names_a_file(str(out)):
        if len(inputs) == 1 and not is_folder(Path(inputs[0])):
            return [_single_job(find_score(inputs[0]), folder, suffix)]
        if folder.suffix.lower() in (*SCORE_SUFFIXES, ".wav"):
            raise MelodiaError(f"{folder}: several scores need a folder as their output, not one file")
    if suffix is not None:
        check_output(Path(f"out{suffix}"))
    sources = {_real(source.path): source for name in inputs for source in _sources(Path(name), folder)}
    errors = [source.error for source in sources.values()]
    if errors and all(errors):
        raise MelodiaError(errors[0])
    wishes = [source.wish(folder, suffix) for source in sources.values()]
    wanted_by = Counter(map(_identity, wishes))
    taken = {_identity(path) for path in sources}
    jobs = []
    for source, wish in zip(sources.values(), wishes, strict=True):
        names = _alternatives(source.path, wish, is_shared=wanted_by[_identity(wish)] > 1)
        output = next(name for name in names if _identity(name) not in taken)
        taken.add(_identity(output))
        jobs.append(Job(source.path, output, source.error))
    return jobs


def _names_a_file(typed: str) -> bool:
    has_suffix = re.fullmatch(_FILE_SUFFIX, Path(typed).suffix) and not typed.endswith(("/", os.sep))
    return bool(has_suffix) and not is_folder(Path(typed))


def _single_job(score: Path, output: Path, suffix: str | None) -> Job:
    check_output(output)
    refuse_overwrite(output, score)
    if suffix not in (None, output.suffix.lower()):
        raise MelodiaError(f"{output}: its suffix is not the format asked for, {suffix}")
    return Job(score, output)


class _Source(NamedTuple):
    path: Path
    home: Path  # where its output goes when there is no output folder
    subfolder: Path = Path()
    error: str = ""

    def wish(self, folder: Path | None, suffix: str | None) -> Path:
        suffix = suffix or (self.path.suffix if self.path.suffix.lower() in NOTE_LIST_SUFFIXES else ".mid")
        if folder is None or _real(folder / self.subfolder) == _real(self.path.parent):
            return self.home / f"{self.path.stem}{PERFORMED}{suffix}"
        return folder / self.subfolder / f"{self.path.stem}{suffix}"


def _sources(named: Path, out: Path | None) -> list[_Source]:
    if not is_folder(named):
        with suppress(MelodiaError):  # its job reports a mistyped name
            return [_Source(find_score(named), named.parent)]
        return [_Source(named, named.parent)]
    found: list[_Source] = []

    def note_unreadable(error: OSError) -> None:
        message = f"{error.filename}: cannot read it: {error.strerror}"
        found.append(_Source(Path(error.filename), named, error=message))

    for root, folders, files in os.walk(named, onerror=note_unreadable):
        here, skipped = Path(root), out and _real(out)
        folders[:] = sorted(name for name in folders if name[0] != "." and _real(here / name) != skipped)
        paths = [here / name for name in sorted(files)]
        found += [_Source(path, here, here.relative_to(named)) for path in paths if _is_score(path)]
    found = _without_included(found)
    return found or [_Source(named, named, error=f"{named}: no scores in this folder")]


def _without_included(sources: list[_Source]) -> list[_Source]:
    """A .sco that another score includes is a part of that piece, and no piece of its own."""
    paths = [source.path for source in sources if source.path.suffix.lower() in CSOUND_SUFFIXES]
    if len(paths) < 2:
        return sources
    from melodia.formats.csound.reader import included_files

    parts = {_real(part) for path in paths for part in included_files(path)}
    return [source for source in sources if _real(source.path) not in parts] if parts else sources


def _is_score(path: Path) -> bool:
    """A .txt file is read as a score only when it is named: in a folder it is more likely a note."""
    is_left_out = path.name[0] == "." or re.search(rf"\{PERFORMED}(-\d+)?$", path.stem)
    return not is_left_out and path.suffix.lower() in SCORE_SUFFIXES and path.suffix.lower() != ".txt"


def _alternatives(score: Path, wish: Path, *, is_shared: bool) -> Iterator[Path]:
    """Names for an output, best first. One that several scores want goes to none of them."""
    if not is_shared:
        yield wish
    stem = f"{score.stem}-{score.suffix[1:]}{wish.stem.removeprefix(score.stem)}"
    home = _real(score.parent)
    if home != _real(wish.parent) and home.name != wish.parent.name:
        stem = f"{home.name}-{stem}"
    yield wish.with_stem(stem)
    yield from (wish.with_stem(f"{stem}-{number}") for number in count(2))


def _identity(path: Path) -> str:
    """Many file systems ignore letter case."""
    return str(_real(path)).casefold()


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links for the job to report."""
    return Path(os.path.realpath(path))
