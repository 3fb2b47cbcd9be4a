"""Alignment against a corpus's tables: F-score and speed.

    python benchmarks/alignment.py ../shared/corpus/dev [--score export.mid] [--every 5] [--commands]

Notes of equal onset and pitch count as one. Notes that the table lacks, such as played-out ornaments, are
left out, and so are pieces whose score does not have the table's notes in the table's places.
"""

import argparse
import csv
import gzip
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats import read_score
from melodia.formats.midi import read_take
from melodia.takes import align
from melodia.takes.pairs import listed_onsets

Place = tuple[int, int]  # onset in 48ths of a quarter, and pitch
LEAST_SHARED_NOTES = 0.9


def place(onset_quarters: float, pitch: int) -> Place:
    return round(48 * onset_quarters + 0.01), pitch


def read_table(piece: Path) -> tuple[set[Place], dict[str, dict[Place, list[float]]]]:
    """The written notes, and for each take the seconds at which they were struck."""
    with gzip.open(piece / "alignment.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    places = [place(float(row["onset"]), int(row["pitch"])) for row in rows]
    takes: dict[str, dict[Place, list[float]]] = {name: {} for name in rows[0] if name.endswith(".mid")}
    for name, struck in takes.items():
        for where, row in zip(places, rows, strict=True):
            if row[name]:
                struck.setdefault(where, []).append(float(row[name]) / 1000)
    return set(places), takes


def f_score(ours: dict[Place, float], theirs: dict[Place, list[float]]) -> float:
    agreed = sum(
        any(abs(time_s - other) < 0.002 for other in theirs.get(key, [])) for key, time_s in ours.items()
    )
    return 2 * agreed / (len(ours) + len(theirs))


def command_seconds(score: Path, take: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(
            ["melodia", "align", score, take, "-o", f"{folder}/a.csv"], check=True, capture_output=True
        )
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--score", default="flat.mid", help="which of each piece's scores to align to")
    parser.add_argument("--every", type=int, default=1, help="use only every so many pieces")
    parser.add_argument("--commands", action="store_true", help="also time `melodia align` as a process")
    options = parser.parse_args()
    scores, notes, align_s, command_s = [], 0, 0.0, 0.0
    for path in sorted(options.corpus.glob(f"*/{options.score}"))[:: options.every]:
        score, (written, takes) = read_score(path), read_table(path.parent)
        places = list(map(place, listed_onsets(score.notes), score.notes.pitch))
        if len(written.intersection(places)) < LEAST_SHARED_NOTES * len(written):
            print(f"{path.parent.name:60} not the table's notes")
            continue
        for name, theirs in takes.items():
            take, start = read_take(path.parent / "takes" / name), time.process_time()
            try:
                struck_s = align(score, take, name).pick(take.notes.onset_s)
            except MelodiaError as error:
                print(error)
                scores.append(0.0)
                continue
            align_s += time.process_time() - start
            notes += len(take.notes)
            ours = {
                key: s for key, s in zip(places, struck_s, strict=True) if key in written and np.isfinite(s)
            }
            scores.append(f_score(ours, theirs))
            if options.commands:
                command_s += command_seconds(path, path.parent / "takes" / name)
        print(f"{path.parent.name:60} F {np.mean(scores[-len(takes) :]):.4f}")
    print(f"{len(scores)} takes: mean F {np.mean(scores):.4f}, median {np.median(scores):.4f}")
    print(f"{notes / align_s:,.0f} notes a second of processor time")
    if options.commands:
        print(f"{notes / command_s:,.0f} notes a second as whole processes")


if __name__ == "__main__":
    main()
