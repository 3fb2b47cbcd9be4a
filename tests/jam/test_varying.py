import numpy as np
import pytest

from melodia.errors import MelodiaError
from melodia.formats.text import parse_text_score
from melodia.jam import varying
from melodia.jam.varying import vary_rhythm
from melodia.takes import Alignment, align

TUNE = parse_text_score(
    "rh: e5/4 e f g | g f e d | c c d e | e/4. d/8 d/2 |\nlh: [c3 g]/1 | [b2 g3]/1 | [c3 g]/1 | [b2 g3]/1 |"
)
IS_MELODY = TUNE.notes.pitch > 70


def moved_quarters(variation):
    return TUNE.tempo.to_quarters(variation.performance.notes.onset_s) - TUNE.notes.onset_quarters


@pytest.mark.parametrize("seed", [0, 1])
def test_the_melody_moves_on_the_grid_and_the_aligner_still_places_every_note(seed):
    variation = vary_rhythm(TUNE, seed=seed)
    moved, melody = moved_quarters(variation), variation.performance.notes.take(IS_MELODY)
    assert variation.moved_notes == np.sum(abs(moved) > 1e-6) >= 4
    assert moved[~IS_MELODY] == pytest.approx(0)
    assert moved * 4 == pytest.approx(np.round(moved * 4))
    assert (np.diff(melody.onset_s) > 0.1).all() and (
        melody.release_s[:-1] <= melody.onset_s[1:] + 1e-6
    ).all()
    assert align(TUNE, variation.performance).played.tolist() == list(range(len(TUNE.notes)))


def test_freedom_sets_how_much_moves():
    none, some, most = (vary_rhythm(TUNE, freedom).moved_notes for freedom in (0, 0.4, 1))
    assert none == 0 < some < most


def test_the_tables_learn_to_avoid_what_the_aligner_loses(monkeypatch):
    """An aligner that loses every early note: the tables must find late ones, not merely give up."""

    def strict(score, take):
        alignment = align(score, take)
        is_early = take.notes.onset_s < score.tempo.to_seconds(score.notes.onset_quarters) - 1e-6
        return alignment._replace(played=np.where(is_early, -1, np.arange(len(is_early))))

    monkeypatch.setattr(varying, "match_notes", strict)
    moved = moved_quarters(vary_rhythm(TUNE, freedom=1))
    assert moved.min() > -1e-6 and np.sum(moved > 1e-6) >= 8


def test_in_a_long_tune_the_aligner_hears_again_only_the_passage_that_it_lost(monkeypatch):
    tune, heard = parse_text_score("rh:" + " e5/4 d f g |" * 50 + " c7/1 |" + " e5/4 d f g |" * 50), []

    def fussy(score, take):
        heard.append(len(score.notes))
        is_moved = abs(take.notes.onset_s - score.tempo.to_seconds(score.notes.onset_quarters)) > 1e-6
        played = np.where(is_moved & (score.notes.pitch == 96), -1, np.arange(len(is_moved)))
        return Alignment(played, 1.0)

    free_s = vary_rhythm(tune, freedom=1).performance.notes.onset_s
    monkeypatch.setattr(varying, "match_notes", fussy)
    onset_s = vary_rhythm(tune, freedom=1).performance.notes.onset_s
    assert free_s[200] != onset_s[200] == pytest.approx(tune.tempo.to_seconds(200))
    assert onset_s[:190] == pytest.approx(free_s[:190])
    assert heard.count(401) == 3 and 0 < max(heard[2:-1]) < 50


def test_one_note_is_no_tune():
    with pytest.raises(MelodiaError, match="melody notes"):
        vary_rhythm(parse_text_score("rh: c4/1 |"))
