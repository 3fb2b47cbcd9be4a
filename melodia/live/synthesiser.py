"""Sound from the computer itself: a running `fluidsynth`, driven through its command shell."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from melodia.errors import MelodiaError
from melodia.formats.audio import check_soundfont_loaded, find_soundfont, fluidsynth_command
from melodia.formats.midi.codes import CONTROLLER, NOTE_OFF, NOTE_ON, PITCH_BEND, PROGRAM
from melodia.live.held import TrackedOutput, releasing
from melodia.live.streams import DisconnectedError

# fluidsynth's own choice first. On Linux that is ALSA, which a sound server may have taken.
AUDIO_OPTIONS: tuple[Sequence[str], ...] = (
    ((), ("-a", "pulseaudio"), ("-a", "jack", "-j")) if sys.platform == "linux" else ((),)
)
_COMMANDS = {
    NOTE_OFF: "noteoff {} {}",
    NOTE_ON: "noteon {} {} {}",
    CONTROLLER: "cc {} {} {}",
    PROGRAM: "prog {} {}",
}
_READY = "melodia-is-ready"


class Synthesiser:
    """A fluidsynth process as an output. Its shell has no words for pressure or system messages."""

    def __init__(self, command: list[str]) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=os.environ | {"JACK_NO_START_SERVER": "1"},
            start_new_session=True,  # Ctrl-C is ours to handle; it ends when its input does
        )
        assert self._process.stdin and self._process.stdout
        self._commands, self._replies = self._process.stdin, self._process.stdout

    def wait_until_ready(self) -> str | None:
        """What fluidsynth said while starting, or None if it gave up."""
        with suppress(OSError):
            self._commands.write(f"echo {_READY}\n".encode())
        said = ""
        for line in self._replies:
            said += line.decode(errors="replace")
            if _READY in said:
                Thread(target=self._discard_replies, daemon=True).start()
                return said
        return None

    def send(self, message: bytes) -> None:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind == PITCH_BEND:
            line = f"pitch_bend {channel} {message[2] << 7 | message[1]}"
        elif kind in _COMMANDS:
            line = _COMMANDS[kind].format(channel, *message[1:])
        else:
            return
        try:
            self._commands.write(f"{line}\n".encode())
        except OSError as error:
            raise DisconnectedError("fluidsynth has stopped") from error

    def close(self) -> None:
        """End the process."""
        self._commands.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()

    def _discard_replies(self) -> None:
        with self._replies:
            while self._replies.read(2**16):  # a full pipe would stall it
                pass


@contextmanager
def open_synthesiser(
    soundfont: Path | None = None, audio_options: Sequence[Sequence[str]] = AUDIO_OPTIONS
) -> Iterator[TrackedOutput]:
    """Start fluidsynth with the first of the audio options that works."""
    soundfont = find_soundfont(soundfont)
    for options in audio_options:
        synthesiser = Synthesiser(fluidsynth_command(soundfont, "--gain", "0.7", *options))
        try:
            if (said := synthesiser.wait_until_ready()) is not None:
                check_soundfont_loaded(soundfont, said)
                with releasing(synthesiser) as output:
                    yield output
                return
        finally:
            synthesiser.close()
    raise MelodiaError("fluidsynth found no sound output: play to a MIDI port, or render a .wav file")
