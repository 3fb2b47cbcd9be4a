"""The two ways of taking turns: filling the player's gaps, and trading bars over a band."""

from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from melodia.formats.midi.codes import NOTE_ON
from melodia.jam.band import BAND_PARTS, Band
from melodia.jam.changes import Changes
from melodia.jam.expression import key_messages, strokes_of
from melodia.jam.partner import Answer, Partner
from melodia.jam.playing import LONGEST_GAP_S, Playing
from melodia.jam.riffs import mirrored
from melodia.jam.settings import Settings
from melodia.jam.solo import TICKS_PER_BEAT
from melodia.jam.stage import Ear, Voice
from melodia.jam.work import Draft, Work
from melodia.live.streams import Timed
from melodia.score import Part
from melodia.table import Floats

THINK_IN_GAP_S = 0.2  # before the answer is due; any sooner, and most answers would be thrown away
THINK_AHEAD_S, THINK_AHEAD_PER_BEAT_S = 0.2, 0.005  # before a turn over the band
LONGEST_REPLAY_S = 30.0
LONGEST_REPLAYED_GAP_S = 2.5
_LEAN_S = 0.05  # room for a first note that comes just ahead of its beat


class Reply(NamedTuple):
    """Something ready to play. An echo or a play-back has no `answer`."""

    messages: list[Timed]
    answer: Answer | None


class Turns:
    """What both ways have in common."""

    def __init__(self, partner: Partner, settings: Settings, ear: Ear, voice: Voice) -> None:
        self.answers: list[Answer] = []
        self.replies = 0  # answers and echoes
        self._partner = partner
        self._settings = settings
        self._ear = ear
        self._voice = voice
        self._draft: Draft[Reply] | None = None
        self._last_event_s = -LONGEST_GAP_S

    def _continuing(self, heard: Playing) -> Playing:
        """What the ear handed over, with its first gap counted from the event before."""
        playing = heard.entering_after(heard.gap_s[0] - self._last_event_s)
        self._last_event_s = float(heard.onset_s[-1])
        return playing

    def _reply(self, playing: Playing, answer: Answer | None = None) -> Reply:
        return Reply(key_messages(strokes_of(playing), (Part(channel=self._settings.channel - 1),)), answer)

    def _start(self, reply: Reply, start_s: float) -> None:
        self._voice.play(reply.messages, start_s)
        self._draft = None
        self.replies += 1
        self.answers += [reply.answer] if reply.answer else []


class Gaps(Turns):
    """Enters when the player has been silent for a while, and yields to the next note."""

    def __init__(self, partner: Partner, settings: Settings, ear: Ear, voice: Voice) -> None:
        super().__init__(partner, settings, ear, voice)
        self._is_owed = self._is_called = False
        self._is_new_phrase = True
        self._phrase_events = 0
        self._room_s = LONGEST_GAP_S  # how long the player has lately let an answer run
        self._answered_s: float | None = None

    def player_strikes(self, now_s: float) -> None:
        """Yield, and remember how much room the player left."""
        if self._answered_s is not None:
            self._room_s += 0.7 * (min(now_s - self._answered_s, LONGEST_GAP_S) - self._room_s)
            self._answered_s = None
        self._voice.stop()
        self._draft, self._is_owed, self._is_called = None, True, False

    def call(self) -> None:
        """Answer now."""
        if not self._is_called:
            self._voice.stop()
            self._is_called = True

    def play_back(self, now_s: float) -> None:
        """Play the player's latest playing."""
        self._voice.stop()
        self.learn(now_s)
        self._draft, self._is_owed, self._is_called = None, False, False
        self._voice.play(self._reply(self._latest(1000)).messages, now_s)

    def learn(self, now_s: float, before_s: float = inf) -> None:
        """Pass what has been played on to the partner."""
        if len(heard := self._ear.take(now_s, before_s)):
            self._partner.hear_freely(self._continuing(heard))
            self._phrase_events = len(heard) + (0 if self._is_new_phrase else self._phrase_events)
            self._is_new_phrase = False

    def step(self, now_s: float) -> float:
        """Do one slice of what is due, and say when there is more to do."""
        if not (self._is_owed or self._is_called):
            return inf
        settings, silent_s = self._settings, self._ear.silent_from_s
        due_s = silent_s + settings.wait_beats * settings.beat_s
        if self._draft is None:
            think_s = max(due_s - THINK_IN_GAP_S, (silent_s + due_s) / 2)
            if not self._is_called and now_s < think_s:
                return think_s
            self._draft = Draft(self._compose(now_s))
        if (reply := self._draft.advance()) is None:
            return now_s
        if not self._is_called and (settings.is_manual or now_s < due_s):
            return inf if settings.is_manual else due_s
        self._start(reply, now_s)
        self._answered_s = now_s
        self._is_owed, self._is_called, self._is_new_phrase = False, False, True
        return inf

    def is_over(self) -> bool:
        """Whether nothing more would be played if the player stayed silent."""
        is_waiting = self._is_called or (self._is_owed and not self._settings.is_manual)
        return not is_waiting and self._voice.next_s == inf

    def _compose(self, now_s: float) -> Work[Reply]:
        settings = self._settings
        self.learn(now_s)
        yield
        if settings.mode != "gaps":
            phrase = self._latest(self._phrase_events)
            return self._reply(mirrored(phrase) if settings.mode == "mirror" and len(phrase) else phrase)
        answer = yield from self._partner.answer_freely(
            self._phrase_events,
            settings.split_pitch,
            settings.swing,
            0.7 * self._room_s,
            self._is_called,
            self._ear.comped_chord(now_s),
        )
        if is_urgent := self._is_called:  # the first keys go down while the performer studies the rest
            first = strokes_of(answer.playing.take(slice(1)))
            keys = zip(first.pitch.tolist(), first.velocity.tolist(), strict=True)
            self._voice.strike([bytes([NOTE_ON | settings.channel - 1, *key]) for key in keys])
        yield
        answer = self._partner.express(answer)
        reply = self._reply(answer.playing, answer)
        if is_urgent:
            return reply._replace(messages=[timed for timed in reply.messages if timed[0] > 0])
        return reply

    def _latest(self, events: int) -> Playing:
        playing = self._partner.repertoire.last(events).playing
        playing = replace(
            playing, gap_s=np.minimum(playing.gap_s, np.r_[0, playing.held_s][:-1] + LONGEST_REPLAYED_GAP_S)
        )
        return playing.take(playing.onset_s >= playing.gap_s.sum() - LONGEST_REPLAY_S).entering_after(0)


