"""Every command that works on files, through the command line and through Python, on four sizes of music.

python benchmarks/commands.py [WORD ...] [--sizes 30,2500]

Words choose cases by name. The music is generated. A command's time is of the whole process, also as a ratio
to copying a MIDI file of that size with mido. Python's is of the call alone, after a small one has loaded
the code. `playback.py`, `studio.py` and `jam.py` time what happens live.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

COPY = "import numpy, mido; mido.MidiFile('score.mid').save('copy.mid')"
PRELUDE = """
import os, time
from pathlib import Path
from melodia import *
from melodia import explanation, jam, takes
from melodia.devices import load_device
from melodia.formats.midi import read_take
from melodia.jam.varying import vary_rhythm
from melodia.nets.net import load_net
from melodia.training.pattern_table import write_patterns
from melodia.training.patterns import take_patterns
from melodia.training.adapting import adapt
from melodia.rules import fitting, load_preset
from melodia.views import chart, figure, terminal
S, T, P = "score.mid", Path("takes/piece/take.mid"), lambda: takes.load_pieces(Path("takes")).pieces
"""
TAKE = "takes/piece/take.mid"
# Each case's arguments, the same work in Python, and the most notes that it is given.
CASES = {
    "render": ("render score.mid -o out.mid", "write(perform(S), 'out.mid')", None),
    "render rules": (
        "render score.mid --preset piano -o out.mid",
        "write(perform(S, preset='piano'), 'out.mid')",
        None,
    ),
    "render fuzzy": ("render score.mid --fuzzy -o out.mid", "write(perform(S, fuzzy=True), 'out.mid')", None),
    "render ecological": (
        "render score.mid --net ecological -o out.mid",
        "write(perform(S, net='ecological'), 'out.mid')",
        None,
    ),
    "render musicxml": (
        "render score.musicxml -o out.mid",
        "write(perform('score.musicxml'), 'out.mid')",
        None,
    ),
    "render csound": ("render score.sco -o out.sco", "write(perform('score.sco'), 'out.sco')", None),
    "render device": (
        "render score.mid --device disklavier -o out.mid",
        "write(perform(S), 'out.mid', device=load_device('disklavier'))",
        None,
    ),
    "render audio": ("render score.mid -o out.wav", "write(perform(S), 'out.wav')", 2_500),
    "explain": (
        "explain score.mid --bars 1",
        "explanation.explain_bars(read_score(S), interpret(), '1')",
        None,
    ),
    "plot": (
        "plot score.mid -o out.png",
        "figure.write_figure(chart.chart_of(read_score(S), interpret()), Path('out.png'))",
        None,
    ),
    "align": (f"align score.mid {TAKE} -o out.csv", "takes.align(read_score(S), read_take(T), 'take')", None),
    "compare": (f"compare {TAKE} {TAKE} --score score.mid", "takes.compare(read_take(T), P()[0])", None),
    "fit-rules": ("fit-rules takes -o out.toml", "fitting.fit_rules(P(), load_preset('piano'))", None),
    "patterns": (
        "patterns takes -o out.csv",
        "write_patterns(map(take_patterns, P()), Path('out.csv'), lambda done: None)",
        None,
    ),
    "train-net": ("train-net takes -o out.npz", "adapt(load_net('pianist'), P())", None),
    "vary": ("vary score.mid -o out.mid", "vary_rhythm(read_score(S), 0.5, 0)", 2_500),
    "jam": (
        f"jam --from {TAKE} --no-memory -o out.mid",
        "partner = jam.Partner(jam.load_model().weights, jam.read_rewards(), interpret(), jam.Remembered())\n"
        "jam.jam_with_take(partner, jam.Settings(), read_take(T))",
        25_000,
    ),
}


def prepare(folder: Path, notes: int) -> Path:
    """A folder with the music as MIDI, MusicXML and Csound, and a take of it."""
    from csound import save_score
    from notation import score_text

    import melodia
    from rules import two_hands

    folder, score = folder / str(notes), two_hands(notes)
    for path in (folder / "score.mid", folder / "takes/piece/score.mid"):
        melodia.write(melodia.perform(score, amount=0), path)
    melodia.write(melodia.perform(score, preset="romantic", variation=1), folder / TAKE, fixed_tempo=True)
    (folder / "score.musicxml").write_text(score_text(notes))
    save_score(folder / "score.sco", notes, 0)
    return folder


def run(folder: Path, *arguments: str) -> tuple[float, float, str]:
    """A Python process's wall time, its peak memory in MB and its output."""
    with tempfile.TemporaryFile("w+") as output:
        start_s = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        return wall_s, usage.ru_maxrss / 1024, output.read()


def best(folder: Path, *arguments: str) -> tuple[float, float, str]:
    """The quickest of as many runs, up to seven, as start within two seconds."""
    runs = [run(folder, *arguments)]
    while len(runs) < 7 and sum(wall_s for wall_s, *_ in runs) < 2:
        runs.append(run(folder, *arguments))
    return min(runs)


def call_s(call: str, small: Path, folder: Path) -> float:
    lines = [PRELUDE, call, f"os.chdir({str(folder)!r})", "start_s = time.perf_counter()", call]
    return float(run(small, "-c", "\n".join([*lines, "print(time.perf_counter() - start_s)"]))[2].split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--sizes", default="30,2500,25000,250000")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory is never below its parent's
            sizes = map(int, chosen.sizes.split(","))
            folders = {size: apart.submit(prepare, Path(name), size).result() for size in sizes}
            small = apart.submit(prepare, Path(name, "warm-up"), 60).result()
        copy_s = {size: best(folder, "-c", COPY)[0] for size, folder in folders.items()}
        print("mido's copy: " + ", ".join(f"{size:,} notes {each:.3f} s" for size, each in copy_s.items()))
        print(f"{'':18}{'notes':>8}{'command s':>11}{'to copy':>9}{'peak MB':>9}{'Python s':>10}")
        for case, (arguments, call, most_notes) in CASES.items():
            for size, folder in folders.items():
                if (not chosen.words or case in chosen.words) and size <= (most_notes or size):
                    wall_s, peak_mb, _ = best(folder, "-m", "melodia", *arguments.split())
                    row = f"{wall_s:11.3f}{wall_s / copy_s[size]:9.2f}{peak_mb:9.0f}"
                    print(f"{case:18}{size:8,}{row}{call_s(call, small, folder):10.3f}", flush=True)


if __name__ == "__main__":
    main()
