import pytest

from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes
from melodia.rendering import render
from melodia.takes import find_pieces, held_out_names, work_name
from tests.takes.playing import expression, music


def found_in(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    pieces, skipped = find_pieces(folder)
    listed = {p.name: ([s.name for s in p.scores], sorted(t.name for t in p.takes)) for p in pieces}
    return listed, [line.removeprefix(f"{folder}/") for line in skipped]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ["a/score.mid", "a/x.mid", "a/._x.mid", "a/notes.pdf", "b/Score.MXL", "b/Takes/y.MID"],
            {"a": (["score.mid"], ["x.mid"]), "b": (["Score.MXL"], ["y.MID"])},
        ),
        (
            ["export.mid", "flat.mid", "score.mxl", "takes/x.mid"],
            {"me": (["score.mxl", "flat.mid", "export.mid"], ["x.mid"])},
        ),
        (
            ["bach/1/midi_score.mid", "bach/1/xml_score.musicxml", "bach/1/x.mid"],
            {"bach/1": (["xml_score.musicxml", "midi_score.mid"], ["x.mid"])},
        ),
        (
            ["op1.mxl", "op1_take1.mid", "op10.mxl", "OP10 (2).mid", "op10.mid", "monday op1.mid"],
            {
                "op-1": (["op1.mxl"], ["monday op1.mid", "op1_take1.mid"]),
                "op-10": (["op10.mxl", "op10.mid"], ["OP10 (2).mid"]),
            },
        ),
        (
            ["air.mid", "air_take1.mid", "air_take1_again.mid", "jig.score.mid", "jig.take.mid"],
            {
                "air": (["air.mid"], ["air_take1.mid", "air_take1_again.mid"]),
                "jig": (["jig.score.mid"], ["jig.take.mid"]),
            },
        ),
        (
            ["air.mxl", "air.mid", "jig_score.mid", "jig.mid"],
            {"air": (["air.mxl"], ["air.mid"]), "jig": (["jig_score.mid"], ["jig.mid"])},
        ),
        (
            ["scores/air.mid", "scores/jig.mid", "takes/air.mid", "takes/jig-2.mid"],
            {"air": (["air.mid"], ["air.mid"]), "jig": (["jig.mid"], ["jig-2.mid"])},
        ),
        (
            ["scores/air.mid", "scores/jig.mid", "takes/air/1.mid", "takes/jig/2.mid"],
            {"air": (["air.mid"], ["1.mid"]), "jig": (["jig.mid"], ["2.mid"])},
        ),
        (
            ["a/score.mid", "a/takes/anna/x.mid", "a/2026/y.mid", "a/b/score.mid", "a/b/z.mid"],
            {"a": (["score.mid"], ["x.mid", "y.mid"]), "a/b": (["score.mid"], ["z.mid"])},
        ),
        (
            ["Für.mxl", "Fu\u0308r_1.mid", "op1.mxl", "op01_b.mid"],
            {"für": (["Für.mxl"], ["Fu\u0308r_1.mid"]), "op-1": (["op1.mxl"], ["op01_b.mid"])},
        ),
        (["air.mid", "README.txt", "takes/x.mid"], {"air": (["air.mid"], ["x.mid"])}),
        (["score.mid", "take.mid", "take2.mid"], {"me": (["score.mid"], ["take.mid", "take2.mid"])}),
        (
            ["a/score/x.mid", "a/performance/y.mid", "b/Score/x.mxl", "b/Recording/x.mid", "b/take/z.mid"],
            {"a/x": (["x.mid"], ["y.mid"]), "b/x": (["x.mxl"], ["x.mid", "z.mid"])},
        ),
        (
            ["scores/bach/1.mid", "scores/liszt/1.mid", "takes/bach/1a.mid", "takes/liszt/1b.mid"],
            {"bach/1": (["1.mid"], ["1a.mid"]), "liszt/1": (["1.mid"], ["1b.mid"])},
        ),
        (
            ["a/xml/x.mxl", "a/midi/y.mid", "b/xml/x.mxl", "b/midi/z.mid"],
            {"a/xml/x": (["x.mxl"], ["y.mid"]), "b/xml/x": (["x.mxl"], ["z.mid"])},
        ),
        (
            ["noten/air.mxl", "noten/jig/score.mxl", "montag/air 2.mid", "montag/jig.mid"],
            {"noten/air": (["air.mxl"], ["air 2.mid"]), "noten/jig": (["score.mxl"], ["jig.mid"])},
        ),
        (["takes/score.mid", "takes/x.mid"], {"me": (["score.mid"], ["x.mid"])}),
    ],
)
def test_layouts(tmp_path, names, expected):
    assert found_in(tmp_path / "me", names) == (expected, [])


@pytest.mark.parametrize(
    ("score", "takes"),
    [
        ("air.mxl", ["take.mid", "take2.mid"]),
        ("air.mid", ["take1.mid", "take2.mid"]),
        ("air.mid", ["air-take-1-edit.mid", "air-take-1.mid"]),
        ("score.mid", ["score_take1.mid", "score_take2.mid"]),
        ("written/air.mid", ["played/air.mid"]),
        ("scores/air/first.mid", ["scores/air/monday.mid"]),
    ],
)
def test_playing_is_never_taken_for_the_score(tmp_path, score, takes):
    written = music()
    for name in (score, *takes):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / score).write_bytes(midi_bytes(render(written, Deviations.none(written))))
    for name in takes:
        (tmp_path / name).write_bytes(midi_bytes(render(written, expression(written, 0)), fixed_tempo=True))

    (piece,), skipped = find_pieces(tmp_path)

    assert (piece.scores, piece.takes, skipped) == ([tmp_path / score], [tmp_path / t for t in takes], [])


def test_files_without_a_partner_are_named(tmp_path):
    pieces, skipped = found_in(tmp_path, ["air.mxl", "air_1.mid", "jig.mxl", "reel_1.mid"])

    assert list(pieces) == ["air"]
    assert [line.split(";")[0] for line in skipped] == [
        "reel_1.mid: no score goes with it",
        "jig.mxl: no take goes with it",
    ]


def test_a_take_that_two_scores_could_claim_goes_to_neither(tmp_path):
    pieces, skipped = found_in(tmp_path, ["bach/air.mxl", "handel/air.mxl", "monday/air.mid"])

    assert not pieces
    assert skipped[0].startswith("monday/air.mid: no score goes with it")


def test_what_render_wrote_beside_a_score_is_no_take_of_it(tmp_path):
    pieces, skipped = found_in(tmp_path, ["air.mxl", "air.performed.mid", "air_1.mid"])

    assert pieces == {"air": (["air.mxl"], ["air_1.mid"])}
    assert skipped == ["air.performed.mid: melodia's own rendering; rename it to learn from it"]


def test_a_link_back_up_is_followed_once(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)

    assert len(found_in(tmp_path, ["score.mid", "x.mid"])[0]) == 1


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(MelodiaError, match="no such file or folder"):
        find_pieces(tmp_path / "absent")


@pytest.mark.parametrize(
    "ending", ["", "-no-repeat", "_no_2_repeat", " (extra repeat)", "-repeat", "-no-trio"]
)
def test_variants_share_a_work_name(ending):
    assert work_name(f"Sonata No 3{ending}") == "sonata-no-3"


def test_variants_are_held_out_together():
    names = [f"sonata-{number}{ending}" for number in range(10) for ending in ("", "-no-repeat")]

    held = held_out_names(names, share=0.2)

    assert len(held) == 4
    assert len({work_name(name) for name in held}) == 2
    assert held_out_names(names[:2]) == set()
