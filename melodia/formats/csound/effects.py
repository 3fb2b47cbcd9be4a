"""How much a piece's reverbs, echoes and mixers can amplify what is sent to them."""

import re
from collections import ChainMap

import numpy as np

from melodia.formats.csound.sketch import Signal, Sketch, Studio
from melodia.formats.notelist.piece import Player

MAX_ROUNDS = 40
SETTLED = 1.002  # the growth in one round at which a feedback loop has reached its level
LEAST_ECHO_S, MAX_ECHOES = 0.03, 4


def with_effects(studio: Studio, players: list[Player]) -> tuple[list[Player], list[float]]:
    """The players with what the effects add to their peaks, and the times of the echoes."""
    effects = [
        (instrument.name, [np.float64(1)] * 3 + [*np.nan_to_num(instrument.values).T[3:]], len(rows))
        for instrument, rows, reading in players
        if reading.is_fixed
    ] + [(name, fields, 1) for name, fields in studio.started]
    if not effects and not any(player.reading.send_share for player in players):
        return players, []
    effects.sort(key=lambda effect: (not effect[0].isdigit(), effect[0].zfill(9)))  # as Csound runs them
    try:
        gain, sketch = _steady_gain(studio, effects)
    except RecursionError:
        gain, sketch = 0.0, Sketch(studio, np.array(True))
    changed = []
    for player in players:
        reading = player.reading
        if share := 1.0 if sketch.hears_output else reading.send_share:
            reading = reading._replace(
                send_share=share,
                effects_gain=1 + share * max(gain + sketch.hears_output - 1, 0),
                is_gain_known=reading.is_gain_known and gain > 0,
            )
        changed.append(player._replace(reading=reading))
    times_s = {float(np.max(time_s)) for time_s in sketch.echoes_s}
    return changed, sorted(time_s for time_s in times_s if LEAST_ECHO_S < time_s < 1e3)[-MAX_ECHOES:]


def _steady_gain(studio: Studio, effects: list[tuple[str, list[Signal], int]]) -> tuple[float, Sketch]:
    """The peak once a level of 1 on every bus has gone round all feedback loops; 0 if it is unknown."""
    bodies = [studio.orchestra.instruments.get(name, []) for name, _, _ in effects]
    buses: dict[str, Signal] = dict.fromkeys(re.findall(r"\bga\w*", str(bodies)), 0.0)
    memories = [{f"p{n}": value for n, value in enumerate(fields, 1)} for _, fields, _ in effects]
    before = 0.0
    for turn in range(MAX_ROUNDS):
        buses = {name: np.max(np.abs(level)) + 1 for name, level in buses.items()}
        sketch, gain = Sketch(studio, np.array(True), is_fed=True), 0.0
        for body, memory, (_, _, notes) in zip(bodies, memories, effects, strict=True):
            sketch.peak = 0.0
            sketch.run(body, ChainMap(memory, buses, studio.globals))
            buses |= {name: np.max(np.abs(memory.pop(name))) for name in buses if name in memory}
            gain += float(np.max(sketch.peak)) * notes * sketch.overshoot
        if not sketch.is_peak_known or np.any(sketch.sent) or studio.steps_left < 0 or not gain < 1e9:
            break
        if turn > 2 and gain <= SETTLED * before:
            return gain, sketch
        before = gain
    return 0.0, sketch
