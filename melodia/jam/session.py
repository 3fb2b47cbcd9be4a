"""Running a jam with a recorded take, and summing a jam up."""

from collections.abc import Callable

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.midi import timed_messages
from melodia.jam.engine import Engine
from melodia.jam.model import Cue
from melodia.jam.partner import Partner
from melodia.jam.rewards import on_beat_chord_tones
from melodia.jam.settings import LEAST_TEMPO_BPM, MAX_TEMPO_BPM, Settings
from melodia.jam.solo import Solo
from melodia.jam.turns import Trading
from melodia.live.clock import SimulatedClock
from melodia.live.streams import ListInput, ListOutput
from melodia.performance import Performance

MAX_TAKE_HOURS = 24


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
        engine.run_until(clock.now_s() + 0.25)
    engine.finish()
    return engine


def stated_tempo_bpm(take: Performance | None, cue: Cue | None) -> float:
    """The tempo of a take at its first note, or else of a learned tune, within the limits of a jam."""
    tempo_bpm = cue.tempo_bpm if cue else Settings.tempo_bpm
    if take:
        tempo_bpm = round(float(take.time_map.tempo_at(take.score.positions_quarters[0])), 3)
    return min(max(tempo_bpm, LEAST_TEMPO_BPM), MAX_TEMPO_BPM)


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
