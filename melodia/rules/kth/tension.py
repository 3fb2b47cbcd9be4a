"""Emphasis on notes far from their chord, and on chords far from their key."""

import numpy as np

from melodia.analysis.line import Line
from melodia.rules.kth.neighbours import ahead, intervals, is_step, lengths_ms
from melodia.table import Floats

CRESCENDO_MS = 1900


def melodic_charge_duration(line: Line) -> Floats:
    """Duration: the most remote notes are 4% longer."""
    return np.asarray(line.nominal_ms * line.melodic_charge * ~line.is_rest / 150)


def melodic_charge_level(line: Line) -> Floats:
    """Level: up to 1.3 dB, shared with the neighbours in quick stepwise runs so that no note sticks out."""
    length, sounds = lengths_ms(line), ~line.is_rest
    in_run = (
        is_step(ahead(intervals(line), -1)) & ahead(sounds) & (ahead(length, -1) == length) & (length < 500)
    )
    level = (0.2 * line.melodic_charge * sounds).tolist()
    for event in np.flatnonzero(in_run).tolist():  # each note builds on the one before
        peak = level[event]
        if level[event - 1] < 2 * peak:
            level[event - 1] = round(0.75 * peak)
            if peak > 2 * level[event + 1]:
                level[event + 1] = round(0.55 * peak)
    return np.array(level, np.float64)


def harmonic_charge(line: Line) -> tuple[Floats, Floats]:
    """Duration and level: a crescendo and slowing toward remote chords, and a little time on each new one."""
    if not len(line):
        return np.zeros(0), np.zeros(0)
    charge, time, sounds = np.sqrt(line.harmonic_charge), line.onset_ms, ~line.is_rest
    is_anchor = line.chord_start.copy()
    is_anchor[[0, -1]] = True
    anchors = np.flatnonzero(is_anchor)
    goals = np.append(anchors[1:], anchors[-1])
    rise = charge[goals] - charge[anchors]
    late_start = np.maximum(anchors, np.searchsorted(time, time[goals] - CRESCENDO_MS, "right"))
    start_ms = time[np.where(rise > 0, late_start, anchors)]
    span = np.cumsum(is_anchor) - 1
    progress = np.maximum(time - start_ms[span], 0) / np.maximum(time[goals] - start_ms, 1e-9)[span]
    level_db = 1.5 * (charge[anchors][span] + rise[span] * progress) * sounds
    duration_ms = line.nominal_ms * (np.sqrt(1 + 0.018 * level_db) - 1) + charge * (2 + 8 * line.chord_start)
    return duration_ms, level_db
