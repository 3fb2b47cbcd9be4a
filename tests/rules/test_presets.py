"""Preset files, the options that choose rules, and `melodia rules`."""

import json

import pytest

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
        ("\nphrase 1", "line 2"),
        ("", "names no rules"),
        ("phrase = " + "[" * 5000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_preset_names_its_file_and_the_cause(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(MelodiaError, match=f"mine.toml: .*{message}"):
        load_preset(tmp_path / "mine.toml")


def test_rules_command_lists_19_rules_as_json(capsys):
    command(preset="kth", as_json=True)
    listed = json.loads(capsys.readouterr().out)
    assert len(listed) == 19
    assert (listed[0]["name"], listed[0]["weight"]) == ("phrase", 1.5)


def test_rules_command_explains_one_rule_with_its_parameters(capsys):
    command(["Ritardando"])
    assert "span_ms = 1300" in capsys.readouterr().out
