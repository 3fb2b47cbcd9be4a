"""From note heads in playing order to key strokes: ties, slurs and unisons."""

from collections import defaultdict
from collections.abc import Sequence

from melodia.formats.notation.written import SAME_PLACE_QUARTERS, Bar, Note
from melodia.notes import POSITION_DECIMALS, Mark

LONGEST_TIE_GAP_QUARTERS = 4.0  # a broken chord's notes are often tied to the full chord after it
_KEPT_THROUGH_TIE = int(Mark.FERMATA)
_GRACE, _ACCENT, _SLURRED = int(Mark.GRACE), int(Mark.ACCENT), int(Mark.SLURRED)


class Stroke:
    """One key stroke while it is worked out. Places are quarters from the start of the performance."""

    __slots__ = (
        "bar", "end", "figure_from", "grace_rank", "last_head", "marks", "note", "onset", "ornament", "passage",
    )  # fmt: skip

    def __init__(self, note: Note, bar_start: float, bar: int, passage: int) -> None:
        self.note = self.last_head = note
        self.bar = bar  # as written
        self.passage = passage  # counts the jumps so far
        self.onset = self.figure_from = round(bar_start + note.offset_quarters, POSITION_DECIMALS)
        self.end = round(bar_start + note.offset_quarters + note.duration_quarters, POSITION_DECIMALS)
        self.marks = int(note.marks) | (0 if note.duration_quarters else _GRACE)
        self.grace_rank = 0 if note.duration_quarters else max(note.grace_rank, 1)
        self.ornament = note.ornament


def strokes_of(bars: Sequence[Bar], order: Sequence[int], starts: Sequence[float]) -> list[Stroke]:
    """The key strokes in the order they are played."""
    heads: list[Stroke] = []
    passage = 0
    for previous, index, start in zip([-1, *order], order, starts, strict=False):
        passage += index != previous + 1
        heads += [Stroke(note, start, index, passage) for note in bars[index].notes]
    _rank_graces_across_bar_lines(heads)
    heads.sort(key=lambda head: (head.onset, not head.grace_rank, head.grace_rank))
    struck_as = _join_ties(heads)
    _mark_slurs(heads, struck_as)
    return _without_unisons([head for head, stroke in zip(heads, struck_as, strict=True) if head is stroke])


def _rank_graces_across_bar_lines(heads: list[Stroke]) -> None:
    """Grace notes that end a bar come before those that start the next."""
    latest: dict[tuple[int, int], tuple[Stroke, int]] = {}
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
        if stroke.end == stroke.onset and head.end > head.onset:  # keeps the grace note's early start
            stroke.onset, stroke.marks = head.onset, stroke.marks & ~_GRACE | head.marks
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
        is_later = head.onset > stroke.onset or stroke.end == stroke.onset
        return is_later and -SAME_PLACE_QUARTERS < gap <= LONGEST_TIE_GAP_QUARTERS
    if abs(gap) > SAME_PLACE_QUARTERS:
        return False
    if ends:  # half a tie, as at the start of a second ending
        return stroke.passage != head.passage
    return stroke.passage == head.passage and stroke.last_head.voice == head.note.voice


def _mark_slurs(heads: list[Stroke], struck_as: list[Stroke]) -> None:
    """Mark every chord of a voice from each slur's start to its end. A slur with one end is dropped."""
    chords: dict[tuple[int, int], list[list[Stroke]]] = defaultdict(list)  # of each part and voice
    places: dict[tuple[int, int], tuple[float, int]] = {}
    for_voice: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    opened: dict[tuple[int, int], dict[int, tuple[int, Stroke]]] = defaultdict(dict)  # by part and number
    for head, stroke in zip(heads, struck_as, strict=True):
        note = head.note
        voice, place = (note.part, note.voice), (head.onset, head.grace_rank)
        if places.get(voice) != place:
            places[voice] = place
            chords[voice].append([])
        chords[voice][-1].append(stroke)
        here = len(chords[voice]) - 1
        for number in note.ends_slurs:
            by_voice = opened[note.part, number]
            earlier = [v for v, (_, first) in by_voice.items() if (first.onset, first.grace_rank) != place]
            if earlier:
                start_voice = (
                    note.voice if note.voice in earlier else max(earlier, key=lambda v: by_voice[v][1].onset)
                )
                start, first = by_voice.pop(start_voice)
                stop = here if start_voice == note.voice else len(chords[note.part, start_voice])
                if first.passage == head.passage or head.bar > first.bar:
                    for_voice[note.part, start_voice].append((start, stop))
                    for last in chords[voice][here]:
                        last.marks |= int(Mark.SLUR_END)
        for number in note.starts_slurs:
            opened[note.part, number][note.voice] = here, head
    for voice, slurs in for_voice.items():
        _mark_spans(chords[voice], slurs)


def _mark_spans(chords: list[list[Stroke]], slurs: list[tuple[int, int]]) -> None:
    reached = 0
    for start, stop in sorted(slurs):
        for stroke in chords[start]:
            stroke.marks |= int(Mark.SLUR_START)
        last = chords[stop] if stop < len(chords) else []
        is_ended = any(stroke.marks & int(Mark.SLUR_END) for stroke in last)
        for stroke in last if is_ended else ():
            stroke.marks |= int(Mark.SLUR_END)
        tied_into_last = set(last)
        for chord in chords[max(start, reached) : stop]:
            for stroke in chord:
                if stroke not in tied_into_last:
                    stroke.marks |= _SLURRED
        reached = max(reached, stop)


def _without_unisons(strokes: list[Stroke]) -> list[Stroke]:
    """Two voices on one key at one time are one stroke, as long as the longer."""
    kept: dict[tuple[int, int, float, int], Stroke] = {}
    for stroke in strokes:
        key = stroke.note.part, stroke.note.pitch, stroke.onset, stroke.grace_rank
        other = kept.setdefault(key, stroke)
        if other is not stroke:
            longer, shorter = (stroke, other) if stroke.end > other.end else (other, stroke)
            longer.marks |= shorter.marks & (_ACCENT | _KEPT_THROUGH_TIE)
            if shorter.ornament and not longer.ornament:
                longer.ornament = shorter.ornament
            kept[key] = longer
    return list(kept.values())
