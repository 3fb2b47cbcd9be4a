"""From note heads in playing order to key strokes: ties, slurs and unisons."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter

import numpy as np

from melodia.formats.notation.written import SAME_PLACE_QUARTERS, Bar, Note
from melodia.notes import POSITION_DECIMALS, Mark
from melodia.runs import run_starts

LONGEST_TIE_GAP_QUARTERS = 4.0  # a broken chord's notes are often tied to the full chord after it
_KEPT_THROUGH_TIE = int(Mark.FERMATA)
_GRACE, _STACCATO, _SLURRED = int(Mark.GRACE), int(Mark.STACCATO), int(Mark.SLURRED)
_SLUR_START, _SLUR_END = int(Mark.SLUR_START), int(Mark.SLUR_END)
_NEIGHBOUR_SEMITONES = (0, -1, 1, -2, 2, -3, 3, -4, 4)

_Voice = tuple[int, int]  # part and voice


class Stroke:
    """One key stroke while it is worked out. Places are quarters from the start of the performance."""

    __slots__ = (
        *("bar", "chord", "end", "figure_from", "glides_to", "grace_rank", "last_head", "marks", "note"),
        *("onset", "ornament", "passage", "spelled_out"),
    )

    def __init__(self, note: Note, bar: int, passage: int, onset: float, end: float) -> None:
        self.note = self.last_head = note
        self.bar = bar  # as written
        self.passage = passage  # counts the jumps so far
        self.onset = self.figure_from = onset
        is_grace = note.duration_quarters < SAME_PLACE_QUARTERS
        self.end = onset if is_grace else end
        self.marks = int(note.marks) | (_GRACE if is_grace else 0)
        self.grace_rank = max(note.grace_rank, 1) if is_grace else 0
        self.chord = 0  # counts the places where notes are struck, those of grace notes included
        self.ornament = note.ornament
        self.spelled_out: tuple[Stroke, ...] = ()  # the hidden notes that play its ornament
        self.glides_to: Stroke | None = None


def strokes_of(bars: Sequence[Bar], order: Sequence[int], starts: Sequence[float]) -> list[Stroke]:
    """The key strokes in the order they are played."""
    heads = _heads(bars, order, starts)
    _rank_graces_across_bar_lines(heads)
    heads = _in_chords(heads)
    struck_as = _join_ties(heads)
    _mark_slurs(heads, struck_as)
    _aim_glissandi(heads, struck_as)
    strokes = [head for head, stroke in zip(heads, struck_as, strict=True) if head is stroke]
    return _without_unisons(_gather_hidden(strokes))


def _heads(bars: Sequence[Bar], order: Sequence[int], starts: Sequence[float]) -> list[Stroke]:
    notes = [note for index in order for note in bars[index].notes]
    row = np.repeat(np.arange(len(order)), [len(bars[index].notes) for index in order] or 0)
    passage = np.cumsum(np.diff(order, prepend=-1) != 1)
    onset = np.asarray(starts)[row] + [note.offset_quarters for note in notes]
    end = onset + [note.duration_quarters for note in notes]
    columns = np.asarray(order)[row], passage[row], *np.round([onset, end], POSITION_DECIMALS)
    return list(map(Stroke, notes, *(column.tolist() for column in columns)))


def _in_chords(heads: list[Stroke]) -> list[Stroke]:
    """The heads by onset, with grace notes in their order before the main notes, and their chords counted."""
    onset, rank = np.array([head.onset for head in heads]), np.array([head.grace_rank for head in heads])
    order = np.lexsort((rank, rank == 0, onset))
    heads = [heads[row] for row in order.tolist()]
    for head, chord in zip(heads, np.cumsum(run_starts(onset[order], rank[order])).tolist(), strict=True):
        head.chord = chord
    return heads


def _rank_graces_across_bar_lines(heads: list[Stroke]) -> None:
    """Grace notes that end a bar come before those that start the next."""
    latest: dict[_Voice, tuple[Stroke, int]] = {}
    for head in heads:
        if head.grace_rank:
            voice = head.note.part, head.note.voice
            before, added = latest.get(voice, (head, 0))
            if before.onset != head.onset:
                added = 0
            elif before.bar != head.bar:
                added = before.grace_rank
            head.grace_rank += added
            latest[voice] = head, added


def _join_ties(heads: list[Stroke]) -> list[Stroke]:
    """For each head, the stroke that sounds it, lengthened by the heads tied to it."""
    struck_as = []
    recent: dict[tuple[int, int], deque[Stroke]] = defaultdict(lambda: deque(maxlen=4))
    for head in heads:
        note = head.note
        on_key = recent[note.part, note.pitch]
        tied = [s for s in on_key if (note.ends_tie or s.last_head.starts_tie) and _is_tied(s, head)]
        if not tied:
            on_key.append(head)
            struck_as.append(head)
            continue
        stroke = min(tied, key=lambda s: (s.last_head.voice != head.note.voice, abs(s.end - head.onset)))
        if stroke.end == stroke.onset and head.end > head.onset:
            # A main note, struck as early as its grace note.
            stroke.marks = stroke.marks & ~_GRACE | head.marks
        if head.ornament and not stroke.ornament:
            stroke.ornament, stroke.figure_from = head.ornament, head.onset
        stroke.marks |= head.marks & _KEPT_THROUGH_TIE
        stroke.end = stroke.end if stroke.marks & _GRACE else max(stroke.end, head.end)
        stroke.last_head, stroke.passage = head.note, head.passage
        struck_as.append(stroke)
    return struck_as


def _is_tied(stroke: Stroke, head: Stroke) -> bool:
    starts, ends = stroke.last_head.starts_tie, head.note.ends_tie
    gap = head.onset - stroke.end
    if starts and ends:
        if stroke.end == stroke.onset != head.onset:
            return False
        is_later = head.onset > stroke.onset or stroke.end == stroke.onset
        return is_later and -SAME_PLACE_QUARTERS < gap <= LONGEST_TIE_GAP_QUARTERS
    if abs(gap) > SAME_PLACE_QUARTERS:
        return False
    if ends:  # half a tie, as at the start of a second ending
        return stroke.passage != head.passage
    return stroke.passage == head.passage and stroke.last_head.voice == head.note.voice


def _mark_slurs(heads: list[Stroke], struck_as: list[Stroke]) -> None:
    """Mark every chord of a voice from each slur's start to its end."""
    slurs = list(_slurs(heads))
    if not slurs:
        return
    chords: dict[_Voice, list[int]] = defaultdict(list)
    strokes: dict[_Voice, list[Stroke]] = defaultdict(list)
    for head, stroke in zip(heads, struck_as, strict=True):
        voice = head.note.part, head.note.voice
        chords[voice].append(head.chord)
        strokes[voice].append(stroke)

    @cache
    def marked(voice: _Voice, chord: int, mark: int) -> set[Stroke]:
        found = strokes[voice][bisect_left(chords[voice], chord) : bisect_right(chords[voice], chord)]
        for stroke in found:
            stroke.marks |= mark
        return set(found)

    reached: dict[_Voice, int] = defaultdict(int)
    for first, last in sorted(slurs, key=lambda slur: (slur[0].chord, slur[1].chord)):
        voice, last_voice = (first.note.part, first.note.voice), (last.note.part, last.note.voice)
        marked(voice, first.chord, _SLUR_START)
        marked(last_voice, last.chord, _SLUR_END)
        last_chord = marked(voice, last.chord, _SLUR_END if voice == last_voice else 0)
        start, stop = bisect_left(chords[voice], first.chord), bisect_left(chords[voice], last.chord)
        for stroke in strokes[voice][max(start, reached[voice]) : stop]:
            stroke.marks |= 0 if stroke in last_chord else _SLURRED
        reached[voice] = max(reached[voice], stop)