class Trading(Turns):
    """The player takes the first turn and the partner the second, while the band keeps time."""

    def __init__(
        self,
        partner: Partner,
        settings: Settings,
        ear: Ear,
        voice: Voice,
        changes: Changes,
        band_voice: Voice,
    ) -> None:
        super().__init__(partner, settings, ear, voice)
        self._changes = changes
        self._band = Band(changes, settings.tempo_bpm, settings.swing, settings.trade_bars, settings.seed)
        self._band_voice = band_voice
        self._bar_s = changes.beats_per_bar * settings.beat_s
        self._band_bar = -settings.count_in_bars
        self._answer_bar = settings.trade_bars

    def learn(self, now_s: float, before_s: float = inf) -> None:
        """Pass what has been played on to the partner."""
        if len(heard := self._ear.take(now_s, before_s)):
            ticks_per_s = TICKS_PER_BEAT / self._settings.beat_s
            tick = (heard.onset_s - self._bar_start_s(0)) * ticks_per_s
            solo = self._changes.under(
                _nearest_place(tick), heard.held_s * ticks_per_s, heard.pitch, self._settings.tempo_bpm
            )
            self._partner.hear_with_band(self._continuing(heard), solo)

    def step(self, now_s: float) -> float:
        """Do one slice of what is due, and say when there is more to do."""
        band_s = self._bar_start_s(self._band_bar - 0.4)
        if now_s >= band_s:
            self._band_voice.play(
                key_messages(self._band.bar(self._band_bar), BAND_PARTS), self._bar_start_s(self._band_bar)
            )
            self._band_bar += 1
            return now_s
        due_s, bars = self._bar_start_s(self._answer_bar), self._settings.trade_bars
        think_s = due_s - THINK_AHEAD_S - THINK_AHEAD_PER_BEAT_S * bars * self._changes.beats_per_bar
        if now_s < think_s:
            return min(band_s, think_s)
        self._draft = self._draft or Draft(self._compose(now_s))
        if reply := self._draft.advance():
            self._start(reply, due_s - _LEAN_S)
            self._answer_bar += 2 * bars
        return now_s

    def end_s(self, now_s: float) -> float:
        """When the answer to the player's last turn is over."""
        round_s = 2 * self._settings.trade_bars * self._bar_s
        return self._bar_start_s(0) + round_s * (max(now_s - self._bar_start_s(0), 0) // round_s + 1)

    def _bar_start_s(self, bar: float) -> float:
        return (self._settings.count_in_bars + bar) * self._bar_s

    def _compose(self, now_s: float) -> Work[Reply]:
        self.learn(now_s)
        yield
        settings, partner = self._settings, self._partner
        start_tick, turn_ticks = (
            self._answer_bar * self._changes.bar_ticks,
            settings.trade_bars * self._changes.bar_ticks,
        )
        in_this_run = partner.repertoire.last(partner.events_heard).solo
        is_this_turn = (in_this_run.tick >= start_tick - turn_ticks - TICKS_PER_BEAT) & (
            in_this_run.beat >= 0
        )
        answer = yield from partner.answer_over(
            self._changes,
            start_tick,
            start_tick + turn_ticks,
            settings.tempo_bpm,
            settings.swing,
            int(is_this_turn.sum()),
        )
        yield
        answer = partner.express(answer, self._changes.beats_per_bar)
        yield
        return self._reply(answer.playing.entering_after(answer.playing.gap_s[0] + _LEAN_S), answer)


_PLACES_IN_BEAT = np.array([0, 3, 4, 6, 8, 9, TICKS_PER_BEAT])


def _nearest_place(tick: Floats) -> Floats:
    """Played ticks moved to the places that a transcriber would write."""
    beat, place = np.divmod(tick, TICKS_PER_BEAT)
    nearest = np.searchsorted([2, 3.5, 5, 7, 8.5, 10.3], place)
    return np.asarray(beat * TICKS_PER_BEAT + _PLACES_IN_BEAT[nearest])
