"""An audio preview, made by the `fluidsynth` program and a soundfont."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import wave
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from melodia.errors import MelodiaError
from melodia.files import refuse_overwrite, replacing, write_bytes
from melodia.formats.midi import midi_bytes
from melodia.formats.midi.codes import END_OF_TRACK_BYTES
from melodia.performance import Performance
from melodia.score import Event

SAMPLE_RATE_HZ = 44_100
TAIL_S = 2.0  # after the last release, for the sound to die away
PEAK = 0.89  # -1 dB of full scale
MAX_DURATION_S = 3 * 3600  # 1.9 GB: some programs read no WAV file over 2 GB

_CHANNELS = 2
_SILENCE = 1e-6  # fluidsynth's reverb idles a little above zero
_RAW_FLOATS = ("-T", "raw", "-O", "float", "-E", "little", "-r", str(SAMPLE_RATE_HZ))
_TO_OUTPUT = ("-i", "-q", "-F", "-", "-z", "512")  # quicker than the usual 64; 8192 would alter the sound
_BLOCK_SAMPLES = 2**16
_BEST_FIRST = ("musescore", "ms basic", "fluidr3_gm", "generaluser", "default", "timgm")
_INSTALL_PROGRAM = {
    "darwin": "brew install fluid-synth",
    "win32": "choco install fluidsynth",
}.get(sys.platform, "sudo apt install fluidsynth (or dnf, or pacman -S)")
_INSTALL_SOUNDFONT = (
    "sudo apt install fluid-soundfont-gm"
    if sys.platform == "linux"
    else "put a General MIDI .sf2 file, such as FluidR3_GM, in the folder soundfonts of your home folder"
)


def write_wav(performance: Performance, path: Path, soundfont: Path | None = None) -> None:
    """Write 16-bit stereo, normalised, and TAIL_S longer than the performance."""
    if performance.duration_s > MAX_DURATION_S:
        minutes, most = math.ceil(performance.duration_s / 60), MAX_DURATION_S // 3600
        raise MelodiaError(f"{path}: {minutes:,} minutes is over the limit of {most} hours for audio")
    soundfont = find_soundfont(soundfont)
    refuse_overwrite(path, soundfont)
    duration_s = performance.duration_s + TAIL_S
    samples = round(duration_s * SAMPLE_RATE_HZ) * _CHANNELS
    # The sound waits for its peak in a nameless file, which nothing can leave behind. The system's folder for
    # such files may lie in memory, so it is beside the output.
    with replacing(path) as scratch, tempfile.TemporaryFile(dir=path.parent) as raw:
        peak = _synthesise(_ending_at(performance, duration_s), soundfont, samples, raw)
        if peak < _SILENCE and len(performance.all_notes):
            raise MelodiaError(f"{path}: the soundfont {soundfont.name} gives no sound for these notes")
        gain = PEAK * 32767 / peak if peak >= _SILENCE else 0
        raw.seek(0)
        with scratch.open("wb") as file, wave.open(file, "wb") as out:
            out.setparams((_CHANNELS, 2, SAMPLE_RATE_HZ, samples // _CHANNELS, "NONE", ""))
            for block in _blocks(raw, samples):
                out.writeframesraw(np.rint(block * gain).astype(np.int16).tobytes())


def find_soundfont(chosen: Path | None = None) -> Path:
    """The chosen soundfont, checked, or else the best one installed."""
    _program()  # named first, since installing it usually brings a soundfont too
    if chosen is None:
        installed = [path for folder in soundfont_folders() for path in sorted(folder.glob("*.[sS][fF][23]"))]
        chosen = min(filter(Path.is_file, installed), key=_rank, default=None)
    if chosen is None:
        raise MelodiaError(f"no soundfont found: {_INSTALL_SOUNDFONT}, or name one with --soundfont")
    try:
        with chosen.open("rb") as file:
            header = file.read(12)
    except OSError as error:
        raise MelodiaError(f"{chosen}: cannot read it: {error.strerror}") from error
    if (header[:4], header[8:]) != (b"RIFF", b"sfbk"):
        raise MelodiaError(f"{chosen}: not a soundfont (.sf2 or .sf3)")
    return chosen


def soundfont_folders() -> list[Path]:
    """Where users, package managers and MuseScore put soundfonts, on any system."""
    home = ("soundfonts", ".local/share/soundfonts", "Library/Audio/Sounds/Banks")
    prefixes = ("/usr", "/usr/local", "/opt/homebrew", "/opt/local", sys.prefix)
    shares = ("share/soundfonts", "share/sounds/sf2", "share/sounds/sf3", "share/fluid-synth/sf2")
    others = (
        "/Library/Audio/Sounds/Banks",
        "/Applications/MuseScore 4.app/Contents/Resources/sound",
        "C:/soundfonts",
        "C:/ProgramData/soundfonts",
        "C:/Program Files/MuseScore 4/sound",
    )
    folders = [Path.home() / name for name in home]
    folders += [Path(prefix, share) for prefix in prefixes for share in shares]
    return [folder for folder in folders + [Path(name) for name in others] if folder.is_absolute()]


def fluidsynth_command(soundfont: Path, *options: str) -> list[str]:
    """The arguments that start fluidsynth with this soundfont alone, whatever its name."""
    settings = ("-f", os.devnull, "-o", "synth.polyphony=1024")  # no user configuration; room for the pedal
    return [_program(), "--no-midi-in", "--chorus", "0", *settings, *options, str(soundfont.absolute())]


def check_soundfont_loaded(soundfont: Path, fluidsynth_said: str) -> None:
    """Raise if fluidsynth could not load the font. It carries on with another, and exits with 0."""
    if "Failed to load" in fluidsynth_said or "not a SoundFont or MIDI file" in fluidsynth_said:
        raise MelodiaError(f"{soundfont}: fluidsynth cannot load this soundfont; it may be damaged")


def _program() -> str:
    if program := shutil.which("fluidsynth"):
        return program
    raise MelodiaError(f"sound needs the fluidsynth program: {_INSTALL_PROGRAM}")


def _rank(soundfont: Path) -> int:
    """General MIDI fonts that are known come first: any other might hold only an organ."""
    name = soundfont.name.lower()
    return next((rank for rank, known in enumerate(_BEST_FIRST) if known in name), len(_BEST_FIRST))


def _ending_at(performance: Performance, end_s: float) -> Performance:
    """The performance with its last event just after `end_s`, since fluidsynth stops at the last event."""
    end_quarters = float(performance.time_map.to_quarters(end_s + 0.1))
    events = [event for event in performance.score.events if event.onset_quarters < end_quarters]
    score = replace(performance.score, events=(*events, Event(end_quarters, 0, END_OF_TRACK_BYTES)))
    return replace(performance, score=score)


def _synthesise(performance: Performance, soundfont: Path, samples: int, raw: IO[bytes]) -> float:
    """Write that many samples as floats, and return their peak."""
    peak = 0.0
    with tempfile.TemporaryDirectory(prefix="melodia-") as folder, tempfile.TemporaryFile() as errors:
        midi = Path(folder, "in.mid")
        write_bytes(midi, midi_bytes(performance, fixed_tempo=True, single_track=True))
        command = [*fluidsynth_command(soundfont, *_RAW_FLOATS, *_TO_OUTPUT), str(midi)]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as synth:
            assert synth.stdout
            try:
                for block in _blocks(synth.stdout, samples):
                    peak = max(peak, float(np.abs(block).max()))
                    raw.write(block.data)
            finally:
                synth.kill()
        errors.seek(0)
        said = errors.read().decode(errors="replace")
    check_soundfont_loaded(soundfont, said)
    if raw.tell() < 4 * samples:
        cause = said.strip().rpartition("\n")[2] or f"exit status {synth.returncode}"
        raise MelodiaError(f"fluidsynth stopped early: {cause}")
    return peak


def _blocks(floats: IO[bytes], samples: int) -> Iterator[NDArray[np.float32]]:
    """That many samples, or as many as there are."""
    while count := len(block := floats.read(4 * min(samples, _BLOCK_SAMPLES))) // 4:
        samples -= count
        yield np.frombuffer(block, "<f4", count)
