import numpy as np
import pytest

from melodia.formats.notation.realise import realise
from melodia.formats.notation.words import directions_in
from melodia.formats.notation.written import Bar, Direction, Figure, Note, Ornament, Sheet, Sign
from melodia.notes import Mark
from melodia.score import Key, Part


def bar(*texts, notes=4, **signs):
    """A bar of even notes in 4/4, with words at its start."""
    heads = [Note(4 * index / notes, 4 / notes, 60, 0) for index in range(notes)]
    return Bar(4, None, heads, [d for text in texts for d in directions_in(text)], **signs)


def tempos(*bars):
    return realise(Sheet(list(bars))).tempo.tempo_at(4 * np.arange(len(bars)) + 3.9).round().tolist()


def levels(*bars):
    return realise(Sheet(list(bars))).notes.level_db[::4].tolist()


@pytest.mark.parametrize(
    "rising",
    [
        (
            "Grave",
            "Adagio",
            "Andante",
            "Moderato",
            "Allegro ma non troppo",
            "Allegro",
            "Allegro molto",
            "Presto",
        ),
        ("Sehr langsam", "Langsam", "Mäßig", "Nicht zu schnell", "Lebhaft"),
        ("Très lent", "Lent", "Modéré", "Animé", "Vif"),
        ("Slowly", "Moderately", "Fast"),
    ],
)
def test_tempo_words_are_in_order(rising):
    assert (np.diff([tempos(bar(word))[0] for word in rising]) > 0).all()


def test_an_allegro_in_sixteenths_has_a_slower_beat_than_one_in_eighths():
    assert 100 < tempos(bar("Allegro", notes=16))[0] < tempos(bar("Allegro", notes=8))[0] < 150


@pytest.mark.parametrize(
    "text", ["F. Chopin", "Sonata in F", "Piano", "più f", "on the G string", "senza rit."]
)
def test_words_that_ask_for_nothing(text):
    assert directions_in(text) == []


def test_tempo_changes_and_what_they_return_to():
    marks = ("q = 100", "rit.", "a tempo", "più mosso", "accel.", "Tempo I")
    assert tempos(*map(bar, marks)) == [100, 75, 100, 115, 138, 100]


def test_a_ritardando_that_nothing_ends_passes():
    assert tempos(bar("q = 100"), bar("rit."), *(bar() for _ in range(10)))[2:4] == [75, 100]


def test_a_tempo_undoes_a_ritardando_spelled_out_in_tempo_marks():
    assert tempos(bar("q = 100"), bar("rit.", "q = 90"), bar("q = 70"), bar("a tempo"))[-1] == 100


def test_a_repeat_takes_up_the_tempo_level_key_and_metre_of_its_start():
    opening = bar("q = 100", "p", keys=[Key(0, 1)])
    changed = Bar(3, (3, 4), [Note(0, 3, 60, 0)], directions_in("f q = 50"), [Key(0, -2)], repeat_times=2)
    score = realise(Sheet([opening, bar(starts_repeat=True), changed]))

    assert score.tempo.tempo_at(11) == pytest.approx(100)
    assert score.notes.level_db[score.notes.onset_quarters == 11] == -2.5
    assert [(key.onset_quarters, key.sharps) for key in score.keys] == [(0, 1), (8, -2), (11, 1), (15, -2)]
    assert score.bar_lines_quarters[:6].tolist() == [0, 4, 8, 11, 15, 18]


def test_cresc_reaches_for_the_next_dynamic():
    assert levels(bar("p", "cresc."), bar(), bar(), bar("f")) == [-2.5, 0, 2.5, 5]


def test_cresc_into_a_sudden_piano_still_grows():
    assert levels(bar("mf", "cresc."), bar(), bar("p")) == [2.5, 3.75, -2.5]


def test_a_row_of_diminuendos_does_not_fade_to_nothing():
    assert min(levels(bar("p"), *(bar("dim.") for _ in range(12)))) == -7.5


def test_a_left_hand_in_its_own_part_shares_the_dynamics_but_a_flute_does_not():
    chord = [Note(0, 4, 60 + part, 0, part) for part in range(3)]
    sheet = Sheet([Bar(4, None, chord, directions_in("f", part=0))], (Part(), Part(), Part(is_piano=False)))
    assert realise(sheet).notes.level_db.tolist() == [5, 5, 0]


def test_a_unison_is_one_stroke_of_the_longer_value():
    heads = [Note(0, 1, 60, 0, marks=Mark.STACCATO | Mark.ACCENT), Note(0, 4, 60, 0, voice=2)]
    notes = realise(Sheet([Bar(4, None, heads)])).notes
    assert (notes.duration_quarters.tolist(), notes.marks.tolist()) == ([4], [Mark.ACCENT])


def test_a_cadenza_in_grace_notes_holds_back_the_beat():
    run = [Note(1, 0, 62 + rank, 0, grace_rank=rank) for rank in range(1, 31)]
    score = realise(
        Sheet([Bar(2, None, [Note(0, 1, 60, 0), *run, Note(1, 1, 48, 0)], directions_in("q = 120"))])
    )
    assert np.diff(np.sort(score.tempo.to_seconds(score.notes.sounding_onset_quarters))).min() > 0.049


def test_a_grace_note_at_the_very_start_delays_its_main_note():
    notes = realise(Sheet([Bar(1, None, [Note(0, 0, 62, 1), Note(0, 1, 60, 0)])])).notes
    assert notes.sounding_onset_quarters.tolist() == [notes.sounding_end_quarters[1], 0]


def test_a_pedal_that_is_never_lifted_lasts_for_its_bar():
    bars = [bar() for _ in range(8)]
    bars[0].directions.append(Direction(1, Sign.PEDAL_DOWN))
    assert realise(Sheet(bars)).pedal.onset_quarters.tolist() == [1, 4]


def test_an_ornament_finds_an_accidental_late_in_a_long_bar():
    heads = [Note(offset, 1, 60, 0) for offset in range(2000)]
    heads += [Note(2000, 1, 70, 6), Note(2001, 1, 69, 5, ornament=Ornament(Figure.INVERTED_MORDENT))]
    assert realise(Sheet([Bar(2002, None, heads)])).notes.pitch[-3:].tolist() == [69, 69, 70]


def test_a_grace_note_tied_to_another_a_hair_later_has_no_length():
    heads = [Note(1, 0, 60, 0, starts_tie=True), Note(1.00005, 0, 60, 0)]
    assert realise(Sheet([Bar(4, None, heads)])).notes.duration_quarters.tolist() == [0]


def test_a_main_note_tied_from_a_grace_note_stays_one_in_unison_with_another_grace_note():
    heads = [Note(1, 0, 60, 0, starts_tie=True), Note(1, 0, 60, 0, voice=2), Note(1, 2, 60, 0)]
    notes = realise(Sheet([Bar(4, None, heads)])).notes
    assert (notes.duration_quarters.tolist(), notes.is_main.tolist()) == ([2], [True])
