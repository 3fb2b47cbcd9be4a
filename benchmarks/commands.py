"""Every command, through the command line and through Python, on four sizes of generated music.

python benchmarks/commands.py [CASE ...] [--sizes 30,2500]

A command's time is of the whole process, also as a ratio to copying a MIDI file of that size with mido.
Python's is of the call alone, after a small one has loaded the code. Growth is over the size before, where
that is a tenth. Besides the cases of `cases.py` there are `start`, `partitura` and `batch`. `playback.py`,
`studio.py` and `jam.py` time what happens live.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cases import CASES, WITHOUT_INPUT, Case, prepare

COPY = ("-c", "import numpy, mido; mido.MidiFile('score.mid').save('copy.mid')")
PARTITURA = ("-c", "import partitura; partitura.load_score('score.musicxml')")
USUAL_NOTES, BATCH_SCORES = 2_500, 200


class Run(NamedTuple):
    """What a process cost, and what it printed."""

    wall_s: float
    peak_mb: float
    output: str


def run(folder: Path, arguments: tuple[str, ...], ends_with: str = "") -> Run:
    """Run Python. Like an installed program, it may keep its bytecode."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as output:
        start_s = time.perf_counter()
        command = [sys.executable, *arguments]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        output.seek(0)
        done = Run(wall_s, usage.ru_maxrss / 1024, output.read())
    if process.returncode and not (ends_with and ends_with in done.output):
        sys.exit(done.output)
    return done


def best(folder: Path, *rivals: tuple[str, ...], ends_with: str = "", within_s: float = 3) -> list[Run]:
    """Each one's quickest run in up to nine rounds. They take turns, since a machine's speed drifts."""
    rounds, until_s = [], time.perf_counter() + within_s
    while not rounds or (len(rounds) < 9 and time.perf_counter() < until_s):
        rounds.append([run(folder, arguments, ends_with) for arguments in rivals])
    return [min(runs) for runs in zip(*rounds, strict=True)]


def melodia(arguments: str) -> tuple[str, ...]:
    return "-m", "melodia", *arguments.split()


def python_call(case: Case, small: Path, folder: Path) -> Run:
    warm_up = ["import os, time", case.imports, case.call, f"os.chdir({str(folder)!r})"]
    timed = ["start_s = time.perf_counter()", case.call, "print(time.perf_counter() - start_s)"]
    done = run(small, ("-c", "\n".join([*warm_up, *timed])))
    return done._replace(wall_s=float(done.output.split()[-1]))


def columns(now: Run | None, before: Run | None) -> str:
    """Seconds, megabytes and the growth of both."""
    growth = f"{now.wall_s / before.wall_s:7.1f}{now.peak_mb / before.peak_mb:6.1f}" if now and before else ""
    return f"{f'{now.wall_s:9.3f}{now.peak_mb:7.0f}{growth}' if now else '':29}"


def time_case(name: str, case: Case, folders: dict[int, Path], small: Path, copy_s: dict[int, float]) -> None:
    commands, calls = {}, {}
    for size in (size for size in folders if size <= case.most_notes):
        if case.arguments:
            [commands[size]] = best(folders[size], melodia(case.arguments), ends_with=case.ends_with)
        calls[size] = python_call(case, small, folders[size])
        ratio = f"{commands[size].wall_s / copy_s[size]:.2f}" if commands else ""
        costs = "".join(columns(runs.get(size), runs.get(size / 10)) for runs in (commands, calls))
        print(f"{name:18}{size:8,}{ratio:>8}{costs}".rstrip(), flush=True)


def time_start(folder: Path) -> None:
    bare, *runs = best(folder, ("-c", "pass"), *map(melodia, WITHOUT_INPUT), within_s=10)
    for name, done in zip(WITHOUT_INPUT, runs, strict=True):
        print(f"{name}: {done.wall_s:.3f} s, {done.peak_mb:.0f} MB; bare Python takes {bare.wall_s:.3f} s")
    ours, copy = best(folder, melodia(CASES["render"].arguments), COPY, within_s=10)
    print(f"A usual render takes {ours.wall_s / copy.wall_s:.2f} times mido's copy")


def time_partitura(folder: Path) -> None:
    if find_spec("partitura") is None:
        print("partitura is not installed")
        return
    ours, theirs = best(folder, melodia(CASES["render musicxml"].arguments), PARTITURA, within_s=10)
    print(f"A usual MusicXML render takes {ours.wall_s / theirs.wall_s:.2f} times partitura's loading")


def time_batch(folder: Path) -> None:
    (folder / "batch").mkdir()
    for number in range(BATCH_SCORES):
        shutil.copy(folder / "score.mid", folder / f"batch/{number}.mid")
    one, two = best(folder, *(melodia(f"render batch -o out/ --jobs {jobs}") for jobs in (1, 2)), within_s=45)
    rates = (f"{BATCH_SCORES * USUAL_NOTES / done.wall_s:,.0f}" for done in (one, two))
    print("A batch plays {} notes a second on one core and {} on two:".format(*rates), end=" ")
    print(f"{one.wall_s / two.wall_s:.2f} times as many")


RATIOS = {"start": time_start, "partitura": time_partitura, "batch": time_batch}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=[*RATIOS, *CASES])
    parser.add_argument("--sizes", default="30,2500,25000,250000")
    chosen = parser.parse_args()
    if unknown := set(chosen.cases) - {*RATIOS, *CASES}:
        parser.error(f"no case {unknown.pop()!r}; choose from {', '.join([*RATIOS, *CASES])}")
    cases = {name: CASES[name] for name in chosen.cases if name in CASES}
    with tempfile.TemporaryDirectory() as root:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory is never below its parent's
            sizes = map(int, chosen.sizes.split(",")) if cases else ()
            folders = {size: apart.submit(prepare, Path(root), size).result() for size in sizes}
            small, usual = (apart.submit(prepare, Path(root, "other"), n).result() for n in (60, USUAL_NOTES))
        for name in filter(RATIOS.__contains__, chosen.cases):
            RATIOS[name](usual)
        if cases:
            copy_s = {size: best(folder, COPY)[0].wall_s for size, folder in folders.items()}
            print("mido's copy: " + ", ".join(f"{size:,} notes {s:.3f} s" for size, s in copy_s.items()))
            print(f"{'':34}{'command':>9}{'Python':>29}")
            print(f"{'':18}{'notes':>8}{'to copy':>8}" + f"{'s':>9}{'MB':>7}{'growth':>13}" * 2)
        for name, case in cases.items():
            time_case(name, case, folders, small, copy_s)


if __name__ == "__main__":
    main()
