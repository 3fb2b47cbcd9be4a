"""Reading and writing MIDI files beside mido, and how the cost grows with the notes.

python benchmarks/midi_files.py
"""

import io
import tempfile
from functools import partial
from pathlib import Path

import mido
import numpy as np
from timing import cpu_s, peak_mb, with_growth

from melodia.deviations import Deviations
from melodia.formats.midi import midi_bytes, read_midi
from melodia.notes import Notes
from melodia.rendering import render
from melodia.score import Score


def export(count: int) -> bytes:
    """Mixed values down to 64ths, each cut a tick short."""
    random = np.random.default_rng(0)
    values = np.repeat(random.choice([1 / 16, 1 / 8, 1 / 4, 1 / 4, 1 / 2, 1], count // 4), 4)
    score = Score(Notes.build(np.cumsum(values) - values, values - 1 / 480, random.integers(40, 90, count)))
    return midi_bytes(render(score, Deviations.none(score)))


def copy_with_mido(path: Path) -> None:
    mido.MidiFile(path).save(file=io.BytesIO())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.mid"
        before: list[tuple[float, float] | None] = [None, None]
        for count, repeats in ((2_500, 9), (25_000, 3), (250_000, 1)):
            path.write_bytes(export(count))
            score = read_midi(path)
            works = partial(read_midi, path), partial(midi_bytes, render(score, Deviations.none(score)))
            costs = [(cpu_s(work, repeats), peak_mb(work)) for work in works]
            read, write = map(with_growth, costs, before)
            ratio = (costs[0][0] + costs[1][0]) / cpu_s(partial(copy_with_mido, path), repeats)
            print(f"{count:>7,} notes: read {read}, write {write}; together {ratio:.2f} of mido's copy")
            before = [*costs]


if __name__ == "__main__":
    main()
