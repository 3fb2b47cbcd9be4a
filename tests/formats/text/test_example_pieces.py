import numpy as np
import pytest

from melodia.files import shipped
from melodia.formats.text import read_text_score
from melodia.notes import Mark

PIECES = shipped("scores", ".melodia")


@pytest.mark.parametrize(
    ("name", "quarters", "opening", "last_bass"),
    [
        ("bach-prelude", 35 * 4, [67, 72, 76], 36),
        ("chopin-prelude", 1 + 25 * 4, [59, 71, 71, 72], 28),
        ("entertainer", 32 * 4, [62, 63, 64, 72], 36),
        ("fur-elise", 0.5 + 44 * 1.5, [76, 75, 76, 75, 76, 71, 74, 72, 69], 45),
        ("gymnopedie", 78 * 3, [78, 81, 79, 78, 73], 38),
        ("petzold-minuet", 64 * 3, [74, 67, 69, 71, 72], 43),
    ],
)
def test_piece_is_whole_and_marked(name, quarters, opening, last_bass):
    score = read_text_score(PIECES[name])
    notes = score.notes
    assert score.positions_quarters[-1] == quarters
    assert notes.pitch[notes.staff == 1][: len(opening)].tolist() == opening
    assert notes.pitch[notes.onset_quarters == notes.onset_quarters[-1]].min() == last_bass
    assert len(score.metres) == 1  # so no bar is short, even across the repeats
    assert score.notices == ()
    assert len(score.phrases) > 8
    assert notes.has(Mark.SLURRED).any()
    assert np.ptp(notes.level_db) >= 5


def test_the_rags_chord_symbols_agree_with_its_left_hand():
    score = read_text_score(PIECES["entertainer"])
    notes = score.notes
    assert len(score.chords) > 40
    for chord in score.chords:
        struck = notes.pitch[(notes.onset_quarters == chord.onset_quarters) & (notes.staff == 2)]
        assert set((struck - chord.root) % 12) <= {interval % 12 for interval in chord.intervals}
