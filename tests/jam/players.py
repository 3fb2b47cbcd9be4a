"""Scripted players, and a jam with one on a simulated clock."""

from functools import cache

import mido
import numpy as np

from melodia import jam
from melodia.live.clock import SimulatedClock
from melodia.live.held import Held, is_strike
from melodia.live.streams import ListInput, ListOutput
from melodia.options import interpret

ODE = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
LICKS = [
    [67, 70, 72, 75, 76, 72, 70, 67, 69, 67, 64, 60],
    [72, 74, 75, 74, 72, 69, 67, 65, 63, 64, 67, 72],
    [79, 78, 77, 75, 72, 70, 72, 67, 70, 69, 65, 67],
    [60, 64, 67, 70, 74, 72, 69, 67, 66, 65, 63, 64],
]
load_model = cache(jam.load_model)


def phrase(pitches, start_s=0.0, gap_s=0.25, held_s=0.2, velocity=80):
    messages = []
    for number, pitch in enumerate(pitches):
        at_s = start_s + number * gap_s
        messages += [(at_s, bytes([0x90, pitch, velocity])), (at_s + held_s, bytes([0x80, pitch, 0]))]
    return messages


def licks(count, every_s, **how):
    return [timed for turn in range(count) for timed in phrase(LICKS[turn % 4], turn * every_s, **how)]


def new_partner(seed=0, rewards=None, amount=1, remembered=None):
    interpretation = interpret(preset="piano", seed=seed, amount=amount)
    rewards = jam.read_rewards() | (rewards or {})
    return jam.Partner(load_model().weights, rewards, interpretation, remembered or jam.Remembered())


def run(messages, until_s, partner=None, **settings):
    """The engine after the jam, and all that it sent."""
    clock = SimulatedClock()
    source, output = ListInput(sorted(messages, key=lambda timed: timed[0]), clock), ListOutput(clock)
    engine = jam.Engine(partner or new_partner(), jam.Settings(**settings), clock, source, output)
    engine.run_until(until_s)
    engine.finish()
    return engine, output.sent


def strikes(sent, channel=0):
    """Rows of time, pitch and velocity."""
    rows = [
        (at_s, *message[1:]) for at_s, message in sent if is_strike(message) and message[0] & 15 == channel
    ]
    return np.array(rows).reshape(-1, 3)


def keys_down(sent, at_s):
    held = Held()
    for time_s, message in sent:
        if time_s <= at_s:
            held.follow(message)
    return held.keys


def write_take(path, messages, tempo_bpm=120):
    track, last = [mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo_bpm))], 0
    for at_s, data in sorted(messages, key=lambda timed: timed[0]):
        tick = round(at_s * tempo_bpm * 8)
        track.append(mido.Message.from_bytes(data, time=tick - last))
        last = tick
    mido.MidiFile(tracks=[mido.MidiTrack(track)], ticks_per_beat=480).save(path)
    return path


def tracks_in(path):
    """The pitches struck on each named track."""
    tracks = mido.MidiFile(path).tracks[1:]
    return {each.name: [m.note for m in each if m.type == "note_on" and m.velocity] for each in tracks}
