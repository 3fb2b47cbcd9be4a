from pathlib import Path

import pytest

from melodia.jam import files_in
from melodia.takes import load_pieces
from melodia.takes.folder import takes_among
from melodia.training.teaching import read_scores
from tests.training.player import write_takes


@pytest.mark.parametrize("name", ["ab", Path("ab"), ["ab"]])
def test_one_name_is_one_path(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (write_takes(tmp_path, 1) / "piece0").rename("ab")
    score, take = Path("ab/score.mid"), Path("ab/take.mid")

    assert files_in(name) == [score, take]
    assert takes_among(name, score, Path("other.mid"))[0] == [take]
    assert [piece.score_path for piece in load_pieces(name).pieces] == [score]
    assert [each.path for each in read_scores(name, lambda *_: None)[0]] == [score]
