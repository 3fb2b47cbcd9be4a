from dataclasses import replace

from melodia.analysis import Attributes
from melodia.formats.text import parse_text_score
from melodia.rules.pedal import pedalling

CHORDS = "lh: [c2 g2 c3]/1 | [f2 c3 f3]/1 |"


def pedal(text, amount=1, is_piano=True):
    """One letter a step: up, hold or change."""
    score = parse_text_score(f"tempo: 120\n{text}")
    score = replace(score, parts=tuple(part._replace(is_piano=is_piano) for part in score.parts))
    return "".join(".-C"[choice] for choice in pedalling(Attributes(score), amount))


def test_pedal_changes_with_the_harmony():
    assert pedal(f"rh: e4/4 g c5 g4 | a4 c5 f c |\n{CHORDS}") == "C---C---"


def test_pedal_changes_when_a_slow_melody_moves_by_step():
    assert pedal('rh: "C" e4/4 g f a |\nlh: [c2 g2 c3]/1 |') == "C-C-"


def test_pedal_is_up_in_rests_and_for_staccato():
    assert pedal("rh: [e4 g]/4 r [e g]' [e g] |\nlh: [c2 c3]/4 r [c2 c3]' [c2 c3] |") == "C..C"


def test_pedal_does_not_blur_a_scale():
    assert pedal(f"rh: c4/16 d e f g a b c5 e/2 | f/1 |\n{CHORDS}", amount=2).startswith(".......")


def test_two_part_counterpoint_is_dry_until_its_last_note():
    assert pedal("rh: c5/8 d e d f e d e | c/1 |\nlh: c3/8 b2 a b a g f g | c3/1 |") == "........C"


def test_a_broken_chord_in_the_left_hand_is_pedalled_in_thin_music():
    text = "rh: e5/8 d# e d# e d# e d# | a4/1 | e5/8 d# e d# e d# e d# |\nlh: r/1 | a2/4 e3 a3 e3 | r/1 |"
    assert pedal(text)[:12] == "........C---"


def test_no_pedal_for_other_instruments_or_at_amount_zero():
    text = f"rh: e4/1 | a4 |\n{CHORDS}"
    assert (pedal(text), pedal(text, is_piano=False), pedal(text, amount=0)) == ("CC", "..", "..")
