"""From note heads in playing order to key strokes: ties, slurs and unisons."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from melodia.formats.notation.written import SAME_PLACE_QUARTERS, Bar, Note
from melodia.notes import POSITION_DECIMALS, Mark

LONGEST_TIE_GAP_QUARTERS = 4.0  # a broken chord's notes are often tied to the full chord after it
_KEPT_THROUGH_TIE = int(Mark.FERMATA)
_GRACE, _STACCATO, _SLURRED = int(Mark.GRACE), int(Mark.STACCATO), int(Mark.SLURRED)
_NEIGHBOUR_SEMITONES = (0, -1, 1, -2, 2, -3, 3, -4, 4)

_Voice = tuple[int, int]  # part and voice
_Place = tuple[float, bool, int]


class Stroke:
    """One key stroke while it is worked out. Places are quarters from the start of the performance."""

    def __init__(self, note: Note, bar_start: float, bar: int, passage: int) -> None:
        self.note = self.last_head = note
        self.bar = bar  # as written
        self.passage = passage  # counts the jumps so far
        self.onset = self.figure_from = round(bar_start + note.offset_quarters, POSITION_DECIMALS)
        is_grace = note.duration_quarters < SAME_PLACE_QUARTERS
        end = bar_start + note.offset_quarters + note.duration_quarters
        self.end = self.onset if is_grace else round(end, POSITION_DECIMALS)
        self.marks = int(note.marks) | (_GRACE if is_grace else 0)
        self.grace_rank = max(note.grace_rank, 1) if is_grace else 0
        self.ornament = note.ornament
        self.spelled_out: tuple[Stroke, ...] = ()  # the hidden notes that play its ornament


def strokes_of(bars: Sequence[Bar], order: Sequence[int], starts: Sequence[float]) -> list[Stroke]:
    """The key strokes in the order they are played."""
    heads: list[Stroke] = []
    passage = 0
    for previous, index, start in zip([-1, *order], order, starts, strict=False):
        passage += index != previous + 1
        heads += [Stroke(note, start, index, passage) for note in bars[index].notes]
    _rank_graces_across_bar_lines(heads)
    heads.sort(key=_place)
    struck_as = _join_ties(heads)
    _mark_slurs(heads, struck_as)
    strokes = [head for head, stroke in zip(heads, struck_as, strict=True) if head is stroke]
    return _without_unisons(_gather_hidden(strokes))


def _place(head: Stroke) -> _Place:
    """Sorts by onset, with grace notes in their order before the main notes."""
    return head.onset, not head.grace_rank, head.grace_rank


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
    recent: dict[tuple[int, int], list[Stroke]] = defaultdict(list)
    for head in heads:
        on_key = recent[head.note.part, head.note.pitch]
        tied = [stroke for stroke in on_key if _is_tied(stroke, head)]
        if not tied:
            on_key[:] = [*on_key[-3:], head]
            struck_as.append(head)
            continue
        stroke = min(tied, key=lambda s: (s.last_head.voice != head.note.voice, abs(s.end - head.onset)))
        if stroke.end == stroke.onset and head.end > head.onset:
            stroke.marks = (
                stroke.marks & ~_GRACE | head.marks
            )  # a main note, struck as early as its grace note
        if head.ornament and not stroke.ornament:
            stroke.ornament, stroke.figure_from = head.ornament, head.onset
        stroke.marks |= head.marks & _KEPT_THROUGH_TIE
        stroke.end, stroke.last_head, stroke.passage = max(stroke.end, head.end), head.note, head.passage
        struck_as.append(stroke)
    return struck_as


def _is_tied(stroke: Stroke, head: Stroke) -> bool:
    starts, ends = stroke.last_head.starts_tie, head.note.ends_tie
    if not (starts or ends):
        return False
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
    voices: dict[_Voice, dict[_Place, list[Stroke]]] = defaultdict(lambda: defaultdict(list))
    for head, stroke in zip(heads, struck_as, strict=True):
        voices[head.note.part, head.note.voice][_place(head)].append(stroke)
    spans = defaultdict(list)
    for first, last in _slurs(heads):
        for head, mark in ((first, Mark.SLUR_START), (last, Mark.SLUR_END)):
            for stroke in voices[head.note.part, head.note.voice][_place(head)]:
                stroke.marks |= int(mark)
        spans[first.note.part, first.note.voice].append((_place(first), _place(last)))
    for voice, slurs in spans.items():
        chords, reached = voices[voice], 0
        places = list(chords)
        for start, end in sorted(slurs):
            stop, last_chord = bisect_left(places, end), set(chords.get(end, ()))
            for place in places[max(bisect_left(places, start), reached) : stop]:
                for stroke in chords[place]:
                    stroke.marks |= 0 if stroke in last_chord else _SLURRED
            reached = max(reached, stop)


def _slurs(heads: list[Stroke]) -> Iterator[tuple[Stroke, Stroke]]:
    """The first and last head of each slur. One with a single end, or cut by a jump back, is dropped."""
    opened: dict[tuple[int, int], dict[int, Stroke]] = defaultdict(dict)  # by part and number, then voice
    slurred = (head for head in heads if head.note.starts_slurs or head.note.ends_slurs)
    for _, together in groupby(slurred, _place):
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


def _gather_hidden(strokes: list[Stroke]) -> list[Stroke]:
    """Hand the hidden notes that spell out an ornament to its note. Other muted notes are dropped."""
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
        elif stroke.ornament or note.is_muted:
            hosts[note.part, note.pitch] = stroke
        kept.append(stroke)
    for host, hidden in spelled.items():
        host.spelled_out = tuple(hidden)
    return [s for s in kept if not s.note.is_muted or s.spelled_out]


def _without_unisons(strokes: list[Stroke]) -> list[Stroke]:
    """Two voices on one key at one time are one stroke, as long as the longer."""
    kept: dict[tuple[int, int, float, int], Stroke] = {}
    for stroke in strokes:
        key = stroke.note.part, stroke.note.pitch, stroke.onset, stroke.grace_rank
        other = kept.setdefault(key, stroke)
        if other is not stroke:
            longer, shorter = (stroke, other) if stroke.end > other.end else (other, stroke)
            longer.marks |= shorter.marks & ~(0 if shorter.end == longer.end else _STACCATO)
            longer.ornament = longer.ornament or shorter.ornament
            longer.spelled_out = longer.spelled_out or shorter.spelled_out
            kept[key] = longer
    return list(kept.values())
