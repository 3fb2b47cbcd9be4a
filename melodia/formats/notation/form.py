"""The order in which bars are played: repeats, voltas, da capo and dal segno."""

from bisect import bisect_right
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


def playing_order(bars: Sequence[Bar], passages: Sequence[range] | None = None) -> list[int]:
    """The index of each bar as it is played. Repeats are not taken again after a da capo or dal segno."""
    if any(max(bar.repeat_times, *bar.endings, 0) > MAX_REPEAT_TIMES for bar in bars):
        raise MelodiaError(f"a repeat is played more often than the limit of {MAX_REPEAT_TIMES:,} times")
    order = []
    signs = 0
    steps = _walk(bars) if passages is None else ((index, True) for passage in passages for index in passage)
    for taken, (index, is_played) in enumerate(steps):
        if is_played:
            bar = bars[index]
            order.append(index)
            signs += max(
                len(bar.notes), len(bar.directions) + len(bar.chords) + len(bar.lyrics) + len(bar.keys)
            )
        if taken >= MAX_BARS or signs > MAX_NOTES:
            raise MelodiaError(
                f"with its repeats, longer than the limit of {MAX_BARS:,} bars or {MAX_NOTES:,} notes"
            )
    return order


def _walk(bars: Sequence[Bar]) -> Iterator[tuple[int, bool]]:
    """Each bar that is reached, and whether it is played or starts a bracket that is skipped."""
    voltas, after_voltas = _voltas(bars)
    codas, ways_to_coda = _codas(bars)
    index, start, turn, segno = 0, 0, 1, 0
    volta = None  # the bracket being played
    jump = None  # the bar of the da capo or dal segno being played
    jumps_taken = set()
    while index < len(bars):
        bar = bars[index]
        if volta and index >= volta.stop:
            volta = None
        if index in voltas:
            volta = voltas[index]
            last = bars[volta.stop - 1]
            if jump is not None and not last.repeats_after_jump:
                turn = volta.turns[0] if last.fine else volta.last_turn
            if turn not in volta.turns:
                yield index, False
                index = volta.stop
                jump = None if jump is not None and jump < index else jump
                continue
        elif index != start and (bar.starts_repeat or index in after_voltas):
            start, turn = index, 1
        yield index, True
        segno = index if bar.segno and jump is None and not bar.dal_segno else segno
        times = max(volta.last_turn, bar.repeat_times) if volta else bar.repeat_times
        if bar.repeat_times and turn < times and (jump is None or bar.repeats_after_jump):
            index, turn, volta = start, turn + 1, None
        elif jump is not None and (bar.fine or index in ways_to_coda or index >= jump):
            # What follows the jump's own bar is a coda or the next movement.
            later = codas[bisect_right(codas, jump) :][:1] if index in ways_to_coda else []
            index = start = later[0] if later else max(index, jump) + 1
            turn, volta, jump = 1, None, None
        elif (bar.da_capo or bar.dal_segno) and jump is None and index not in jumps_taken:
            jumps_taken.add(index)
            turn, volta, jump = 1, None, index
            index = start = segno if bar.dal_segno else 0
        else:
            index += 1
            if bar.repeat_times and not volta:
                start, turn = index, 1


def _codas(bars: Sequence[Bar]) -> tuple[list[int], set[int]]:
    """The bars that start a coda, and those that lead to one. Of two bare coda signs, the first leads."""
    codas = [index for index, bar in enumerate(bars) if bar.coda]
    ways = {index for index, bar in enumerate(bars) if bar.to_coda}
    return (codas, ways) if ways or len(codas) != 2 else (codas[1:], set(codas[:1]))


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
    voltas: dict[int, _Volta] = {}
    after = set()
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
