"""Choosing a reader or a writer by a file's suffix. Each is imported only when its format is met."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.files import locate, read_bytes, refuse_overwrite, write_bytes
from melodia.performance import Performance
from melodia.score import Score

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
CSOUND_SUFFIXES = (".sco", ".csd")
NOTE_LIST_SUFFIXES = (*CSOUND_SUFFIXES, ".m5", ".mv", ".music5")
OUTPUT_SUFFIXES = (".mid", ".midi", ".kar", ".wav", *NOTE_LIST_SUFFIXES)
_READERS = {
    **dict.fromkeys(MIDI_SUFFIXES, ("midi", "read_midi")),
    **dict.fromkeys((".mxl", ".musicxml", ".xml"), ("notation.musicxml", "read_musicxml")),
    ".mei": ("notation.mei", "read_mei"),
    **dict.fromkeys((".krn", ".kern"), ("notation.kern", "read_kern")),
    **dict.fromkeys((".melodia", ".txt"), ("text", "read_text_score")),
}
SCORE_SUFFIXES = (*_READERS, *NOTE_LIST_SUFFIXES)


class Written(NamedTuple):
    """What went into a file, and the remarks on it and on its score."""

    notes: int
    duration_s: float
    notices: tuple[str, ...]


def find_score(name: str | Path) -> Path:
    """A user's score file, or else the shipped example of that name."""
    return locate(name, "file or example", "scores", ".melodia")


def read_score(path: str | Path, *, fields: str | None = None, allow_includes: bool = False) -> Score:
    """Read a score in any format, or the shipped example of that name. The options are for note lists."""
    path = find_score(path)
    return replace(_read(path, fields, allow_includes), path=path.absolute())


def _read(path: Path, fields: str | None, allow_includes: bool) -> Score:
    suffix = path.suffix.lower()
    if suffix not in SCORE_SUFFIXES:
        raise MelodiaError(f"{path}: not a kind of score that melodia reads ({' '.join(SCORE_SUFFIXES)})")
    if suffix in CSOUND_SUFFIXES:
        from melodia.formats.csound import read_csound

        return read_csound(path, fields=fields, allow_includes=allow_includes)
    if suffix in NOTE_LIST_SUFFIXES:
        from melodia.formats.music5 import read_music5

        return read_music5(path, fields=fields)
    module, reader = _READERS[suffix]
    score: Score = getattr(import_module(f"{__name__}.{module}"), reader)(path)
    return score


def is_midi_performance(score: Score) -> bool:
    """Whether it was read from a MIDI file of someone's playing, which `midi.read_take` gives as it is."""
    return score.is_performance and score.path is not None and score.path.suffix.lower() in MIDI_SUFFIXES


def check_output(path: Path) -> None:
    """Raise unless `write` knows the path's suffix."""
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise MelodiaError(f"{path}: not a kind of file that melodia writes ({' '.join(OUTPUT_SUFFIXES)})")


def write(
    performance: Performance,
    path: str | Path,
    *,
    fixed_tempo: bool = False,
    single_track: bool = False,
    soundfont: Path | None = None,
) -> Written:
    """Write a performance in the format of the path's suffix."""
    path = Path(path)
    check_output(path)
    if performance.score.path is not None:
        refuse_overwrite(path, performance.score.path)
    notices = performance.score.notices
    if path.suffix.lower() == ".wav":
        from melodia.formats.audio import write_wav

        write_wav(performance, path, soundfont)
    elif path.suffix.lower() in CSOUND_SUFFIXES:
        from melodia.formats.csound import csound_files

        for file, data in csound_files(performance, path).items():
            if file == path or not os.path.lexists(file):
                write_bytes(file, data)
            elif not file.is_file() or read_bytes(file) != data:  # it may be the user's own, so it stays
                notices += (f"{file} was left as it is, and differs from the one that this score uses",)
    elif path.suffix.lower() in NOTE_LIST_SUFFIXES:
        from melodia.formats.music5 import music5_bytes

        write_bytes(path, music5_bytes(performance))
    else:
        from melodia.formats.midi import midi_bytes

        write_bytes(path, midi_bytes(performance, fixed_tempo=fixed_tempo, single_track=single_track))
    count = len(performance.all_notes)
    if path.suffix.lower() in NOTE_LIST_SUFFIXES:
        from melodia.formats.notelist.export import keyswitch_count

        if left_out := keyswitch_count(performance):
            count, notices = count - left_out, (*notices, f"keyswitches left out: {left_out}")
    return Written(count, performance.duration_s, notices)
