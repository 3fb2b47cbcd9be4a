"""What the ways of taking turns share: an ear on the player, and voices on the output."""

from collections import deque
from collections.abc import Iterable, Mapping
from math import inf

import numpy as np

from melodia.formats.midi.codes import DRUM_CHANNEL
from melodia.jam.duet import Track
from melodia.jam.harmony import chord_of_keys
from melodia.jam.playing import TOGETHER_S, Playing, top_line
from melodia.jam.settings import Settings
from melodia.live.clock import Clock
from melodia.live.held import TrackedOutput, is_strike, key_of
from melodia.live.streams import Output, Timed
from melodia.performance import PlayedNotes

LONGEST_HOLD_S = 8.0  # a key held longer counts as silence, so that a lost note-off cannot mute the partner
COMPING_S = 2.0  # how long a chord stays in the ear after its keys come up
_COMPING_AMONG = 96  # latest strokes
TOO_LATE_S = 0.15  # after a stall, notes this overdue are left out rather than played in a heap


class Ear:
    """Follows the keys at and above the split, and hands over what was played on them."""

    def __init__(self, track: Track, settings: Settings) -> None:
        self._track = track
        self._split_pitch = settings.split_pitch
        self._control_keys = list(settings.keys or ())
        self._handed_over = 0
        self._struck_s = self._moved_s = -inf

    def is_line(self, key: tuple[int, int]) -> bool:
        """Whether a channel and pitch belong to the solo line."""
        channel, pitch = key
        return channel != DRUM_CHANNEL and pitch >= self._split_pitch and pitch not in self._control_keys

    def notice(self, time_s: float, message: bytes) -> None:
        """Take note that a key of the line went down or came up."""
        self._moved_s = time_s
        if is_strike(message):
            self._struck_s = time_s

    @property
    def silent_from_s(self) -> float:
        """When the line fell silent, or will count as silent if nothing changes."""
        is_sounding = any(map(self.is_line, self._track.down))
        return min(inf if is_sounding else self._moved_s, self._struck_s + LONGEST_HOLD_S)

    def take(self, now_s: float, before_s: float = inf) -> Playing:
        """The line played since the last call, with its first gap counted from time 0."""
        strokes = self._track.strokes(now_s, self._handed_over)
        count = int(np.searchsorted(strokes.onset_s, before_s))
        while 0 < count < len(strokes) and strokes.onset_s[count] - strokes.onset_s[count - 1] <= TOGETHER_S:
            count += 1  # a chord stays whole
        self._handed_over += count
        return top_line(self._music(strokes.take(slice(count))), self._split_pitch)

    def comped_chord(self, now_s: float) -> int:
        """The chord that the latest keys below the split spell, struck together or broken, or NO_CHORD."""
        strokes = self._music(self._track.strokes(now_s, max(len(self._track) - _COMPING_AMONG, 0)))
        strokes = strokes.take((strokes.pitch < self._split_pitch) & (strokes.release_s > now_s - COMPING_S))
        pitches: list[int] = []
        for row in reversed(range(len(strokes))):
            is_together = row + 1 < len(strokes) and np.ptp(strokes.onset_s[row : row + 2]) <= TOGETHER_S
            if len({pitch % 12 for pitch in pitches}) >= 3 and not is_together:
                break
            pitches.append(int(strokes.pitch[row]))
        return chord_of_keys(pitches)

    def _music(self, strokes: PlayedNotes) -> PlayedNotes:
        is_order = (strokes.pitch[:, None] == self._control_keys).any(axis=1)
        return strokes.take(~is_order & (strokes.part != DRUM_CHANNEL))


class Voice:
    """Sends messages when they are due, and writes them into the tracks of their channels."""

    def __init__(self, output: Output, clock: Clock, tracks: Mapping[int, Track]) -> None:
        self._output = output
        self._clock = clock
        self._tracks = tracks
        self._tracked = TrackedOutput(self)
        self._waiting: deque[Timed] = deque()

    @property
    def next_s(self) -> float:
        """When the next message is due."""
        return self._waiting[0][0] if self._waiting else inf

    @property
    def next_strike_s(self) -> float:
        """When the next key goes down."""
        return next((due_s for due_s, message in self._waiting if is_strike(message)), inf)

    def play(self, messages: Iterable[Timed], start_s: float) -> None:
        """Add messages, timed from `start_s`."""
        later = ((start_s + time_s, message) for time_s, message in messages)
        self._waiting = deque(sorted([*self._waiting, *later], key=lambda timed: timed[0]))

    def send_due(self, now_s: float) -> None:
        """Send all that is due."""
        while self.next_s <= now_s:
            due_s, message = self._waiting.popleft()
            if now_s - due_s < TOO_LATE_S if is_strike(message) else self._tracked.held.keys[key_of(message)]:
                self._tracked.send(message)

    def strike(self, messages: Iterable[bytes]) -> None:
        """Put keys down now. Messages played later, or `stop`, let them up."""
        for message in messages:
            self._tracked.send(message)

    def stop(self) -> None:
        """Let go of every key, and drop the rest."""
        self._waiting.clear()
        self._tracked.release()

    def send(self, message: bytes) -> None:
        """Send one message now."""
        self._output.send(message)
        self._tracks[key_of(message)[0]].follow(self._clock.now_s(), message)
