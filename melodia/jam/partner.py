"""The partner: it learns what it hears, draws candidate answers, and plays the one that the critic likes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melodia.interpretation import Interpretation
from melodia.jam.changes import NO_CHANGES, Changes
from melodia.jam.critic import Critic, situations, traits
from melodia.jam.expression import with_expression
from melodia.jam.generator import Generator
from melodia.jam.harmony import NO_CHORD, degree_of, tones_of
from melodia.jam.lines import Opening, draw_lines
from melodia.jam.moments import PAST_NOTES, Moments
from melodia.jam.network import Weights
from melodia.jam.playing import (
    LONGEST_GAP_S,
    PULSE_EVENTS,
    Playing,
    as_played,
    local_pulse_bpm,
    on_free_grid,
    pulse_bpm,
    top_line,
)
from melodia.jam.repertoire import MAX_EVENTS, Remembered, Repertoire
from melodia.jam.rewards import Rewards, Unfolding, earned, rule_events
from melodia.jam.riffs import draw_riffs, freshest
from melodia.jam.solo import TICKS_PER_BEAT, Solo
from melodia.jam.work import Work
from melodia.performance import PlayedNotes
from melodia.table import Floats

LINES_OVER_CHORDS = 16
RIFFS_IN_GAP, LINES_IN_GAP = 12, 4
RIFFS_IN_A_HURRY = 6
ANSWER_S = (2.5, 7.0)  # shortest and longest, in a gap
RIFF_EXPRESSION = 0.5  # a riff has the player's own expression in it already
RIFF_ACCENTS = 0.7  # the share of the velocities' spread that a riff keeps, around the player's present level
OWN_NOTES_KEPT = 120
LEAST_RANGE = 19  # semitones
DEFAULT_VELOCITY, DEFAULT_PITCH = 76, 69


class Answer(NamedTuple):
    """A chosen answer."""

    playing: Playing  # in seconds from when it is due
    line: Solo
    is_riff: bool
    reward: float  # per note, by the jazz rules
    unchosen_reward: float
    traits: Floats


class Partner:
    """One player's partner. It knows nothing of clocks or ports."""

    def __init__(
        self, weights: Weights, rewards: Rewards, interpretation: Interpretation, remembered: Remembered
    ) -> None:
        self.generator = Generator(weights)
        self.critic = Critic(remembered.taste)
        self.repertoire = Repertoire()
        self._rewards = rewards
        self._interpretation = interpretation
        self._random = np.random.default_rng(interpretation.seed)
        self._answered = Solo.build()
        self.events_heard = -len(remembered.repertoire.solo)  # so that it counts this run's only
        self._learn(remembered.repertoire)

    def hear_freely(self, playing: Playing) -> None:
        """Learn playing that keeps no common beat."""
        playing = _within_limits(playing)
        gaps_s = np.r_[self.repertoire.playing.gap_s[-PULSE_EVENTS:], playing.gap_s]
        tempo_bpm = (
            local_pulse_bpm(playing.gap_s)
            if len(playing) > PULSE_EVENTS
            else pulse_bpm(gaps_s[-PULSE_EVENTS:])
        )
        last_tick = int(self.repertoire.solo.tick[-1:].sum())
        self._learn(Repertoire(playing, on_free_grid(playing, tempo_bpm, last_tick)))

    def hear_with_band(self, playing: Playing, solo: Solo) -> None:
        """Learn playing whose place in the chords is known."""
        self._learn(Repertoire(_within_limits(playing), solo))

    def prime(self, notes: PlayedNotes, lowest_pitch: int) -> int:
        """Learn a recording's upper line, unless it is known already. Returns how many events were new."""
        playing = top_line(notes, lowest_pitch).take(slice(-MAX_EVENTS, None))
        if playing.pitch.astype(np.uint8).tobytes() in self._pitches_played():
            return 0
        self.hear_freely(playing.entering_after(LONGEST_GAP_S))
        return len(playing)

    def _learn(self, new: Repertoire) -> None:
        if events := len(new.solo):
            with_context = Solo.join([self.repertoire.last(PAST_NOTES).solo, new.solo])
            self.generator.memory.learn(Moments.of(with_context).take(slice(-events, None)), new.solo.pitch)
            self.repertoire = self.repertoire.followed_by(new)
            self.events_heard += events

    def answer_over(
        self,
        changes: Changes,
        start_tick: int,
        end_tick: int,
        tempo_bpm: float,
        swing: float,
        phrase_events: int,
    ) -> Work[Answer]:
        """A turn over the chords, answering the last `phrase_events` events."""
        opening = Opening(changes, start_tick, end_tick, tempo_bpm, *self._range(0))
        lines = yield from draw_lines(
            self.generator, self.repertoire.solo, phrase_events, opening, LINES_OVER_CHORDS, self._random
        )
        return (yield from self._choose([], lines, opening, swing, phrase_events))

    def answer_freely(
        self,
        phrase_events: int,
        lowest_pitch: int,
        swing: float,
        room_s: float = np.inf,
        is_urgent: bool = False,
        comped_chord: int = NO_CHORD,
    ) -> Work[Answer]:
        """An answer for a gap, about as long as the phrase that it answers, or as the room it expects."""
        playing, solo = self.repertoire
        phrase_s = np.cumsum(playing.gap_s[:-phrase_events:-1]) if phrase_events else np.zeros(0)
        phrase_events = min(phrase_events, 1 + int(np.sum(phrase_s < ANSWER_S[1])))
        length_s = max(
            min(float(phrase_s[-1:].sum()), room_s, ANSWER_S[1]) * self._random.uniform(0.7, 1), ANSWER_S[0]
        )
        count = RIFFS_IN_A_HURRY if is_urgent else RIFFS_IN_GAP
        riffs = yield from draw_riffs(playing, solo.tempo_bpm, phrase_events, length_s, count, self._random)

        tempo_bpm = pulse_bpm(playing.gap_s[-PULSE_EVENTS:])
        start_tick = (int(solo.tick[-1:].sum()) // TICKS_PER_BEAT + 3) * TICKS_PER_BEAT
        end_tick = start_tick + max(round(length_s * tempo_bpm / 60), 4) * TICKS_PER_BEAT
        changes = self._changes_in_gap(comped_chord)
        opening, lines = Opening(changes, start_tick, end_tick, tempo_bpm, *self._range(lowest_pitch)), []
        if not (is_urgent and riffs):
            lines = yield from draw_lines(
                self.generator, solo, phrase_events, opening, LINES_IN_GAP, self._random
            )
        answer = yield from self._choose(riffs, lines, opening, swing, phrase_events)
        return answer._replace(playing=answer.playing.entering_after(0))

    def _changes_in_gap(self, comped_chord: int) -> Changes:
        """The left hand's chord if it leaves the line's key. Otherwise that key is the better guide."""
        chords = np.array([comped_chord])
        played_lately = degree_of(self.repertoire.solo.pitch[-PAST_NOTES:], chords).tolist()
        is_in_key = set(tones_of(comped_chord)).issubset(played_lately)
        return NO_CHANGES if is_in_key else NO_CHANGES._replace(chords=chords)

    def _choose(
        self, riffs: list[Playing], lines: list[Solo], opening: Opening, swing: float, phrase_events: int
    ) -> Work[Answer]:
        """The critic's favourite among those that copy little from the player."""
        on_grid = (on_free_grid(riff, opening.tempo_bpm) for riff in riffs)
        candidates = [*(replace(each, chord=opening.changes.chord_at(each.tick)) for each in on_grid), *lines]
        unfolding = Unfolding.of(candidates)
        events = rule_events(unfolding, self.repertoire.solo, phrase_events, self._answered)
        seen, reward = situations(unfolding, events), earned(events, self._rewards)
        yield
        self.critic.learn(unfolding, seen, reward)
        line_traits = traits(unfolding, events)
        ranking = np.argsort(-self.critic.scores(unfolding, seen, line_traits)).tolist()
        best = ranking[freshest([candidates[each].pitch for each in ranking], self._pitches_played())]
        line, is_riff = candidates[best], best < len(riffs)
        self._answered = Solo.join([self._answered, line]).take(slice(-OWN_NOTES_KEPT, None))

        playing = riffs[best] if is_riff else as_played(line, opening.start_tick, swing, DEFAULT_VELOCITY)
        accents = RIFF_ACCENTS * (playing.velocity - playing.velocity.mean())
        playing = replace(playing, velocity=np.rint(self._velocity() + accents).astype(np.int64))
        rewards = unfolding.mean(reward)
        unchosen = float(np.delete(rewards, best).mean())
        return Answer(playing, line, is_riff, float(rewards[best]), unchosen, line_traits[best])

    def express(self, answer: Answer, band_beats_per_bar: int = 0) -> Answer:
        """An answer as the performer plays it."""
        interpretation = replace(self._interpretation, seed=int(self._random.integers(2**31)))
        share = RIFF_EXPRESSION if answer.is_riff else 1
        playing = with_expression(answer.playing, answer.line, interpretation, share, band_beats_per_bar)
        return answer._replace(playing=playing)

    def _pitches_played(self) -> bytes:
        return self.repertoire.solo.pitch.astype(np.uint8).tobytes()

    def _velocity(self) -> float:
        recent = self.repertoire.playing.velocity[-24:]
        return float(recent.mean()) if len(recent) else DEFAULT_VELOCITY

    def _range(self, lowest_pitch: int) -> tuple[int, int]:
        """The player's recent range, a little wider."""
        recent = np.sort(self.repertoire.solo.pitch[-PAST_NOTES:]).tolist() or [DEFAULT_PITCH]
        low, high = recent[len(recent) // 20], recent[-1 - len(recent) // 20]
        margin = max((LEAST_RANGE + 1 - high + low) // 2, 2)
        low = min(max(low - margin, lowest_pitch), 108 - LEAST_RANGE)
        return low, min(max(high + margin, low + LEAST_RANGE), 108)


def _within_limits(playing: Playing) -> Playing:
    return replace(playing, gap_s=playing.gap_s.clip(0, LONGEST_GAP_S))
