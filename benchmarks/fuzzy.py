"""A repeated fuzzy render against a rule render, whole process, and how the fuzzy performer grows.

python benchmarks/fuzzy.py [SCORE]
"""

import os
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import cpu_s, peak_mb, with_growth

import melodia
from melodia.formats.text import parse_text_score

TWO_BARS = """rh: !p (c5/8 d e f) g/4' 3{a/8 g f} | !f [e5 g c]/2~ [e5 g c]/4 d> |
lh: c3/4 [e3 g] g2 b2 | c3/2 g2 |
"""
NOTES_IN_TWO_BARS = 19
RUNS = 9
OPTIONS = ("--preset piano", "--fuzzy", "--fuzzy-rules kth", "--fuzzy --mood sad", "--net pianist --mood sad")


def process_s(score: Path, options: str, folder: Path) -> float:
    command = [sys.executable, "-m", "melodia", "render", score, "-o", folder / "out.mid", *options.split()]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        command, check=True, capture_output=True, env=environment | {"XDG_CACHE_HOME": str(folder)}
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_process(folder: Path) -> None:
    if len(sys.argv) > 1:
        score = Path(sys.argv[1])
    else:
        score = folder / "usual.mid"
        melodia.write(melodia.perform(parse_text_score(TWO_BARS * 132), amount=0), score)
    runs = [{options: process_s(score, options, folder) for options in OPTIONS} for _ in range(RUNS)]
    best = {options: min(run[options] for run in runs) for options in OPTIONS}
    for options, seconds in best.items():
        ratio = seconds / best[OPTIONS[0]]
        print(
            f"{options:26}{1000 * seconds:5.0f} ms  x{ratio:.2f}  (the first time {runs[0][options]:.2f} s)"
        )


def growth() -> None:
    interpretation, before = melodia.interpret(fuzzy=True, mood="sad"), None
    for notes in (2_500, 25_000, 250_000):
        score = parse_text_score(TWO_BARS * (notes // NOTES_IN_TWO_BARS))
        work = partial(interpretation.perform, score)
        now = cpu_s(work), peak_mb(work)
        print(f"{len(score.notes):>7,} notes: {with_growth(now, before)}")
        before = now


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        whole_process(Path(scratch))
    growth()
