"""Csound scores: a batch of 100 beside a batch of one, and how the cost grows with the notes.

python benchmarks/csound.py
"""

import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from timing import cpu_s

from melodia.deviations import Deviations
from melodia.formats.csound import csound_files, read_csound
from melodia.rendering import render

ORCHESTRA = "instr 1\nkenv linen p4, 0.01, p3, 0.05\nasig oscili kenv, cpspch(p5), 1\nout asig\nendin\n"


def save_score(path: Path, count: int, seed: int) -> None:
    """A tune in mixed values, with its orchestra beside it."""
    random = np.random.default_rng(seed)
    beats, keys = random.choice([0.25, 0.5, 0.5, 1], count), random.integers(48, 84, count)
    notes = zip(np.cumsum(beats) - beats, beats, keys, strict=True)
    lines = [f"i1 {start} {length} 8000 {key // 12 + 3}.{key % 12:02}" for start, length, key in notes]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["f1 0 4096 10 1", "t 0 100", *lines, "e\n"]))
    path.with_suffix(".orc").write_text(ORCHESTRA)


def music5_text(count: int) -> str:
    """A tune in mixed values as a MUSIC V list."""
    random = np.random.default_rng(0)
    lengths_s, keys = random.choice([0.15, 0.3, 0.3, 0.6], count), random.integers(48, 84, count)
    notes = zip(np.cumsum(lengths_s) - lengths_s, lengths_s, 440 * 2 ** ((keys - 69) / 12), strict=True)
    lines = [f" NOT {start:.2f} 1 {length} 500 {hz:.2f};" for start, length, hz in notes]
    instrument = " INS 0 1; OSC P5 P6 B2 F1 P30; OUT B2 B1; END;"
    return "\n".join([instrument, *lines, f" TER {lengths_s.sum():.2f};\n"])


def batch_s(folder: Path) -> tuple[float, float]:
    """The wall and processor time of a whole `melodia render`."""
    command = [sys.executable, "-m", "melodia", "render", str(folder), "-o", f"{folder}-out/"]
    wall_s, used_s = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - wall_s, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used_s


def read_and_write(path: Path) -> None:
    score = read_csound(path)
    none = Deviations.none(score)
    changed = Deviations(none.stretch + 0.1, none.pedal, none.shift_ms, none.level_db - 1, none.articulation)
    csound_files(render(score, changed), path.with_name("out.sco"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        save_score(root / "one" / "0.sco", 1000, 0)
        for seed in range(100):
            save_score(root / "hundred" / f"{seed}.sco", 1000, seed)
        one, hundred = (np.min([batch_s(root / f) for _ in range(3)], axis=0) for f in ("one", "hundred"))
        for kind, one_s, hundred_s in zip(("wall", "processor"), one, hundred, strict=True):
            print(
                f"{kind} time: one {one_s:.2f} s, a hundred {hundred_s:.2f} s, {hundred_s / one_s:.1f} times"
            )
        for count, repeats in ((1000, 20), (25_000, 2), (250_000, 1)):
            save_score(root / "sized.sco", count, 0)
            best_s = cpu_s(partial(read_and_write, root / "sized.sco"), repeats)
            print(f"read and write {count:,} notes: {1e6 * best_s / count:.1f} ms per thousand")


if __name__ == "__main__":
    main()