def _slurs(heads: list[Stroke]) -> Iterator[tuple[Stroke, Stroke]]:
    """The first and last head of each slur. One with a single end, or cut by a jump back, is dropped."""
    opened: dict[tuple[int, int], dict[int, Stroke]] = defaultdict(dict)  # by part and number, then voice
    slurred = (head for head in heads if head.note.starts_slurs or head.note.ends_slurs)
    for _, together in groupby(slurred, attrgetter("chord")):
        chord = list(together)
        for head in chord:
            for number in head.note.ends_slurs:
                if by_voice := opened[head.note.part, number]:
                    first = by_voice.pop(head.note.voice, None) or by_voice.popitem()[1]
                    if first.passage == head.passage or head.bar > first.bar:
                        yield first, head
        for head in chord:
            for number in head.note.starts_slurs:
                opened[head.note.part, number][head.note.voice] = head


def _aim_glissandi(heads: list[Stroke], struck_as: list[Stroke]) -> None:
    """Pair the ends of each glissando. Those from one chord with one number go in their written order."""
    ends = (
        pair
        for pair in zip(heads, struck_as, strict=True)
        if pair[0].note.starts_glissando or pair[0].note.ends_glissando
    )
    opened: dict[tuple[int, int], deque[tuple[Stroke, Stroke]]] = defaultdict(deque)
    for _, together in groupby(ends, lambda pair: pair[0].chord):
        chord = list(together)
        for head, _ in chord:
            if waiting := opened[head.note.part, head.note.ends_glissando]:
                first, stroke = waiting.popleft()
                if first.passage == head.passage and head.onset > first.onset and not stroke.ornament:
                    stroke.glides_to, stroke.figure_from = head, first.onset
        starts = [(head, stroke) for head, stroke in chord if head.note.starts_glissando]
        for head, _ in starts:
            opened[head.note.part, head.note.starts_glissando].clear()
        for head, stroke in starts:
            opened[head.note.part, head.note.starts_glissando].append((head, stroke))


