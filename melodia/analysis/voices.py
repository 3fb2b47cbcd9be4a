"""Hands, voices and the melody, for the main notes of a timeline."""

import numpy as np

from melodia.analysis.timeline import Timeline
from melodia.runs import (
    covering_max,
    group_max,
    group_mean,
    range_max,
    range_sum,
    run_starts,
    window,
    window_mean,
)
from melodia.table import Bools, Ints

RIGHT, LEFT = 1, 2
HAND_SPAN = 12
LAYERS_PER_HAND = 3
MELODY_PAUSE_S = 1.5  # the left hand takes over the melody when the right rests this long either side


def find_hands(timeline: Timeline) -> Ints:
    """RIGHT or LEFT: the staff where there is one, and for other instruments than pianos, high or low."""
    main, parts = timeline.main, timeline.score.parts
    is_piano = timeline.score.is_piano[timeline.main_rows]
    hand = np.where(group_mean(main.part, main.pitch, len(parts))[main.part] >= 57, RIGHT, LEFT)
    has_two_staves = bool((main.staff[is_piano] >= LEFT).any())
    is_written = is_piano & (main.staff > 0) & has_two_staves
    is_one_line = group_max(main.part[1:], _overlaps_previous(timeline), len(parts))[main.part] == 0
    is_shared = (
        is_piano & ~is_written & ~(is_one_line & (len(parts) > 1 or np.ptp(main.pitch) < 3 * HAND_SPAN))
    )
    if is_shared.any():
        hand = np.where(
            is_shared, np.where(main.pitch > _split_pitch(timeline)[timeline.first], RIGHT, LEFT), hand
        )
    return np.where(is_written, np.minimum(main.staff, LEFT), hand)


def _overlaps_previous(timeline: Timeline) -> Ints:
    """For each note but the first, 1 if it starts while the previous row of its part still sounds."""
    part, order = timeline.main.part, np.argsort(timeline.main.part, kind="stable")
    overlaps = np.zeros(len(part), np.int64)
    overlaps[order[1:]] = (timeline.first[order[1:]] < timeline.stop[order[:-1]]) & ~run_starts(part[order])[
        1:
    ]
    return overlaps[1:]


def _split_pitch(timeline: Timeline) -> Ints:
    """For each step, the highest pitch of the left hand: about midway between the outer voices nearby."""
    near = window(timeline.onset_s, 0.3, 0.3)
    top, bass = range_max(timeline.top_pitch, *near), -range_max(-timeline.bass_pitch, *near)
    middle = np.where(top < 0, 60, (top + bass) / 2)
    usual = window_mean(timeline.onset_s, middle, 2, 2)
    split = np.clip(0.4 * middle + 0.4 * usual + 0.2 * 62, top - HAND_SPAN - 4, bass + HAND_SPAN + 7)
    return np.asarray(np.where(top - bass > 9, split, 0.5 * usual + 0.5 * 56)).astype(np.int64)


def find_voices(timeline: Timeline, hand: Ints) -> Ints:
    """A voice number from 0 for each note. Notes of a hand that start and end together share a voice."""
    main = timeline.main
    stream = 2 * main.part + hand - 1
    outward = np.where(hand == RIGHT, main.pitch, -main.pitch)
    span = timeline.step_count + 1
    start, stop = stream * span + timeline.first, stream * span + timeline.stop
    order = np.lexsort((stop, start))
    is_new = run_starts(start[order], stop[order])
    chord = np.cumsum(is_new) - 1
    start, stop = start[order][is_new], stop[order][is_new]
    height = group_max(chord, outward[order], len(start), -128)
    # Peel off the outermost line of each hand, then the next.
    layer = np.full(len(start), LAYERS_PER_HAND - 1)
    left = np.arange(len(start))
    for depth in range(LAYERS_PER_HAND - 1):
        first = np.searchsorted(start[left], start[left])
        outermost = covering_max(
            first, np.searchsorted(start[left], stop[left]), height[left], len(left), -128
        )
        is_outer = height[left] == outermost[first]
        layer[left[is_outer]], left = depth, left[~is_outer]
    voice = np.empty(len(main), np.int64)
    voice[order] = layer[chord]
    inferred = stream * LAYERS_PER_HAND + voice
    written = -(main.part * (main.voice.max() + 1) + main.voice)
    return np.asarray(np.unique(np.where(main.voice > 0, written, inferred), return_inverse=True)[1])


def find_melody(timeline: Timeline, hand: Ints) -> Bools:
    """The highest line, leaving out the accompaniment that is exposed while the melody rests."""
    is_right = hand == RIGHT
    right_top = covering_max(
        timeline.first[is_right],
        timeline.stop[is_right],
        timeline.main.pitch[is_right],
        timeline.step_count,
        -1,
    )
    right_is_near = range_sum(right_top >= 0, *window(timeline.onset_s, MELODY_PAUSE_S, MELODY_PAUSE_S)) > 0
    top = np.where(right_is_near, right_top, timeline.top_pitch)
    return np.asarray(
        (timeline.main.pitch == top[timeline.first]) & (is_right | ~right_is_near[timeline.first])
    )
