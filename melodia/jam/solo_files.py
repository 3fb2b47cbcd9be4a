"""Finding solos in users' files: tables, takes and scores."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from melodia.analysis import Attributes
from melodia.errors import MelodiaError
from melodia.formats import MIDI_SUFFIXES, is_midi_performance, read_score
from melodia.formats.midi import read_take
from melodia.jam.changes import MAX_BEATS_PER_BAR, Changes
from melodia.jam.harmony import NO_CHORD, pack_chord
from melodia.jam.playing import local_pulse_bpm, on_free_grid, top_line
from melodia.jam.solo import TICKS_PER_BEAT, Solo
from melodia.jam.solo_table import TABLE_SUFFIXES, read_solo_table
from melodia.path_lists import Paths, path_list
from melodia.runs import run_ends
from melodia.score import Metre, Score
from melodia.table import Ints


def files_in(paths: Paths, suffixes: tuple[str, ...] = MIDI_SUFFIXES) -> list[Path]:
    """The paths, with each folder replaced by the files of these kinds that lie in it or below."""
    files = []
    for path in path_list(paths):
        inside = (each for each in path.rglob("[!.]*") if each.suffix.lower() in suffixes and each.is_file())
        found = sorted(inside) if path.is_dir() else [path]
        if not found:
            raise MelodiaError(f"{path}: holds no {' '.join(suffixes)} files")
        files += found
    return files


def melody_rows(attributes: Attributes) -> Ints:
    """The rows of a score's notes that are its tune, one note at a time."""
    notes = attributes.score.notes
    rows = np.flatnonzero(notes.is_main)
    onset = notes.onset_quarters[rows]
    if np.any(onset[:-1] + notes.duration_quarters[rows[:-1]] / 2 > onset[1:] + 0.1):  # more than one line
        rows = rows[attributes.is_melody[rows]]
    return rows[run_ends(notes.onset_quarters[rows])]


def read_solos(
    path: Path,
    changes: Changes | None = None,
    *,
    fields: str | None = None,
    allow_includes: bool = False,
    report: Callable[[str], None] = lambda notice: None,
) -> list[Solo]:
    """A table's solos, or the melody of a score or take. `changes` take the place of a score's own chords."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_solo_table(path)
    score = read_score(path, fields=fields, allow_includes=allow_includes)
    for notice in score.notices:
        report(f"{path}: {notice}")
    if changes is None and is_midi_performance(score):
        playing = top_line(read_take(path).notes, 0)
        solo = on_free_grid(playing, local_pulse_bpm(playing.gap_s))
    else:
        solo = _written_solo(score, changes)
    if len(solo) < 2:
        raise MelodiaError(f"{path}: has no melody to learn")
    return [solo]


def _written_solo(score: Score, changes: Changes | None) -> Solo:
    metre = score.metres[0] if score.metres else Metre()
    beat_quarters = metre.pulse_quarters if metre.beat_unit > 4 else 1
    ticks_per_quarter = TICKS_PER_BEAT / beat_quarters
    notes = score.notes.take(melody_rows(Attributes(score)))
    first_tick = round(-score.upbeat_quarters * ticks_per_quarter)
    if changes is None:
        beats_per_bar = int(np.clip(round(metre.bar_quarters / beat_quarters), 1, MAX_BEATS_PER_BAR))
        first_tick %= beats_per_bar * TICKS_PER_BEAT
        starts = [0, *(first_tick + round(each.onset_quarters * ticks_per_quarter) for each in score.chords)]
        chords = [NO_CHORD, *(pack_chord(each.root, each.intervals) for each in score.chords)]
        changes = Changes(np.array(starts), np.array(chords), 2**40, beats_per_bar)  # too long to come round
    tick = first_tick + notes.onset_quarters * ticks_per_quarter
    tempo_bpm = np.clip(score.tempo.tempo_at(notes.onset_quarters) / beat_quarters, 1, 1000)
    return changes.under(tick, notes.duration_quarters * ticks_per_quarter, notes.pitch, tempo_bpm)
