import pytest

from melodia.errors import MelodiaError
from melodia.formats.notation.form import playing_order
from melodia.formats.notation.written import Bar, Note

FLAGS = {
    "<": "starts_repeat",
    "%": "segno",
    "@": "coda",
    "t": "to_coda",
    "f": "fine",
    "c": "da_capo",
    "s": "dal_segno",
}


def order(sketch):
    """Bars are capitals followed by their signs: > ends a repeat, digits are endings, and see FLAGS."""
    names = sketch.split()
    bars = [
        Bar(
            repeat_times=2 * (">" in name),
            repeats_after_jump="!" in name,
            endings=tuple(int(sign) for sign in name if sign.isdigit()),
            **{flag: sign in name for sign, flag in FLAGS.items()},
        )
        for name in names
    ]
    return "".join(names[index][0] for index in playing_order(bars))


@pytest.mark.parametrize(
    ("sketch", "expected"),
    [
        ("A B> C", "ABABC"),
        ("A> B>", "AABB"),
        ("A B< C> D<>", "ABCBCDD"),
        ("A B1> C2 D", "ABACD"),
        ("A B12> C3", "ABABAC"),
        ("A B1> C2> D3", "ABACAD"),
        ("A B13> C2> D4", "ABACABAD"),
        ("A B1> C", "ABAC"),  # no bracket over the second ending
        ("A B1 C> D2", "ABCAD"),  # the first bracket is drawn short
        ("A B1> C2< D E1> F2", "ABACDECDF"),
        ("A B1> C2 D< E>", "ABACDEDE"),
        ("A> B>f C> D>c", "AABBCCDDAB"),
        ("A>! Bf Cc", "AABCAAB"),
        ("A B1> C2f D Ec", "ABACDEAC"),
        ("A B% Ct Ds E@ F<>", "ABCDBCEFF"),
        ("A B@ Cc D@", "ABCABD"),
        ("A B1c C2", "ABAC"),
        ("Af Bc C>", "ABACC"),  # a movement follows
        ("A Bc", "ABAB"),
        ("Af B", "AB"),
    ],
)
def test_playing_order(sketch, expected):
    assert order(sketch) == expected


def test_thousands_of_repeats_unfold():
    assert order("A<> " * 5000) == "A" * 10_000


def test_endless_repeats_are_refused():
    with pytest.raises(MelodiaError, match="1,000 times"):
        playing_order([Bar(repeat_times=10**9)])
    with pytest.raises(MelodiaError, match="with its repeats, longer than the limit"):
        playing_order([Bar(notes=[Note(0, 1, 60, 0)] * 2000, repeat_times=1000)])
