"""A take as it is being played, kept on disk as a complete MIDI file."""

import os
import re
import struct
from pathlib import Path

from mido.midifiles.meta import encode_variable_int

from melodia.errors import MelodiaError
from melodia.files import replacing
from melodia.formats.midi import codes
from melodia.free_names import free_name
from melodia.live.held import Held, is_strike
from melodia.wording import counted

TICKS_PER_QUARTER = 960
QUARTER_US = 500_000
LONGEST_HOLD_S = 10.0  # for keys still down when the messages stop, as they do if a cable is pulled

_TICKS_PER_S = TICKS_PER_QUARTER * 1e6 / QUARTER_US
_HEADER = struct.pack(">4sIHHH", b"MThd", 6, 0, 1, TICKS_PER_QUARTER)
_TEMPO = codes.meta(codes.TEMPO, QUARTER_US.to_bytes(3))
_IS_PERFORMANCE = codes.meta(codes.SEQUENCER_SPECIFIC, codes.PERFORMED_BY_MELODIA)


class Take:
    """Channel messages in the order they came, timed from the first."""

    def __init__(self, path: Path) -> None:
        """Claim a new file, so that no earlier take is replaced and a bad path fails before the playing."""
        self.path = path
        self.note_count = 0
        self.duration_s = 0.0
        self._start_s: float | None = None
        self._track = bytearray(b"\0" + _TEMPO + b"\0" + _IS_PERFORMANCE)
        self._held = Held()
        self._saved, self._saved_notes = b"", 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(path):
                free = free_name(path.parent, re.sub(r"-\d+$", "", path.stem), path.suffix)
                raise MelodiaError(f"{path}: exists, and a take replaces nothing; {free.name} is free")
            path.touch(exist_ok=False)
        except OSError as error:
            raise MelodiaError(f"{path}: cannot write it: {error.strerror}") from error
        try:
            self.save(0.0)
        except MelodiaError:
            path.unlink()
            raise

    def add(self, time_s: float, message: bytes) -> None:
        """Append a message that arrived at a clock time."""
        if self._start_s is None:
            self._start_s = time_s
        time_s = max(time_s - self._start_s, self.duration_s)
        self._track += self._delta(time_s) + message
        self.duration_s = time_s
        self.note_count += is_strike(message)
        self._held.follow(message)

    def save(self, now_s: float) -> None:
        """Replace the file, atomically, with all that has been played. What is still down comes up now."""
        data = self._file_bytes(now_s)
        if data != self._saved:
            with replacing(self.path) as scratch, scratch.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            self._saved, self._saved_notes = data, self.note_count

    def close(self, now_s: float) -> None:
        """Save for the last time, or give up the file if it holds no note."""
        try:
            if self.note_count:
                self.save(now_s)
        except MelodiaError as error:
            played = counted(self.note_count, "note")
            raise MelodiaError(f"{error}; {self._saved_notes:,} of {played} saved") from error
        finally:
            if not self._saved_notes:
                self.path.unlink(missing_ok=True)

    def _file_bytes(self, now_s: float) -> bytes:
        releases = self._held.releases()
        track = bytes(self._track)
        if releases and self._start_s is not None:
            held_s = min(max(now_s - self._start_s - self.duration_s, 0), LONGEST_HOLD_S)
            track += self._delta(self.duration_s + held_s) + b"\0".join(releases)
        track += b"\0" + codes.END_OF_TRACK_BYTES
        return _HEADER + struct.pack(">4sI", b"MTrk", len(track)) + track

    def _delta(self, time_s: float) -> bytes:
        ticks = round(time_s * _TICKS_PER_S) - round(self.duration_s * _TICKS_PER_S)
        return bytes(encode_variable_int(min(ticks, codes.MAX_DELTA_TICKS)))
