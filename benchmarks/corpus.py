"""Every performer and every kind of output over a corpus, checking what must always hold.

python benchmarks/corpus.py ../shared/corpus [EVERY]

Every score is played by the default and checked as MIDI. The other performers and outputs take turns, on
every score, or only on each EVERYth. The first fault of each case is printed, and the exit status is then 1.
"""

import sys
import tempfile
from collections import Counter
from itertools import cycle, product
from pathlib import Path

import mido
import numpy as np

import melodia
from melodia.devices import load_device

SCORES = ("flat.mid", "export.mid", "score.mxl")
PERFORMERS = [
    *({"preset": name} for name in ("piano", "baroque", "romantic", "swing", "kth")),
    *({"net": name} for name in ("feed-forward", "ecological", "ecological-predictive")),
    *({"fuzzy_rules": name} for name in ("tuned", "kth")),
    {"mood": "angry", "variation": 1},
]
OUTPUTS = [
    ("out.mid", {}),
    ("out.mid", {"fixed_tempo": True}),
    ("out.mid", {"device": load_device("disklavier")}),
    ("out.sco", {}),
    ("out.m5", {}),
]


def midi_notes(path: Path) -> int:
    """The number of notes in a file whose keys and pedals all come up in good order."""
    down, pedals, notes, events = set(), {}, 0, []
    for track in mido.MidiFile(path).tracks:
        events += zip(np.cumsum([message.time for message in track]).tolist(), track, strict=True)
    struck_at = {}
    for tick, message in sorted(events, key=lambda event: event[0]):
        key = getattr(message, "channel", None), getattr(message, "note", None)
        if message.type == "note_on" and message.velocity:
            assert key not in down, "a key is struck while it is down"
            down.add(key)
            notes, struck_at[key] = notes + 1, tick
        elif message.type in ("note_on", "note_off"):
            assert tick > struck_at[key], "a note has no length"
            down.discard(key)
        elif message.is_cc(64):
            pedals[message.channel] = message.value
    assert not down and not any(pedals.values()), "a key or pedal is stuck"
    return notes


def check(performance: melodia.Performance, out: Path, options: dict[str, object]) -> None:
    notes = performance.all_notes
    assert np.isfinite([notes.onset_s, notes.release_s, notes.level_db]).all(), "NaN"
    assert (np.diff(performance.time_map.seconds) > 0).all(), "time runs backward"
    remarks = melodia.write(performance, out, **options)
    written = midi_notes(out) if out.suffix == ".mid" else len(melodia.read_score(out).notes)
    is_explained = "device" in options and remarks != performance.score.notices
    assert written == len(notes) or is_explained, f"{written} of {len(notes)} notes"


def main() -> None:
    paths = sorted(path for name in SCORES for path in Path(sys.argv[1]).rglob(name))
    every = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    default, tally = melodia.interpret(), Counter()
    turns = cycle(product([(options, melodia.interpret(**options)) for options in PERFORMERS], OUTPUTS))
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(paths):
            score = melodia.read_score(path)
            cases = [(({}, default), OUTPUTS[0]), *([next(turns)] if number % every == 0 else [])]
            for (named, interpretation), (name, options) in cases:
                tally["renderings"] += 1
                try:
                    check(interpretation.perform(score), Path(folder, name), options)
                except (AssertionError, melodia.MelodiaError) as fault:
                    tally["faults"] += 1
                    print(f"{path} {named} {name} {list(options)}: {fault}", flush=True)
    print(f"{len(paths)} scores, {tally['renderings']} renderings, {tally['faults']} faults")
    sys.exit(tally["faults"] > 0)


if __name__ == "__main__":
    main()
