import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from melodia import Attributes, MelodiaError, interpret, read_score
from melodia.formats.text import parse_text_score
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.performer import FuzzyPerformer, load_fuzzy, read_rule_base
from melodia.fuzzy.variables import INPUTS, Variables
from melodia.notes import Mark
from melodia.rules.pedal import pedalling
from tests.scores import scores

COLUMNS = ("stretch", "shift_ms", "level_db", "articulation")


def play(rules, music):
    performer = FuzzyPerformer(Controller.of(read_rule_base(rules)))
    return performer.deviations(Attributes(parse_text_score("tempo: 120\n" + music)))


def test_only_a_short_note_before_a_large_leap_is_detached():
    rule = "if leap is large and duration is short then articulation is detached"

    played = play(rule, "rh: c4/16 d4 d5 e5 f5/2 f4/4 |")

    assert_allclose(played.articulation, [0, -0.3, 0, 0, 0, 0], atol=1e-6)
    assert not (played.stretch.any() or played.level_db.any() or played.shift_ms.any())


def test_rules_add_and_a_weight_multiplies():
    rules = """if hand is left then loudness is softer and onset is late
               if beat is first then loudness is louder with weight 1.5"""

    played = play(rules, "rh: c5/2 d5 |\nlh: c3/2 d3 |")

    assert_allclose(played.level_db, [1, 3, -2, 0], atol=1e-6)
    assert_allclose(played.shift_ms, [10, 0, 10, 0], atol=1e-6)


def test_timing_follows_the_leading_note_and_a_rest_has_none():
    played = play("if pitch is high then timing is slower", "rh: c6/4 r g3 c6 |\nlh: c2/4 r c2 c2 |")

    assert_allclose(played.stretch, [0.15, 0, 0, 0.15], atol=1e-6)


def test_keep_level_and_speed_take_away_the_mean():
    rule = "keep level, speed\nif beat is first then loudness is louder and timing is slower"

    played = play(rule, "metre: 2/4\nrh: c5/4 d | e f | g a |")

    assert_allclose(played.level_db, [1, -1] * 3, atol=1e-6)
    assert_allclose(played.stretch, [0.075, -0.075] * 3, atol=1e-6)


def test_keep_marks_adds_a_second_at_most_and_little_to_a_fermata():
    played = play(
        "keep marks\nif beat is strong then timing is slower with weight 8", "rh: c5/1 | d5/2^ r/2 |"
    )

    assert_allclose(played.stretch[:2], [0.5, 0.15])


def test_keep_marks_does_not_undo_a_written_slowing():
    rules = "keep marks\nif duration is not tiny then timing is much faster"

    played = play(rules, "rh: c5/4 d e f | g a b c |\ntempo: 60\nrh: c5/4 d e f |")

    assert played.stretch[7] == pytest.approx(-0.3)
    assert 1000 * (1 + played.stretch[8]) > (500 * 1000) ** 0.5  # half of the slowing from 500 ms stays


def test_keep_marks_holds_staccato_and_slurs_against_the_rules():
    rules = """pedal 0
               keep marks
               if touch is staccato then articulation is much legato
               if touch is slurred then articulation is much detached"""

    played = play(rules, "rh: c5/4' (d e f) |")
    score = parse_text_score("tempo: 120\nrh: c5/4' (d e f) |")
    held = (score.notes.sounding_end_quarters - score.notes.onset_quarters) * (1 + played.articulation)

    assert held[0] <= 0.6 + 1e-6
    assert held[1:3].min() >= 0.9


@pytest.mark.parametrize("name", ["kth", "tuned"])
def test_a_high_busy_piano_stays_softer_than_a_low_calm_mezzo_piano(name):
    busy, calm = "c6/8 e g e c e g e | " * 6, "c3/4 d e d | " * 6
    score = parse_text_score(f"tempo: 120\nrh: !p {busy} !mp {calm}")
    plain = replace(score, notes=replace(score.notes, level_db=np.zeros(len(score.notes))))

    marked, unmarked = (interpret(fuzzy_rules=name).perform(each).notes.level_db for each in (score, plain))

    assert marked[:48].mean() < marked[48:].mean()
    assert marked[40:48].mean() < marked[48:52].mean() + 0.5
    assert unmarked[:48].mean() > unmarked[48:].mean() + 2.5


