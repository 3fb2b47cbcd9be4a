"""Preset files, the options that choose rules, and `melodia rules`."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melodia import interpret
from melodia.cli.commands.rules import command
from melodia.errors import MelodiaError
from melodia.rules import RULES, Preset, choose_rules, load_preset, save_preset, shipped_presets


@pytest.mark.parametrize(
    ("rules", "weights", "expected"),
    [
        ("phrase,leap", None, {"phrase": 1, "leap": 1}),
        ("leap,phrase", "0.8,-1.5", {"phrase": -1.5, "leap": 0.8}),
        ("Phrase = 1.5; High_Loud", None, {"phrase": 1.5, "high-loud": 1}),
        ("phrase,leap", "leap=0", {"phrase": 1, "leap": 0}),
        ("phrase,leap", "2,phrase=3", {"phrase": 3, "leap": 2}),
        ("phrase=2,leap", "0.5", {"phrase": 2, "leap": 0.5}),
        ("phrase", "swing=2", {"phrase": 1, "swing": 2}),
        ("all,noise=0", None, dict.fromkeys(RULES, 1) | {"noise": 0}),
    ],
)
def test_rules_and_weights_combine(rules, weights, expected):
    assert choose_rules(rules, weights, None) == Preset(expected)


def test_weights_alone_adjust_the_preset():
    assert choose_rules(None, "phrase=1.5", None) == load_preset("piano").with_weights({"phrase": 1.5})


def test_rules_with_a_preset_keep_its_weights_and_parameters():
    chosen = choose_rules("phrase,swing", None, "KTH")
    assert (chosen.weights, chosen.parameters) == ({"phrase": 1.5, "swing": 1}, load_preset("kth").parameters)


@pytest.mark.parametrize(
    ("rules", "weights", "message"),
    [
        ("frase", None, "did you mean 'phrase'"),
        ("phrase,leap", "1", "got 1 for 2"),
        ("phrase", "1,5", "got 2 for 1"),
        (None, "1.5", "must name each rule"),
        ("phrase=much", None, "'phrase=much' is no weight"),
        ("phrase", "nan", "weight of phrase must be a number from -20 to 20"),
        ("phrase,Phrase", None, "phrase more than once"),
        ("phrase", "leap=1,leap=2", "leap more than once"),
        (" ", None, "--rules is empty"),
    ],
)
def test_bad_options_name_the_cause(rules, weights, message):
    with pytest.raises(MelodiaError, match=message):
        choose_rules(rules, weights, None)


@pytest.mark.parametrize("name", shipped_presets())
def test_a_saved_preset_reads_back_unchanged(name, tmp_path):
    save_preset(load_preset(name), tmp_path / "copy.toml")
    assert load_preset(tmp_path / "copy.toml") == load_preset(name)


def test_a_preset_is_read_as_people_type_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbfHigh_Loud = 2\r\n\r\n[Ritardando]\r\nSpan-MS = 4000\r\n")
    assert load_preset(path) == Preset({"high-loud": 2, "ritardando": 1}, {"ritardando": {"span_ms": 4000}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "version 2; this melodia reads version 1"),
        ("version = '1'", "version must be a number"),
        ("[phrace]", "did you mean 'phrase'"),
        ("[phrase]\nwieght = 1", "did you mean 'weight'"),
        ("[phrase]\nturn = 2", "phrase.turn must be a number from 0.05 to 0.95, not 2"),
        ("phrase = 'loud'", "weight of phrase must be a number"),
        ("phrase = 1\nPhrase = 2", "given twice"),
        ("pedal = 3", "pedal must be a number from 0 to 2"),
        ("\nphrase = 1,5", "line 2.*'phrase = 1,5'"),
        ("phrase =\u00a01", r"line 1.*=\\xa01"),
        ("description = 1\nphrase = 1", "description must be text"),
        ("", "names no rules"),
        ("phrase = " + "[\n" * 5000, "nested"),
        ("a." * 500 + "a = 1", "a line over the limit of 1,000 characters"),
        ("\n" * 100_001, "limit of 100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_preset_names_its_file_and_the_cause(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(MelodiaError, match=f"mine.toml:.*{message}"):
        load_preset(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "x.fuzzy"}, "x.fuzzy: is a fuzzy rule base, not a preset; give it as --fuzzy-rules"),
        ({"preset": "Tuned"}, "Tuned: is a fuzzy rule base, not a preset"),
        ({"preset": "x.NPZ"}, "is a net, not a preset; give it as --net"),
        ({"preset": "jazz"}, "unknown preset 'jazz'"),
        ({"fuzzy_rules": "x.toml"}, "is a preset, not a fuzzy rule base; give it as --preset"),
        ({"fuzzy_rules": "piano"}, "is a preset, not a fuzzy rule base"),
        ({"rules": "romantic"}, "is a preset, not a rule; give it as --preset"),
        ({"rules": "x.fuzzy"}, "is a fuzzy rule base, not a rule"),
    ],
)
def test_a_performer_of_another_kind_is_sent_to_its_own_option(options, message):
    with pytest.raises(MelodiaError, match=message):
        interpret(**options)


_TOKENS = re.findall(r"\S+|\n", shipped_presets()["swing"].read_text())
_ODD = ["", "nan", "-inf", "true", "[[leap]]", "{a=1}", "[1]", "2027-01-01", "9" * 400, "0x1f", "''"]


@settings(max_examples=200)
@given(
    st.dictionaries(
        st.integers(0, len(_TOKENS) - 1),
        st.sampled_from(_TOKENS + _ODD * 9) | st.text(max_size=4),
        max_size=3,
    )
)
def test_a_damaged_preset_gives_one_that_reads_back_or_one_clear_line(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_text(" ".join((dict(enumerate(_TOKENS)) | edits).values()), "utf-8")
    try:
        preset = load_preset(path)
    except MelodiaError as error:
        assert re.fullmatch(r".*damaged.toml: .+", str(error))
    else:
        save_preset(preset, path)
        assert load_preset(path) == preset


def test_rules_command_lists_19_rules_as_json(capsys):
    command(preset="kth", as_json=True)
    listed = json.loads(capsys.readouterr().out)
    assert len(listed) == 19
    assert (listed[0]["name"], listed[0]["weight"]) == ("phrase", 1.5)


def test_rules_command_explains_one_rule_with_its_parameters(capsys):
    command(["Ritardando"])
    assert "span_ms = 1300" in capsys.readouterr().out