def _gather_hidden(strokes: list[Stroke]) -> list[Stroke]:
    """Hand the hidden notes that spell out an ornament to its note. Other muted notes are dropped."""
    if not any(stroke.note.is_hidden or stroke.note.is_muted for stroke in strokes):
        return strokes
    hosts: dict[tuple[int, int], Stroke] = {}  # the latest ornamented or muted note on each key
    spelled: dict[Stroke, list[Stroke]] = defaultdict(list)
    kept = []
    for stroke in sorted(strokes, key=lambda s: (s.onset, s.note.is_hidden)):
        note = stroke.note
        if note.is_hidden and stroke.end > stroke.onset and not note.is_muted:
            near = (hosts.get((note.part, note.pitch + step)) for step in _NEIGHBOUR_SEMITONES)
            if host := next((h for h in near if h and stroke.onset < h.end - SAME_PLACE_QUARTERS), None):
                spelled[host].append(stroke)
                continue
        elif stroke.ornament or stroke.glides_to or note.is_muted:
            hosts[note.part, note.pitch] = stroke
        kept.append(stroke)
    for host, hidden in spelled.items():
        host.spelled_out = tuple(hidden)
    return [s for s in kept if not s.note.is_muted or s.spelled_out]


def _without_unisons(strokes: list[Stroke]) -> list[Stroke]:
    """Two voices on one key at one time are one stroke, as long as the longer."""
    kept: dict[tuple[int, int, int], Stroke] = {}
    for stroke in strokes:
        key = stroke.note.part, stroke.note.pitch, stroke.chord
        other = kept.setdefault(key, stroke)
        if other is not stroke:
            longer, shorter = (stroke, other) if stroke.end > other.end else (other, stroke)
            longer.marks |= shorter.marks & ~(0 if shorter.end == longer.end else _STACCATO | _GRACE)
            longer.ornament = longer.ornament or shorter.ornament
            longer.spelled_out = longer.spelled_out or shorter.spelled_out
            longer.glides_to = longer.glides_to or shorter.glides_to
            kept[key] = longer
    return list(kept.values())
