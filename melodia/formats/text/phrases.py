"""Phrase marks. The text says only where each one starts, so the ends are worked out here."""

from collections.abc import Sequence

import numpy as np

from melodia.formats.notation.written import Bar, Direction, Sign
from melodia.notes import Notes
from melodia.score import Phrase


def close_phrases(bars: Sequence[Bar]) -> None:
    """Make each mark, and the first bar, end and start a phrase at its level and the smaller ones."""
    starts = [(bar, d) for bar in bars for d in dict.fromkeys(bar.directions) if d.sign is Sign.PHRASE_START]
    levels = {direction.value for _, direction in starts}
    for bar, direction in [(bars[0], Direction(0.0, Sign.PHRASE_START)), *starts]:
        bar.directions += [
            Direction(direction.offset_quarters, sign, level)
            for level in levels
            for sign in (Sign.PHRASE_END, Sign.PHRASE_START)
            if level >= direction.value
        ]
    for bar in bars:
        if bar.fine or bar is bars[-1]:
            # The start serves where the music goes on, and is dropped where it does not.
            bar.directions += [
                Direction(bar.length_quarters, sign, level)
                for level in levels
                for sign in (Sign.PHRASE_END, Sign.PHRASE_START)
            ]


def fitted_to_notes(phrases: Sequence[Phrase], notes: Notes) -> tuple[Phrase, ...]:
    """The phrases without the silence at either end."""
    onsets, reach = notes.onset_quarters, np.maximum.accumulate(notes.end_quarters)
    rows = np.searchsorted(onsets, np.array([phrase[:2] for phrase in phrases])).tolist()
    return tuple(
        sorted(
            Phrase(float(onsets[first]), min(float(reach[stop - 1]), phrase.end_quarters), phrase.level)
            for phrase, (first, stop) in zip(phrases, rows, strict=True)
            if first < stop
        )
    )