@pytest.mark.parametrize("name", ["kth", "tuned"])
@pytest.mark.parametrize("piece", ["chopin-prelude", "petzold-minuet"])
def test_a_shipped_base_brings_out_the_tune_slows_at_the_end_and_pedals_as_the_rules_do(name, piece):
    attributes = Attributes(read_score(piece))

    played = load_fuzzy(name).deviations(attributes)

    assert played.level_db[attributes.is_melody].mean() > played.level_db[~attributes.is_melody].mean() + 2
    assert played.stretch[-2] > 0.2
    assert played.pedal.tolist() == pedalling(attributes).tolist()


def test_without_pedal_the_rules_know_that_it_is_up():
    attributes = Attributes(read_score("chopin-prelude"))
    controller = Controller.of(read_rule_base("if pedal is down then articulation is detached"))

    assert FuzzyPerformer(controller).deviations(attributes).articulation.min() == pytest.approx(-0.3)
    assert not FuzzyPerformer(controller, pedal=False).deviations(attributes).articulation.any()


def test_variables_that_a_musician_can_work_out():
    score = parse_text_score("tempo: 120\nrh: c5/4 c5/8 g5 [c5 c6]/4 r | r/1 |\nlh: r/1 | c3/1 |")
    variables = Variables(Attributes(score), np.zeros(6, np.int64))
    expected = {
        "duration": [500, 250, 250, 500, 500],
        "next-duration": [0.5, 1, 2],
        "leap": [0, 7, 5],
        "repetition": [0, 250],
        "grip": [1, 1, 1, 2, 2],
        "doubling": [0, 0, 0, 1, 1],
        "next-pace": [0.5, 1, 2],
        "beat": [1, 0.5, 0.25, 0.75, 0.75],
        "bar": [0, 0.25, 0.375, 0.5],
        "opening": [0, 500, 750, 1000],
    }

    for name, values in expected.items():
        assert_allclose(variables.per_note(name)[: len(values)], values, err_msg=name)


@given(scores())
def test_any_score_has_every_variable_and_plays_with_finite_numbers(score):
    if score.notes.has(Mark.GRACE).all():
        return
    attributes = Attributes(score)
    variables = Variables(attributes, pedalling(attributes))

    played = load_fuzzy().deviations(attributes)

    for name in INPUTS:
        assert variables.per_note(name).shape == score.notes.pitch.shape
        assert variables.per_step(name).shape == played.stretch.shape
        assert not np.isinf(variables.per_step(name)).any()
    assert all(np.isfinite(getattr(played, column)).all() for column in COLUMNS)


def test_weighted_rules_add_to_a_fuzzy_base():
    attributes = Attributes(read_score("fur-elise"))

    both, fuzzy, rules = (
        interpret(**options).deviations(attributes)
        for options in ({"fuzzy": True, "rules": "swing,leap"}, {"fuzzy": True}, {"rules": "swing,leap"})
    )

    assert_allclose(both.stretch, fuzzy.stretch + rules.stretch)
    assert both.pedal.tolist() == fuzzy.pedal.tolist()


@pytest.mark.parametrize(
    ("options", "some_names"),
    [
        ({}, {"net"}),
        ({"net": "pianist", "rules": "leap", "variation": 1}, {"net", "leap", "variation"}),
        ({"preset": "piano", "amount": "timing=0.5", "mood": "sad"}, {"phrase", "melody", "mood"}),
        ({"fuzzy": True, "rules": "swing", "mood": "happy"}, {"ritardando", "keep marks", "swing", "mood"}),
    ],
)
def test_the_shares_of_any_interpretation_add_up_to_it(options, some_names):
    interpretation = pickle.loads(pickle.dumps(interpret(**options)))  # as a batch hands it on
    attributes = interpretation.analyse(read_score("fur-elise"))

    shares, whole = interpretation.shares(attributes), interpretation.deviations(attributes)

    assert some_names <= shares.keys()
    for column in COLUMNS:
        assert_allclose(
            sum(getattr(each, column) for each in shares.values()), getattr(whole, column), atol=1e-9
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fuzzy": True, "net": "pianist"}, "cannot both play"),
        ({"fuzzy_rules": "tunde"}, "did you mean 'tuned'"),
        ({"fuzzy_rules": "missing.fuzzy"}, "missing.fuzzy: cannot read it"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(MelodiaError, match=message):
        interpret(**options)


def test_a_rule_base_typed_after_fuzzy_is_refused_before_anything_is_written(run, tmp_path):
    code, _, err = run("render", "fur-elise", "--fuzzy", "mine.fuzzy")

    assert code == 1
    assert "write --fuzzy-rules mine.fuzzy" in err
    assert list(tmp_path.iterdir()) == []
