"""The engine: one loop that listens, thinks and plays, on any clock, input and output."""

from collections.abc import Callable

from melodia.formats.midi import codes
from melodia.jam.band import BAND_PARTS
from melodia.jam.duet import Duet
from melodia.jam.partner import Partner
from melodia.jam.settings import Settings
from melodia.jam.stage import Ear, Voice
from melodia.jam.turns import Gaps, Trading
from melodia.live.clock import Clock
from melodia.live.held import is_release, is_strike, key_of
from melodia.live.streams import Input, Output

LEARN_EVERY_S = 4.0  # also while the player goes on, so that no answer has much to catch up on
_SLICE_S = 0.02  # no slice of thinking starts this shortly before a note is due
_ROUNDING_S = 1e-9  # so that a wait never ends just short of its deadline
_MESSAGES_AT_ONCE = 32  # a flood of input must not stop the band


class _Stopwatch:
    """A clock that reads 0 at the start of the jam."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.origin_s = clock.now_s()

    def now_s(self) -> float:
        return self._clock.now_s() - self.origin_s

    def sleep_until(self, deadline_s: float) -> None:
        self._clock.sleep_until(deadline_s + self.origin_s)


class Engine:
    """A jam that starts now. Its times are seconds from then."""

    def __init__(
        self,
        partner: Partner,
        settings: Settings,
        clock: Clock,
        source: Input,
        output: Output,
        report: Callable[[str], None] = lambda line: None,
    ) -> None:
        self.partner = partner
        self.settings = settings
        self.clock = _Stopwatch(clock)
        self.duet = Duet(settings.tempo_bpm, settings.changes.beats_per_bar if settings.changes else 4)
        self.wants_saving = False
        self.orders = 0  # presses of the control keys
        self._source = source
        self._report = report
        self._ear = Ear(self.duet.player, settings)
        self._learn_s = LEARN_EVERY_S
        voice = Voice(output, self.clock, {settings.channel - 1: self.duet.partner})
        band_tracks = {part.channel: track for part, track in zip(BAND_PARTS, self.duet.band, strict=True)}
        self._voices = voice, Voice(output, self.clock, band_tracks)
        self.turns: Gaps | Trading
        if settings.changes:
            self.turns = Trading(partner, settings, self._ear, voice, settings.changes, self._voices[1])
            for part in BAND_PARTS:
                output.send(bytes([codes.PROGRAM | part.channel, part.program]))
        else:
            self.turns = Gaps(partner, settings, self._ear, voice)

    def run_until(self, deadline_s: float) -> None:
        """Jam until then."""
        while (now_s := self.clock.now_s()) < deadline_s:
            wake_s = deadline_s
            if all(voice.next_strike_s > now_s + _SLICE_S for voice in self._voices):
                wake_s = min(self._think(now_s), deadline_s)
            if self._listen(self.clock.now_s()):  # after a stall, the player may be back already
                wake_s = now_s
            for voice in self._voices:
                wake_s = min(wake_s, voice.next_s)
                voice.send_due(self.clock.now_s())
            self._listen(wake_s)

    def finish(self) -> None:
        """Fall silent, and learn what is left."""
        try:
            for voice in self._voices:
                voice.stop()
        finally:  # the output may be what has failed
            self.turns.learn(self.clock.now_s())

    def _think(self, now_s: float) -> float:
        """Do one slice of work, and say when there is more."""
        if now_s >= self._learn_s:
            self.turns.learn(now_s, before_s=now_s - LEARN_EVERY_S)
            self._learn_s = now_s + LEARN_EVERY_S
            return now_s
        return min(self.turns.step(now_s), self._learn_s)

    def _listen(self, until_s: float) -> bool:
        """Wait for messages, and say whether any came."""
        for heard in range(_MESSAGES_AT_ONCE):
            if not (received := self._source.receive(until_s + self.clock.origin_s + _ROUNDING_S)):
                return heard > 0
            self._hear(max(received[0] - self.clock.origin_s, 0), received[1])
            until_s = self.clock.now_s()
        return True

    def _hear(self, time_s: float, message: bytes) -> None:
        self.duet.player.follow(time_s, message)
        if (is_strike(message) or is_release(message)) and self._ear.is_line(key_of(message)):
            self._ear.notice(time_s, message)
            if is_strike(message) and isinstance(self.turns, Gaps):
                self.turns.player_strikes(time_s)
        elif is_strike(message) and key_of(message)[0] != codes.DRUM_CHANNEL:
            self._obey(message[1])

    def _obey(self, pitch: int) -> None:
        keys, turns = self.settings.keys, self.turns
        if keys is None:
            return
        self.orders += pitch in keys
        if pitch == keys.save:
            self.wants_saving = True
        elif pitch in (keys.good, keys.bad) and turns.answers:
            self.partner.critic.refine(turns.answers[-1].traits, is_good=pitch == keys.good)
            self._report("More like that." if pitch == keys.good else "Less like that.")
        elif pitch == keys.call and isinstance(turns, Gaps):
            turns.call()
        elif pitch == keys.play_back and isinstance(turns, Gaps):
            turns.play_back(self.clock.now_s())
