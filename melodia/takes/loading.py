"""Reading and aligning a folder of scores and takes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats import read_score
from melodia.formats.midi import read_take
from melodia.path_lists import Paths, path_list
from melodia.performance import Performance
from melodia.takes.alignment import align
from melodia.takes.folder import PieceFiles, find_pieces
from melodia.takes.piece import Piece, Take


class Loaded(NamedTuple):
    """The usable pieces, and one line on each file that was left out."""

    pieces: list[Piece]
    skipped: list[str]


def load_pieces(
    sources: Paths,
    progress: Callable[[int, int], None] | None = None,
    *,
    score: Path | None = None,
    prefer: str | Sequence[str] = (),
    every_score: bool = False,
) -> Loaded:
    """Find, read and align the pieces among files and folders. `progress` hears how many are done, of all.

    `score` is as for `find_pieces`, the other options as for `load_piece`. Finding nothing usable is refused.
    """
    found, skipped = find_pieces(sources, score)
    pieces = []
    for done, files in enumerate(found, 1):
        loaded = load_piece(files, prefer=prefer, every_score=every_score)
        pieces += loaded.pieces
        skipped += loaded.skipped
        if progress:
            progress(done, len(found))
    if not pieces:
        cause = (
            skipped[0] if skipped else "give each piece a subfolder with score.mid or score.mxl and its takes"
        )
        named = ", ".join(map(str, path_list(sources)))
        raise MelodiaError(f"{named:.200}: holds no score with a usable take: {cause}")
    return Loaded(pieces, skipped)


def load_piece(files: PieceFiles, *, prefer: str | Sequence[str] = (), every_score: bool = False) -> Loaded:
    """Align a piece's takes to the first of its scores that serves, or to each with `every_score`.

    `prefer` lists file names or endings to try first, such as "flat.mid" or ".mxl".
    """
    pieces: list[Piece] = []
    skipped: list[str] = []
    performances = {}
    for path in files.takes:
        try:
            performances[path] = _read_playing(path)
        except MelodiaError as error:
            skipped.append(str(error))
    endings = [prefer] if isinstance(prefer, str) else prefer
    preferred = [
        path for ending in endings for path in files.scores if path.name.lower().endswith(ending.lower())
    ]
    for path in dict.fromkeys(preferred + files.scores):
        if not performances or (pieces and not every_score):
            break
        try:
            score = read_score(path)
        except MelodiaError as error:
            skipped.append(str(error))
            continue
        takes = []
        for take_path, performance in performances.items():
            try:
                takes.append(Take(take_path, performance, align(score, performance, str(take_path))))
            except MelodiaError as error:
                skipped.append(f"{error} (score: {path})")
        if takes:
            pieces.append(Piece(files.name, path, score, tuple(takes)))
    return Loaded(pieces, skipped)


def _read_playing(path: Path) -> Performance:
    """A take without its other MIDI messages, which on a Disklavier far outnumber the notes."""
    take = read_take(path)
    if len(take.notes) > 1 and not np.ptp(take.notes.level_db):
        raise MelodiaError(f"{path}: every note has the same velocity, so it is a score and not a take")
    return replace(take, score=replace(take.score, events=()))
