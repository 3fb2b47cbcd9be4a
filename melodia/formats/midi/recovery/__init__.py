"""Recovering the notation behind the notes of a MIDI file. Every stroke keeps its time and length."""

from dataclasses import replace

from melodia.formats.midi.recovery.draft import Draft
from melodia.formats.midi.recovery.graces import find_graces
from melodia.formats.midi.recovery.played import gather_chords, is_played
from melodia.formats.midi.recovery.rolls import find_rolls
from melodia.formats.midi.recovery.trills import find_trills
from melodia.formats.midi.recovery.unisons import merge_unisons
from melodia.formats.midi.recovery.values import restore_values
from melodia.formats.midi.source import MidiSource
from melodia.score import Score


def recover_notation(score: Score) -> Score:
    """The score with written onsets, values and marks in place of literal ones."""
    if not len(score.notes):
        return score
    source = score.source
    assert isinstance(source, MidiSource)
    strokes = merge_unisons(score)
    if merged := len(score.notes) - len(strokes):
        notice = f"{merged} of the notes double another on the same piano key; each such key is struck once"
        score = replace(score, notes=strokes, notices=(*score.notices, notice))
    draft = Draft(score, source.ticks_per_quarter)
    if is_played(draft):
        gather_chords(draft)
        score = replace(score, is_performance=True)
    else:
        draft.align_onsets()
        find_trills(draft)
        find_graces(draft)
        find_rolls(draft)
        restore_values(draft)
    return replace(score, notes=draft.notes())
