"""Running a jam from a recorded take or from live ports, and keeping what it makes."""

import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats import write
from melodia.formats.midi import timed_messages
from melodia.jam.engine import Engine
from melodia.jam.model import Cue
from melodia.jam.partner import Partner
from melodia.jam.repertoire import MemoryFile
from melodia.jam.rewards import on_beat_chord_tones
from melodia.jam.settings import LEAST_TEMPO_BPM, MAX_TEMPO_BPM, Settings
from melodia.jam.solo import Solo
from melodia.jam.turns import Trading
from melodia.jam.work import finish
from melodia.live.clock import Clock, SimulatedClock
from melodia.live.held import is_strike
from melodia.live.signals import signals_ignored
from melodia.live.streams import Input, ListInput, ListOutput, Output, Timed
from melodia.live.take import Take
from melodia.performance import Performance

MAX_TAKE_HOURS = 24
SAVE_EVERY_S = 10.0
OWN_ECHO_S = 0.03
_CHECK_EVERY_S = 0.25
_THREAD_SWITCH_S = 0.0002  # by default, the thread that saves could hold up a note for 5 ms at a time


def jam_with_take(
    partner: Partner,
    settings: Settings,
    take: Performance,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Engine:
    """Jam with a recording, without waiting, until its last phrase has had its answer."""
    if take.duration_s > MAX_TAKE_HOURS * 3600:
        raise MelodiaError(f"the take is longer than the limit of {MAX_TAKE_HOURS} hours")
    clock, messages = SimulatedClock(), timed_messages(take)
    engine = Engine(partner, settings, clock, ListInput(messages, clock), ListOutput(clock))
    end_s = messages[-1][0] + 1e-3 if messages else 0
    if isinstance(engine.turns, Trading):
        end_s = max(end_s, engine.turns.end_s(take.notes.onset_s.max(initial=0)) - 1e-3)
    while (now_s := clock.now_s()) < end_s:
        engine.run_until(min(now_s + 30, end_s))
        progress(int(now_s), int(end_s) + 1)
    while not isinstance(engine.turns, Trading) and not engine.turns.is_over():
        engine.run_until(clock.now_s() + _CHECK_EVERY_S)
    engine.finish()
    return engine


def stated_tempo_bpm(take: Performance | None, cue: Cue | None) -> float:
    """The tempo of a take at its first note, or else of a learned tune, within the limits of a jam."""
    tempo_bpm = cue.tempo_bpm if cue else Settings.tempo_bpm
    if take:
        tempo_bpm = round(float(take.time_map.tempo_at(take.score.positions_quarters[0])), 3)
    return min(max(tempo_bpm, LEAST_TEMPO_BPM), MAX_TEMPO_BPM)


class Keeper:
    """Saves the duet and adds to the memory."""

    def __init__(self, partner: Partner, memory: MemoryFile | None) -> None:
        self._partner = partner
        self._memory = memory
        self._saved_events = 0
        self._saved_taste = partner.critic.taste

    def saving(self, engine: Engine | None, out: Path | None) -> Callable[[], None]:
        """A task that saves things as they are now. Any thread may run it, one task at a time."""
        events, taste = self._partner.events_heard, self._partner.critic.taste
        repertoire = self._partner.repertoire

        def save() -> None:
            try:
                if self._memory:
                    self._memory.add(repertoire.last(events - self._saved_events), taste - self._saved_taste)
                    self._saved_events, self._saved_taste = events, taste
            finally:
                if engine and out and (len(engine.duet.player) or len(engine.duet.partner)):
                    write(engine.duet.performance(engine.clock.now_s()), out, fixed_tempo=True)

        return save


def jam_live(
    engine: Engine, keeper: Keeper, out: Path, is_connected: Callable[[], bool], report: Callable[[str], None]
) -> None:
    """Jam until an exception, such as Ctrl-C's, or until the port goes. Another thread saves meanwhile."""

    def tell(saved: Future[None], was_asked: bool) -> None:
        if error := saved.exception():
            report(f"Not saved yet: {error}")
        elif was_asked:
            report(f"Saved {out}")

    save_s, saved, saved_state = SAVE_EVERY_S, None, (0, 0)
    usual_switch_s = sys.getswitchinterval()
    sys.setswitchinterval(_THREAD_SWITCH_S)
    with ThreadPoolExecutor(1) as saver:
        try:
            while is_connected():
                engine.run_until((now_s := engine.clock.now_s()) + _CHECK_EVERY_S)
                state = engine.duet.size, engine.partner.events_heard
                is_due = engine.wants_saving or (now_s >= save_s and state != saved_state)
                if is_due and (saved is None or saved.done()):
                    if engine.wants_saving:
                        engine.turns.learn(now_s)
                    saved = saver.submit(keeper.saving(engine, out))
                    saved.add_done_callback(partial(tell, was_asked=engine.wants_saving))
                    save_s, saved_state, engine.wants_saving = now_s + SAVE_EVERY_S, state, False
        finally:
            sys.setswitchinterval(usual_switch_s)
            with signals_ignored():
                try:
                    engine.finish()
                finally:
                    saver.submit(keeper.saving(engine, out)).result()


def check_duet_path(out: Path) -> None:
    """Raise before any playing if a live duet could not be written there, or would replace a file."""
    if out.suffix.lower() not in (".mid", ".midi"):
        raise MelodiaError(f"{out}: a live duet is a MIDI file; end its name in .mid")
    Take(out).close(0)


def warm_up(partner: Partner, settings: Settings) -> None:
    """Think of one answer unheard, so that the first real one does not wait for imports and caches."""
    partner.express(finish(partner.answer_freely(0, settings.split_pitch, settings.swing)))


class WithoutOwnEcho:
    """An input and an output, for instruments that send back the notes they are sent."""

    def __init__(self, source: Input, output: Output, clock: Clock) -> None:
        self._source = source
        self._output = output
        self._clock = clock
        self._sent: deque[Timed] = deque(maxlen=64)

    def send(self, message: bytes) -> None:
        self._sent.append((self._clock.now_s(), message))
        self._output.send(message)

    def receive(self, deadline_s: float) -> Timed | None:
        while received := self._source.receive(deadline_s):
            time_s, message = received
            if not (
                is_strike(message)
                and any(sent == message and time_s - sent_s < OWN_ECHO_S for sent_s, sent in self._sent)
            ):
                return received
        return None


def summary(engine: Engine) -> dict[str, float | None]:
    """Counts and measures of a jam. A measure is None where there was nothing to measure."""
    answers = engine.turns.answers
    notes = Solo.join([Solo.build(), *(answer.line for answer in answers)])
    measures = {
        "on_beat_chord_tones": on_beat_chord_tones(notes).tolist(),
        "chosen_reward": [answer.reward for answer in answers],
        "unchosen_reward": [answer.unchosen_reward for answer in answers],
    }
    return {
        "player_notes": len(engine.duet.player),
        "partner_notes": len(engine.duet.partner),
        "answers": engine.turns.replies,
        "control_keys": engine.orders,
        "riffs": sum(answer.is_riff for answer in answers),
        "learned_notes": engine.partner.events_heard,
        "remembered_notes": len(engine.partner.repertoire.solo),
        **{name: round(float(np.mean(values)), 3) if values else None for name, values in measures.items()},
    }
