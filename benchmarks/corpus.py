"""Every performer and every output over a corpus, checking what must always hold.

python benchmarks/corpus.py ../shared/corpus [--every 10]

No note is lost, no key or pedal sticks, time runs forward, nothing is NaN, and loudness is in range. Audio is
too slow for that, so the performers take turns on one score in AUDIO_EVERY. Faults are printed, and the exit
status is then 1.
"""

import argparse
import re
import sys
import tempfile
import wave
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from pathlib import Path

import mido
import numpy as np

import melodia
from melodia.devices import load_device
from melodia.formats.midi import file_messages, timed_messages
from melodia.note_table import note_table
from melodia.workers import in_workers

SCORES = ("flat.mid", "export.mid", "score.mxl")
PERFORMERS = [
    *({"net": name} for name in ("pianist", "feed-forward", "ecological", "ecological-predictive")),
    *({"preset": name} for name in ("piano", "baroque", "romantic", "swing", "kth")),
    *({"fuzzy_rules": name} for name in ("tuned", "kth")),
    {"mood": "angry", "variation": 1},
]
AUDIO_EVERY = 29
NOTE_OFF, NOTE_ON, CONTROLLER, PEDALS = 0x80, 0x90, 0xB0, (64, 66, 67)


def strokes(messages: Iterable[tuple[float, bytes]]) -> int:
    """The number of notes among timed messages whose keys and pedals all come up in good order."""
    struck_s, pedals, notes, now_s = {}, {}, 0, 0.0
    for time_s, message in messages:
        assert time_s >= now_s, "time runs backward"
        now_s, kind = time_s, message[0] & 0xF0
        if kind in (NOTE_ON, NOTE_OFF, CONTROLLER):
            status, number, value = message
            key = status & 15, number
            assert value < 128, "a value is out of range"
            if kind == NOTE_ON and value:
                assert key not in struck_s, "a key is struck while it is down"
                struck_s[key], notes = time_s, notes + 1
            elif kind != CONTROLLER:
                assert struck_s.pop(key, time_s) < time_s, "a note has no length"
            elif number in PEDALS:
                pedals[key] = value
    assert not struck_s and not any(pedals.values()), "a key or pedal is stuck"
    return notes


def midi(performance: melodia.Performance, folder: Path, **options: object) -> int:
    remarks = melodia.write(performance, folder / "out.mid", **options).notices
    joined = re.findall(r"joined to the note before: (\d+)", "\n".join(remarks))  # too fast for a device
    return strokes(file_messages(folder / "out.mid")) + sum(map(int, joined))


def midi_by_mido(performance: melodia.Performance, folder: Path) -> int:
    melodia.write(performance, folder / "out.mid")
    messages = list(mido.MidiFile(folder / "out.mid"))
    times_s = accumulate(message.time for message in messages)
    return strokes(zip(times_s, (message.bytes() for message in messages), strict=True))


def note_list(performance: melodia.Performance, path: Path, note: str, full_scale: float) -> int:
    """`note` is a pattern for one note, whose groups are its start, length and amplitude."""
    melodia.write(performance, path)
    start_s, length_s, amplitude = np.array(re.findall(note, path.read_text(), re.MULTILINE), float).T
    assert (np.diff(start_s, prepend=0) >= 0).all(), "time runs backward"
    assert ((length_s > 0) & np.isfinite(length_s)).all(), "a note has no length"
    assert ((amplitude > 0) & (amplitude <= full_scale)).all(), "an amplitude is out of range"
    return len(start_s)


def table(performance: melodia.Performance, _: Path) -> int:
    columns = note_table(performance)
    assert np.isfinite(list(columns.values())).all(), "NaN"
    assert (np.diff(performance.time_map.seconds) > 0).all(), "time runs backward"
    assert 1 <= columns["velocity"].min() <= columns["velocity"].max() <= 127, "a velocity is out of range"
    return len(columns["pitch"]) + len(performance.fixed_notes)


def audio(performance: melodia.Performance, folder: Path) -> None:
    melodia.write(performance, folder / "out.wav")
    with wave.open(str(folder / "out.wav")) as sound:
        assert sound.getnframes() / sound.getframerate() >= performance.duration_s, "the sound is cut short"
        samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    assert 1000 < max(int(samples.max()), -int(samples.min())) < 32767, "the sound is silent or clipped"


CSOUND_NOTE, MUSIC5_NOTE = r"^i[12] (\S+) (\S+) (\S+)", r"^ NOT (\S+) \d (\S+) (\S+)"
# Each returns the number of notes that it accounts for.
OUTPUTS = {
    "MIDI": midi,
    "fixed tempo": lambda played, folder: midi(played, folder, fixed_tempo=True),
    "Disklavier": lambda played, folder: midi(played, folder, device=load_device("disklavier")),
    "port": lambda played, _: strokes(timed_messages(played)),
    "sco": lambda played, folder: note_list(played, folder / "out.sco", CSOUND_NOTE, 1),
    "csd": lambda played, folder: note_list(played, folder / "out.csd", CSOUND_NOTE, 1),
    "MUSIC V": lambda played, folder: note_list(played, folder / "out.m5", MUSIC5_NOTE, 2047),
    "table": table,
}


@cache
def interpretation(performer: int) -> melodia.Interpretation:
    return melodia.interpret(**PERFORMERS[performer])


def check_score(numbered: tuple[int, Path]) -> tuple[Counter[str], list[str]]:
    """How often each output was made of this score, and the faults."""
    number, path = numbered
    score, made, faults = melodia.read_score(path), Counter[str](), []
    notes = len(score.notes) + len(score.fixed_notes)
    with tempfile.TemporaryDirectory() as folder:
        for performer, options in enumerate(PERFORMERS):
            performance, outputs = interpretation(performer).perform(score), dict(OUTPUTS)
            if performer == number % len(PERFORMERS):
                outputs["MIDI, read by mido"] = midi_by_mido
                outputs |= {"audio": audio} if number % AUDIO_EVERY == 0 else {}
            for name, output in outputs.items():
                made[name] += 1
                try:
                    written = output(performance, Path(folder))
                    assert written in (notes, None), f"{written} of {notes} notes"
                except (AssertionError, melodia.MelodiaError) as fault:
                    faults.append(f"{path} {options} {name}: {fault}")
    return made, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only one score in so many")
    parser.add_argument("--jobs", type=int)
    chosen = parser.parse_args()
    paths = sorted(path for name in SCORES for path in chosen.corpus.rglob(name))[:: chosen.every]
    made, fault_count = Counter[str](), 0
    with in_workers(check_score, list(enumerate(paths)), chosen.jobs) as results:
        for outputs, faults in results:
            made, fault_count = made + outputs, fault_count + len(faults)
            for fault in faults:
                print(fault, flush=True)
    print(f"{len(paths)} scores, {len(PERFORMERS)} performers, {made.total()} outputs, {fault_count} faults")
    print(", ".join(f"{name}: {count}" for name, count in made.items()))
    sys.exit(fault_count > 0)


if __name__ == "__main__":
    main()
