import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia.notes import Mark
from tests.formats.midi.smf import notes, scale, smf

OPENING = scale(4)  # a bar of quarters, so that what follows starts at tick 1920
VALUES = [1, 0.5, 0.5, 2, 0.25, 0.25, 0.25, 0.25, 1.5, 0.5, 1 / 3, 1 / 3, 1 / 3, 1]


@pytest.fixture
def figure(read):
    """The notes from the second bar's upbeat on, in sounding order, as (onset, value, pitch, marks)."""

    def recovered(*rows, cut=0):
        written = read(
            smf(notes(*[(tick, pitch, length - cut) for tick, pitch, length in [*OPENING, *rows]]))
        ).notes
        written = written.take(np.lexsort((written.pitch, written.sounding_onset_quarters)))
        assert_allclose(written.sounding_onset_quarters[4:] * 480, [row[0] for row in rows], atol=1e-3)
        columns = written.onset_quarters, written.duration_quarters, written.pitch, written.marks
        return list(zip(*(column[4:].tolist() for column in columns), strict=True))

    return recovered


@pytest.mark.parametrize(
    ("share", "ticks"), [(1, 0), (1, 1), (1, 10), (1, 20), (0.95, 1), (0.9, 0), (0.8, 0), (0.75, 0), (1, -5)]
)
def test_shortened_notes_get_their_values_back_and_sound_as_before(read, share, ticks):
    onsets = np.rint(480 * np.cumsum([0, *VALUES[:-1]])).astype(int)
    lengths = np.rint(480 * share * np.array(VALUES)).astype(int) - ticks

    score = read(smf(notes(*zip(onsets.tolist(), range(50, 92, 3), lengths.tolist(), strict=True))))

    assert_allclose(score.notes.duration_quarters, VALUES, atol=1e-5)
    assert_allclose(score.notes.sounding_end_quarters * 480, onsets + lengths, atol=1e-3)
    assert not score.notes.marks.any()
    assert not score.notices


@pytest.mark.parametrize("length", [239, 240, 190, 157])
def test_a_row_of_short_quarters_is_staccato(read, length):
    written = read(smf(notes(*scale(6, length=length), (2880, 60, 960)))).notes

    assert written.duration_quarters.tolist() == [1] * 6 + [2]
    assert written.has(Mark.STACCATO).tolist() == [True] * 6 + [False]


@pytest.mark.parametrize("cut", [0, 1])
def test_one_eighth_before_a_rest_is_not_staccato(figure, cut):
    assert figure((1920, 60, 240), (2400, 64, 480), cut=cut) == [(4, 0.5, 60, 0), (5, 1, 64, 0)]


def test_grace_notes_before_the_beat_give_their_time_back(figure):
    assert figure((1920, 60, 420), (2340, 64, 30), (2370, 65, 30), (2400, 67, 480)) == [
        (4, 1, 60, 0),
        (5, 0, 64, Mark.GRACE),
        (5, 0, 65, Mark.GRACE),
        (5, 1, 67, 0),
    ]


@pytest.mark.parametrize("length", [30, 56, 60])
def test_a_grace_note_on_the_beat_leaves_its_chord_written_there(figure, length):
    rows = (1920, 74, length), (1920 + length, 67, 480 - length), (1920 + length, 72, 480 - length)

    assert figure(*rows, cut=1) == [(4, 0, 74, Mark.GRACE), (4, 1, 67, 0), (4, 1, 72, 0)]


@pytest.mark.parametrize(("count", "step"), [(16, 30), (12, 30), (8, 60), (7, 60), (6, 40), (1, 60), (7, 34)])
def test_real_fast_runs_are_not_grace_notes(figure, count, step):
    start = 2400 - count * step
    run = [(start + index * step, 50 + index, step) for index in range(count)]

    assert [row[3] for row in figure(*run, (2400, 50 + count, 960))] == [0] * (count + 1)


def test_a_trill_from_above_is_one_lower_note(figure):
    trill = [(1920 + 60 * index, 74 - 2 * (index % 2), 60) for index in range(8)]

    recovered = figure(*trill, (2400, 71, 480), cut=1)

    assert recovered[:2] == [(4, 0, 74, Mark.ORNAMENT), (4, 1, 72, Mark.ORNAMENTED)]
    assert {(row[0], row[3]) for row in recovered[2:8]} == {(4, Mark.ORNAMENT)}
    assert recovered[8] == (5, 1, 71, 0)


def test_alternating_sixteenths_are_no_trill(figure):
    assert not any(row[3] for row in figure(*[(1920 + 120 * i, 72 + i % 2, 120) for i in range(8)], cut=1))


def test_a_mordent_is_one_note(figure):
    assert figure((1920, 72, 60), (1980, 71, 60), (2040, 72, 360)) == [
        (4, 1, 72, Mark.ORNAMENTED),
        (4, 0, 71, Mark.ORNAMENT),
        (4, 0, 72, Mark.ORNAMENT),
    ]


def test_a_turn_is_one_note(figure):
    recovered = figure((1920, 74, 30), (1950, 72, 30), (1980, 71, 30), (2010, 72, 390), cut=1)

    assert [row for row in recovered if row[1]] == [(4, 1, 72, Mark.ORNAMENTED)]


def test_a_rolled_chord_has_one_onset(figure):
    recovered = figure((1920, 48, 960), (1983, 55, 897), (2047, 64, 833), cut=1)

    assert recovered == [(4, 2, pitch, Mark.ARPEGGIO) for pitch in (48, 55, 64)]


def test_a_broken_chord_of_held_sixteenths_keeps_its_rhythm(figure):
    assert [row[0] for row in figure((1920, 48, 960), (2040, 55, 840), (2160, 64, 720))] == [4, 4.25, 4.5]


def played_chords(beats):
    spread = np.random.default_rng(0).integers(-14, 15, (len(beats), 3))
    return smf(
        notes(
            *[(int(tick + spread[i, k]), 48 + 7 * k, 300) for i, tick in enumerate(beats) for k in range(3)]
        )
    )


def test_a_performance_is_known_as_one_and_its_chords_are_gathered(read):
    score = read(played_chords(np.cumsum(np.random.default_rng(1).integers(380, 560, 24))))

    assert score.is_performance
    assert np.bincount(score.note_positions).tolist() == [3] * 24


def test_playing_to_a_click_is_written_on_its_grid(read):
    score = read(played_chords(480 * np.arange(1, 25)))

    assert score.is_performance
    assert score.notes.onset_quarters.tolist() == np.repeat(np.arange(1, 25), 3).tolist()
