"""The order in which bars are played: repeats, voltas, da capo and dal segno."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.formats.notation.written import Bar
from melodia.score import MAX_BARS, MAX_NOTES

MAX_REPEAT_TIMES = 1000


class _Volta(NamedTuple):
    """A bracket that is not played every time through."""

    stop: int  # the bar after it
    turns: tuple[int, ...]
    last_turn: int  # of its group of brackets


def playing_order(bars: Sequence[Bar]) -> list[int]:
    """The index of each bar as it is played. Repeats are not taken again after a da capo or dal segno."""
    if any(max(bar.repeat_times, *bar.endings, 0) > MAX_REPEAT_TIMES for bar in bars):
        raise MelodiaError(f"a repeat is played more often than the limit of {MAX_REPEAT_TIMES:,} times")
    order = []
    signs = 0
    for steps, (index, is_played) in enumerate(_walk(bars)):
        if is_played:
            bar = bars[index]
            order.append(index)
            signs += max(
                len(bar.notes), len(bar.directions) + len(bar.chords) + len(bar.lyrics) + len(bar.keys)
            )
        if steps >= MAX_BARS or signs > MAX_NOTES:
            raise MelodiaError(
                f"with its repeats, longer than the limit of {MAX_BARS:,} bars or {MAX_NOTES:,} notes"
            )
    return order


def _walk(bars: Sequence[Bar]) -> Iterator[tuple[int, bool]]:
    """Each bar that is reached, and whether it is played or starts a bracket that is skipped."""
    voltas, after_voltas = _voltas(bars)
    index, start, turn, segno = 0, 0, 1, 0
    volta = None
    jumped_from = -1  # the da capo or dal segno being played
    jumps_taken = set()
    while index < len(bars):
        bar = bars[index]
        if index != start and (bar.starts_repeat or index in after_voltas) and index not in voltas:
            start, turn = index, 1
        if index in voltas:
            volta = voltas[index]
            if (volta.last_turn if jumped_from >= 0 else turn) not in volta.turns and not (
                jumped_from >= 0 and _is_only_way_out(bars, index, volta)
            ):
                yield index, False
                index, volta = volta.stop, None
                continue
        yield index, True
        segno = index if bar.segno and jumped_from < 0 and not bar.dal_segno else segno
        times = max(volta.last_turn, bar.repeat_times) if volta else bar.repeat_times
        if jumped_from < 0 and bar.repeat_times and turn < times:
            index, turn, volta = start, turn + 1, None
        elif jumped_from >= 0 and (bar.fine or bar.to_coda or index >= jumped_from):
            # What follows the jump's own bar is a coda or the next movement.
            later = range(jumped_from + 1, len(bars)) if bar.to_coda else ()
            index = start = next((i for i in later if bars[i].coda), max(index, jumped_from) + 1)
            turn, volta, jumped_from = 1, None, -1
        elif (bar.da_capo or bar.dal_segno) and jumped_from < 0 and index not in jumps_taken:
            jumps_taken.add(index)
            jumped_from, volta = index, None
            index = segno if bar.dal_segno else 0
        else:
            index += 1
            if bar.repeat_times and not volta:
                start, turn = index, 1
            if volta and index >= volta.stop:
                volta = None
        if jumped_from >= 0 and index in voltas and index <= jumped_from < voltas[index].stop:
            index = start = voltas[index].stop  # the jump stood in a first ending
            turn, jumped_from = voltas[index].last_turn if index in voltas else 1, -1


def _is_only_way_out(bars: Sequence[Bar], first: int, volta: _Volta) -> bool:
    """Whether a Fine stands in this bracket, so that it is the one to take after a jump."""
    return bars[volta.stop - 1].fine or bars[first].fine


def _voltas(bars: Sequence[Bar]) -> tuple[dict[int, _Volta], set[int]]:
    """Brackets by their first bar, and the bars where the music goes on after a group of them.

    A group's last ending counts as ordinary music, since it often starts the next repeated section.
    """
    groups: list[list[tuple[int, int, tuple[int, ...]]]] = []
    runs = [(turns, list(run)) for turns, run in groupby(range(len(bars)), lambda i: bars[i].endings)]
    for (turns, run), following in zip(runs, [*runs[1:], ((), [])], strict=False):
        if not turns:
            continue
        stop = run[-1] + 1
        if 1 in turns and not following[0] and not bars[stop - 1].repeat_times:
            # A first ending is often drawn shorter than it is: it runs to the repeat sign.
            for index in following[1]:
                if bars[index].starts_repeat:
                    break
                if bars[index].repeat_times:
                    stop = index + 1
                    break
        if 1 in turns or not groups or groups[-1][-1][1] != run[0]:
            groups.append([])
        groups[-1].append((run[0], stop, turns))
    voltas, after = {}, set()
    for group in groups:
        last_turn = max(max(turns) for _, _, turns in group)
        first, stop, turns = group[-1]
        if len(group) == 1 and 1 in turns and bars[stop - 1].repeat_times:
            last_turn += 1  # the last ending has no bracket
        elif len(group) == 1 or turns == (last_turn,):
            group, stop = group[:-1], first
        voltas |= {first: _Volta(end, turns, last_turn) for first, end, turns in group}
        if group:
            after.add(stop)
    return voltas, after
