from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given

from melodia.analysis import Attributes
from melodia.analysis.line import PHRASE, SUBPHRASE
from melodia.formats.text import parse_text_score
from melodia.notes import Mark, Notes
from melodia.score import ChordSymbol, Score
from tests.scores import scores


def analyse(text):
    return Attributes(parse_text_score(text))


def bare(text):
    """As a piano roll gives it: no staves, voices or metre."""
    notes = parse_text_score(text).notes
    return Attributes(Score(Notes.build(notes.onset_quarters, notes.duration_quarters, notes.pitch)))


def test_the_classic_attributes_of_a_short_tune():
    attributes = analyse('tempo: 120\n"C" c4/4 c g4/2 | f#/4 r e/2 |')

    assert attributes.nominal_ms.tolist() == [500, 500, 1000, 500, 1000]
    assert attributes.melodic_charge.tolist() == [0, 0, 1, 6, 4]
    assert attributes.leap_semitones.tolist() == [0, 7, -1, 0, 0]
    assert attributes.has_leap.tolist() == [False, True, False, False, False]
    assert attributes.leap_articulation_ms.tolist() == [0, 8 * 7 * 0.5, 0, 0, 0]
    assert attributes.is_repeated.tolist() == [True, False, False, False, False]
    assert attributes.rest_after_ms.tolist() == [0, 0, 0, 500, 0]


def test_where_no_chord_is_written_the_notes_tell_it():
    score = parse_text_score("[c4 e g]/1 | [f4 a c5]/1 |")
    symbols = (ChordSymbol(0, 9, (0, 3, 7, 10)), ChordSymbol(4, 0, ()))  # Am7, N.C.

    assert Attributes(replace(score, chords=symbols)).harmony.chord_root.tolist() == [9, 5]


def test_hands_that_share_a_track_are_told_apart():
    attributes = bare("rh: e5/4 d c d | e e e/2 |\nlh: c3/8 g3 e g c3 g3 e g | c3 g3 e g c3 g3 e g |")

    assert (attributes.hand == np.where(attributes.notes.pitch > 60, 1, 2)).all()
    assert (attributes.is_melody == (attributes.notes.pitch > 60)).all()


def test_accompaniment_heard_during_a_rest_is_not_the_melody():
    attributes = analyse("rh: e5/4 r g r |\nlh: c3/4 g3 c3 g3 |")

    assert attributes.notes.pitch[attributes.is_melody].tolist() == [76, 79]


def test_a_held_note_and_the_notes_under_it_are_two_voices():
    attributes = bare("rh: g5/1 |\nrh2: c5/4 d e d |\nlh: c3/1 |")

    assert sorted(voice.pitch.tolist() for voice in attributes.voices) == [[48], [72, 74, 76, 74], [79]]


@pytest.mark.parametrize(
    ("chords", "tonic", "is_minor", "roots"),
    [
        ("[g3 b d] [c3 e g] [d3 f# a c] [g3 b d]", 7, False, [7, 0, 2, 7]),
        ("[a3 c e] [d3 f a] [e3 g# b] [a3 c e]", 9, True, [9, 2, 4, 9]),
    ],
)
def test_key_and_chords_of_a_cadence(chords, tonic, is_minor, roots):
    harmony = bare(chords.replace("]", "]/2")).harmony

    assert (set(harmony.tonic), set(harmony.is_minor)) == ({tonic}, {is_minor})
    assert harmony.chord_root.tolist() == roots


def test_the_dominant_has_more_harmonic_charge_than_the_tonic():
    assert analyse(
        'key: C major\n"C" [c4 e g]/1 | "G" [g3 b d] | "C" [c4 e g] |'
    ).harmony.harmonic_charge.tolist() == [0, 1.5, 0]


def test_a_waltz_without_a_time_signature_is_counted_in_three():
    metre = bare("metre: 3/4\nrh: " + "e5/2. | " * 8 + "\nlh: " + "c2/4 [e3 g] [e3 g] | " * 8).metre

    assert set(metre.beats) == {3}
    assert metre.weight[:4].tolist() == [1, 0.5, 0.5, 1]


def test_an_upbeat_is_the_end_of_bar_zero():
    metre = analyse("metre: 3/4\ng4/4 | c d e |").metre

    assert (metre.bar.tolist(), metre.bar_offset_quarters.tolist()) == ([0, 1, 1, 1], [2, 0, 1, 2])


def test_phrases_end_on_the_long_notes_of_a_song():
    attributes = bare("c4/4 c g4 g | a a g/2 | f/4 f e e | d d c/2 | g4/4 g f f | e e d/2 |")

    assert attributes.phrases.first_steps(SUBPHRASE).tolist() == [0, 7, 14]
    assert np.flatnonzero(attributes.ends_phrase).tolist() == [6, 13, 20]


def test_written_phrases_are_taken_as_written():
    assert analyse("!phrase c d e !phrase f | g a b c |").phrases.first_steps(PHRASE).tolist() == [0, 3]


def test_slurs_are_inferred_only_where_none_is_written():
    assert (analyse("c d e f").marks & Mark.SLURRED > 0).tolist() == [True, True, True, False]
    assert (analyse("(c d) e f").marks & Mark.SLURRED > 0).tolist() == [True, False, False, False]


def test_a_grace_note_shares_the_context_of_its_principal():
    attributes = analyse("rh: grace{f5} e/1 |\nlh: c3/1 |")

    assert attributes.hand[attributes.notes.has(Mark.GRACE)].tolist() == [1]


@given(scores())
def test_voices_are_gapless_and_hold_every_note(score):
    assume(score.notes.is_main.any())
    attributes, main = Attributes(score), score.notes.is_main

    assert (attributes.events.onset_quarters[attributes.note_event] == score.notes.onset_quarters)[main].all()
    assert len(attributes.lead) == len(score.positions_quarters) - 1
    for voice in attributes.voices:
        assert np.allclose(np.diff(voice.onset_ms), voice.nominal_ms[:-1])


@given(scores())
def test_transposing_changes_no_interval(score):
    assume(score.notes.is_main.any())
    notes = replace(score.notes, staff=1 + score.notes.part, voice=1 + score.notes.part)
    moved = replace(notes, pitch=notes.pitch + 5)

    before, after = (Attributes(replace(score, notes=each)) for each in (notes, moved))

    assert (before.leap_semitones == after.leap_semitones).all()
