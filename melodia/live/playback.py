"""One pass through a schedule, on absolute deadlines."""

from bisect import bisect_left
from collections.abc import Callable

from melodia.formats.midi.codes import CONTROLLER, NOTE_OFF, RELEASE_VELOCITY, SYSEX
from melodia.live.clock import Clock
from melodia.live.held import is_pedal, is_strike, key_of
from melodia.live.schedule import Cue, Schedule, WrittenNote
from melodia.live.streams import Output

LONGEST_SLEEP_S = 0.02  # so that progress and commands are seen soon
LONGEST_CATCH_UP_S = 1.0  # after a longer stall, such as a closed lid, the music resumes where it was
_SWAP_REACH_S = 2.0  # no note is shifted further than this from its place in the score
_STEPWISE_CONTROLLERS = {0, 32, 6, 38, 96, 97, 98, 99, 100, 101}  # banks and parameters: every step counts


class Playback:
    """Where playing has got to. Not thread-safe: see Player."""

    def __init__(self, schedule: Schedule, output: Output, clock: Clock, from_quarters: float = 0.0) -> None:
        """Get ready to play the notes written at or after a position, with the programs and pedals there."""
        self._schedule, self._output, self._clock = schedule, output, clock
        self._struck = {note for note in schedule.onsets_s if note.onset_quarters < from_quarters}
        self._sounding: dict[tuple[int, int], WrittenNote] = {}
        start_s = float(schedule.time_map.to_seconds(from_quarters)) if from_quarters > 0 else 0.0
        onsets_s = (onset_s for note, onset_s in schedule.onsets_s.items() if note not in self._struck)
        start_s = min(start_s, next(onsets_s, start_s))
        self._next = _index_at(schedule, start_s)
        for message in _settings(schedule.cues[: self._next]).values():
            output.send(message)
        self._origin_s = clock.now_s() - start_s

    @property
    def position_s(self) -> float:
        """The time reached in the schedule."""
        return min(self._clock.now_s() - self._origin_s, self._schedule.duration_s)

    @property
    def position_quarters(self) -> float:
        """The place reached in the score."""
        return float(self._schedule.time_map.to_quarters(self.position_s))

    def run(self, on_progress: Callable[[float], None] = lambda _position_s: None) -> None:
        """Play to the end in this thread."""
        while (wake_s := self.send_due()) is not None:
            on_progress(self.position_s)
            self._clock.sleep_until(wake_s)

    def send_due(self) -> float | None:
        """Send all that is due. Returns the clock time at which to call again, or None at the end."""
        cues = self._schedule.cues
        while self._next < len(cues):
            now_s, deadline_s = self._clock.now_s(), self._origin_s + cues[self._next].time_s
            if now_s < deadline_s:
                return min(deadline_s, now_s + LONGEST_SLEEP_S)
            if now_s - deadline_s > LONGEST_CATCH_UP_S:
                self._origin_s += now_s - deadline_s
            self._send(cues[self._next])
            self._next += 1
        return None

    def swap(self, schedule: Schedule) -> None:
        """Go on from the same place in another performance of the score. Each note is still struck once."""
        old, now_s = self._schedule, self._clock.now_s()
        resume_s = float(schedule.time_map.to_seconds(self.position_quarters))
        # The new performance may strike a note earlier than the old one would have: step back for it.
        for cue in old.cues[self._next : _index_at(old, self.position_s + _SWAP_REACH_S)]:
            if cue.note in schedule.onsets_s and cue.note not in self._struck:
                resume_s = min(resume_s, schedule.onsets_s[cue.note])
        resume = _index_at(schedule, resume_s)
        past = schedule.cues[:resume]

        ended = {cue.note for cue in past if cue.note and not is_strike(cue.message)}
        for key, note in list(self._sounding.items()):
            if note in ended or note not in schedule.onsets_s:
                self._release(key)
        before, wanted = _settings(old.cues[: self._next]), _settings(past)
        for setting, message in before.items():
            if setting not in wanted and is_pedal(message) and message[2]:
                self._output.send(message[:2] + b"\0")
        for setting, message in wanted.items():
            if before.get(setting) != message:
                self._output.send(message)
        self._schedule, self._next, self._origin_s = schedule, resume, now_s - resume_s

    def _send(self, cue: Cue) -> None:
        if cue.note is None:
            self._output.send(cue.message)
            return
        key = key_of(cue.message)
        if not is_strike(cue.message):
            if self._sounding.get(key) == cue.note:
                del self._sounding[key]
                self._output.send(cue.message)
        elif cue.note not in self._struck:
            if key in self._sounding:
                self._release(key)
            self._struck.add(cue.note)
            self._sounding[key] = cue.note
            self._output.send(cue.message)

    def _release(self, key: tuple[int, int]) -> None:
        del self._sounding[key]
        self._output.send(bytes([NOTE_OFF | key[0], key[1], RELEASE_VELOCITY]))


def _index_at(schedule: Schedule, time_s: float) -> int:
    return bisect_left(schedule.cues, time_s, key=lambda cue: cue.time_s)


def _settings(cues: list[Cue]) -> dict[object, bytes]:
    """The messages, in order, that leave an instrument as these cues would, each under what it sets."""
    latest: dict[object, bytes] = {}
    steps = 0
    for message in (cue.message for cue in cues if cue.message[0] >= CONTROLLER):
        is_controller = message[0] & 0xF0 == CONTROLLER
        setting: object = message[: 2 if is_controller else 1]
        if message[0] >= SYSEX or (is_controller and message[1] in _STEPWISE_CONTROLLERS):
            setting = steps = steps + 1
        latest.pop(setting, None)
        latest[setting] = message
    return latest
