from pathlib import Path

import numpy as np
import pytest

from melodia import Attributes, Interpretation, MelodiaError, perform, write
from melodia.fuzzy.base import Term
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.performer import FuzzyPerformer, read_rule_base
from melodia.fuzzy.tuning import tune_rule_base
from melodia.fuzzy.writing import rule_base_text
from melodia.notes import Notes
from melodia.score import Metre, Score
from melodia.takes import Piece, Take
from melodia.takes.alignment import Alignment

START = """
[mine]
if pitch is high then loudness is louder
if beat is first then timing is slower
if kind is grace then loudness is softer with weight 0.7
if leap is small then timing is slower with weight 0
"""
PLAYER = """
variable pitch
    high = rising 70 80
if pitch is high then loudness is louder with weight 2
if beat is first then timing is slightly faster
if leap is large and duration is short then articulation is detached
"""


def performer(base):
    return FuzzyPerformer(Controller.of(base))


def piece(seed, player=PLAYER, notes=400):
    random = np.random.default_rng(seed)
    lengths = random.choice([0.5, 1, 1, 2], notes // 2).repeat(2) / 2
    pitch = 66 + np.clip(np.rint(random.normal(0, 8, notes)), -20, 20).astype(int)
    score = Score(Notes.build(np.cumsum(lengths) - lengths, lengths, pitch, staff=1), metres=(Metre(),))
    played = Interpretation(performer(read_rule_base(player))).perform(score)
    return Piece(str(seed), Path(), score, (Take(Path(), played, Alignment(np.arange(notes), 1.0)),))


@pytest.fixture(scope="module")
def tuned():
    return tune_rule_base([piece(seed) for seed in range(6)], read_rule_base(START), rounds=3)


def test_it_plays_a_new_piece_as_the_player_does(tuned):
    attributes = Attributes(piece(99).score)

    ours, theirs = (performer(base).deviations(attributes) for base in (tuned, read_rule_base(PLAYER)))

    for column in ("stretch", "level_db", "articulation"):
        assert np.corrcoef(getattr(ours, column), getattr(theirs, column))[0, 1] > 0.93
        assert getattr(ours, column).std() == pytest.approx(getattr(theirs, column).std(), rel=0.2)


def test_it_turns_a_consequent_round_moves_a_membership_and_adds_the_missing_rule(tuned):
    sentences = [str(rule) for rule in tuned.rules]
    new = [rule for rule in tuned.rules if rule.effects[0].term == ("articulation", "detached")]

    assert any(each.startswith("if beat is first then timing is faster with weight 0.") for each in sentences)
    assert tuned.shapes[Term("pitch", "high")].numbers[0] > 62
    assert any(each.term.variable == "leap" for each in max(new, key=lambda rule: rule.weight).conditions)


def test_rules_that_the_takes_cannot_judge_stay_and_the_result_reads_back(tuned):
    assert set(read_rule_base(START).rules[2:]) <= set(tuned.rules)
    assert read_rule_base(rule_base_text(tuned)) == tuned


def test_a_start_with_too_many_rules_is_cut_to_a_hundred():
    words = "".join(f"w{pitch} = bell {pitch / 4} 3\n" for pitch in range(210, 320))
    rules = "".join(f"if pitch is w{pitch} then loudness is louder\n" for pitch in range(210, 320))

    base = tune_rule_base([piece(0)], read_rule_base(f"variable pitch\n{words}{rules}"), rounds=1)

    assert 80 < len(base.rules) <= 100


def test_takes_without_expression_are_refused():
    with pytest.raises(MelodiaError, match="too short or too even"):
        tune_rule_base([piece(0, "if kind is grace then loudness is softer", notes=6)])


def test_the_command_writes_a_base_that_plays_and_keeps_the_terms_of_its_start(run):
    player = piece(0)
    write(perform(player.score, amount=0), Path("takes/study/score.mid"))
    write(player.takes[0].performance, Path("takes/study/take.mid"))

    code, _, _ = run("train-net", "takes", "--arch", "fuzzy", "--fuzzy-rules", "tuned", "-o", "mine.fuzzy")

    assert code == 0
    assert "# Terms: CC BY-NC-SA 4.0" in Path("mine.fuzzy").read_text()
    assert run("render", "fur-elise", "--fuzzy-rules", "mine.fuzzy", "-o", "out.mid")[0] == 0
