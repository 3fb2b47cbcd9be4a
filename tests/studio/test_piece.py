from pathlib import Path

import pytest

from melodia import interpret, perform, read_score, write
from melodia.devices import load_device
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes, read_take
from melodia.free_names import free_name
from melodia.studio.knobs import OTHER_KNOBS, RULE_KNOBS
from melodia.studio.paths import browse, typed_path
from melodia.studio.piece import Piece, Reading, Wish
from melodia.studio.settings import Settings
from melodia.views.chart import Role
from melodia.views.curves import LOUDNESS

KNOBS = {knob.name: knob for knob in (*OTHER_KNOBS, *RULE_KNOBS)}


def settings_of(**options):
    return Settings.of(interpret(**options), options)


def test_what_is_kept_between_changes_never_makes_it_differ_from_render():
    piece = Piece(Path("fur-elise"), settings_of())
    for options in (
        {},
        {"pedal": False},
        {"preset": "piano"},
        {"preset": "romantic", "seed": 3, "variation": 1.0},
        {"preset": "romantic", "seed": 4, "variation": 1.0, "tempo": 90.0},
        {"preset": "romantic", "mood": "sad", "amount": "timing=0.5"},
        {"net": "pianist", "rules": "swing=2", "keep_tempo": True},
        {"fuzzy_rules": "kth", "mood": "happy"},
    ):
        played = piece.carry_out(Wish(settings_of(**options))).performance
        assert midi_bytes(played) == midi_bytes(interpret(**options).perform(read_score("fur-elise"))), (
            options
        )


def test_the_flat_score_keeps_the_chosen_tempo_but_not_the_mood():
    settings = settings_of(preset="piano", tempo=0.5, mood="angry")

    flat = Piece(Path("gymnopedie"), settings).carry_out(Wish(settings, is_flat=True)).heard

    assert midi_bytes(flat) == midi_bytes(interpret(amount=0, tempo=0.5).perform(read_score("gymnopedie")))


def test_a_file_made_for_a_device_is_heard_as_it_is(tmp_path):
    device, made = load_device("disklavier"), tmp_path / "made.mid"
    write(perform("fur-elise", preset="piano", mood="sad"), made, device=device)

    piece = Piece(made, settings_of(preset="piano"))

    assert sorted(device.adapt(piece.result.heard).notes.velocity) == sorted(read_take(made).notes.velocity)
    assert "shown as it is" in piece.introduction
    assert "expression is added" not in piece.introduction


def test_a_note_list_is_read_with_the_given_fields(tmp_path):
    (tmp_path / "two.sco").write_text("i1 0 1 60 72\ni1 1 1 62 74\n")
    reading = Reading("pitch=p5 midi, amp=p4 db")

    piece = Piece(tmp_path / "two.sco", settings_of(preset="piano"), reading)

    assert piece.score.notes.pitch.tolist() == [72, 74]
    assert reading.arguments == ["--fields", "pitch=p5 midi, amp=p4 db"]


def test_a_rule_that_is_switched_off_remembers_its_weight():
    off = KNOBS["leap"].switched(settings_of(rules="leap=1.7,phrase"))

    assert off.rules.weights == {"phrase": 1}
    assert KNOBS["leap"].switched(off).rules.weights == {"phrase": 1, "leap": 1.7}
    assert KNOBS["swing"].switched(off).rules.weights == {"phrase": 1, "swing": 1}


def test_dials_stop_at_their_ends_and_tempo_stays_what_kind_it_is():
    assert KNOBS["energy"].turned(Settings(), 50).mood == (1, 0)
    assert KNOBS["tempo"].turned(Settings(), 500).tempo == 4
    assert KNOBS["tempo"].turned(Settings(tempo=60), -1).tempo == 58
    assert KNOBS["tempo"].turned(Settings(tempo=11), -1).tempo == 10


def test_typed_numbers():
    assert KNOBS["timing"].typed(Settings(), " 0,5 ").amount == (0.5, 1, 1)
    for text in ("nan", "21", "much"):
        with pytest.raises(MelodiaError):
            KNOBS["phrase"].typed(Settings(), text)


def test_paths_as_typed_or_dropped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("Bach.MID", "bach.png", ".bach.mid", "take.mid"):
        (tmp_path / name).touch()
    (tmp_path / "offenbach").mkdir()

    assert browse("bach", [".mid"]) == ["Bach.MID", "offenbach/"]
    assert browse("nowhere/", [".mid"]) == []
    assert typed_path(" 'my song.mid' ") == Path("my song.mid")
    assert free_name(Path(), "take", ".mid") == Path("take-2.mid")


def test_a_rules_share_leaves_out_what_keeps_the_written_dynamics(tmp_path):
    (tmp_path / "drop.melodia").write_text("rh: !mp c6/8*24 !mf c2/8*24")
    settings = settings_of(rules="high-loud")

    chart = Piece(tmp_path / "drop.melodia", settings).carry_out(Wish(settings, rule="high-loud")).chart

    (loudness,) = (panel for panel in chart.panels if panel.measure.name == LOUDNESS)
    assert loudness.traces[Role.OTHER].value.tolist() == pytest.approx([6] * 24 + [-6] * 24)
