import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melodia.errors import MelodiaError
from melodia.fuzzy.base import Condition, Effect, Rule, Shape, Term
from melodia.fuzzy.performer import OUTPUTS, load_rule_base, read_rule_base, usual_words
from melodia.fuzzy.variables import INPUTS
from melodia.fuzzy.writing import rule_base_text

RULE = "if leap is large and duration is short then articulation is detached"
BASE = f"""version 1
pedal 0.5
keep level, marks
[leaps]
{RULE} with weight 0.5  # a remark
if pitch is not very high or hand is left then loudness is slightly softer and timing is slower
variable duration
    short = falling 100 250
"""


def test_a_sentence_becomes_its_conditions_and_effect():
    conditions = (Condition(Term("leap", "large")), Condition(Term("duration", "short")))

    assert read_rule_base(RULE).rules == (Rule((conditions,), (Effect(Term("articulation", "detached")),)),)


def test_headings_weights_hedges_and_settings():
    base = read_rule_base(BASE)
    first, second = base.rules

    assert (base.pedal, base.keeps, first.weight, second.group) == (0.5, ("level", "marks"), 0.5, "leaps")
    assert second.cases == (
        (Condition(Term("pitch", "high"), "very", True),),
        (Condition(Term("hand", "left")),),
    )
    assert [second.weight_of(effect) for effect in second.effects] == [0.5, 1]


def test_a_file_s_own_word_wins_over_the_usual_one_even_below_its_use():
    shapes = read_rule_base(BASE).shapes

    assert shapes[Term("duration", "short")] == Shape("falling", (100, 250))
    assert shapes[Term("leap", "large")] == usual_words()[Term("leap", "large")]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + BASE.replace("\n", "\r\n"),
        BASE.replace("\n", "\r"),
        BASE.upper(),
        BASE.replace(" ", " \t\u00a0").replace("\n", " \n\n"),
        BASE.replace("\n", ";\n"),
        BASE.replace(" then", ", then").replace("slower\n", "slower.\n"),
        BASE.replace("100 250", "100,250").replace("short =", "short:").replace("version 1", "version = 1"),
        BASE.replace("100 250", "100; 250").replace("with weight", "weight="),
        BASE.replace("if leap", "1. if leap").replace("if pitch", "Rule 2: IF pitch"),
        BASE.replace("\nif", "\n- if"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "mine.fuzzy").write_bytes(saved.encode())

    assert load_rule_base(tmp_path / "mine.fuzzy") == read_rule_base(BASE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if leep is large then timing is slower", "unknown variable 'leep': did you mean 'leap'?"),
        ("if leap is huge then timing is slower", "unknown word for leap 'huge'"),
        ("if leap is large then timming is slower", "unknown output 'timming': did you mean 'timing'?"),
        ("if leap is large then timing is slowr", "'slowr': did you mean 'slower'?"),
        ("if leap is verry large then timing is slower", "'verry'"),
        ("if leap large then timing is slower", "expected 'is' after 'leap', not 'large'"),
        ("if leap is large than timing is slower", "after 'large', not 'than'"),
        ("if leap is large", "needs one 'then'"),
        ("if leap is large and then timing is slower", "breaks off"),
        ("if leap is large then timing is", "a word for timing is missing"),
        ("if timing is slower then timing is slower", "belongs after 'then'"),
        ("iff leap is large then timing is slower", "unknown word 'iff': did you mean 'if'?"),
        (f"{RULE} with weight 0,5", "'0,5' is ambiguous"),
        (f"{RULE} with weight nan", "'nan' is not a number"),
        (f"{RULE} with weight 21", "weight must be from -20 to 20"),
        ("  then timing is slower", "'then' cannot start a line"),
        ("My rules", "a title or remark needs a #"),
        ("if (leap is large) then timing is slower", "no brackets"),
        ("if leap is large or small then timing is slower", "'small' stands alone"),
        ("if not leap is large then timing is slower", "'not' belongs after 'is'"),
        ("version 2", "newer melodia"),
        ("keep calm", "'calm'"),
        ("[phrase", "closing ]"),
        ("variable colour", "unknown variable 'colour'"),
        ("short = falling 1 2", "belongs to no variable"),
        ("variable leap\nwide = square 1 2", "unknown shape 'square'"),
        ("variable leap\nwide = triangle 1 2", "takes 3 numbers, not 2"),
        ("variable leap\nwide = rising 9 3", "from low to high"),
        ("variable leap\nwide = bell 9 0", "width of a bell"),
        ("variable leap\nvery = rising 3 9", "cannot be the name"),
        ("variable leap\nwide = rising 3 9\nwide = rising 4 9", "defined twice"),
        ("variable timing\nslow = rising 3 9", "cannot be rising for ever"),
    ],
)
def test_an_error_names_the_line_and_the_word(line, message):
    number = 3 + line.count("\n")

    with pytest.raises(MelodiaError, match=f"^mine.fuzzy:{number}: .*{re.escape(message)}"):
        read_rule_base(f"{RULE}\n\n{line}", "mine.fuzzy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# only a remark", "no rules"),
        (f"{RULE}\n" * 1001, "more rules than the limit of 1,000"),
        (RULE + " and timing is slower" * 22, "in one rule than the limit of 24"),
        ("variable leap\n" + "".join(f"w{n} = rising 0 1\n" for n in range(2001)), "more words than"),
        ("variable onset\n" + "".join(f"w{n} = bell 0 1\n" for n in range(101)), "words for outputs than"),
        (" " * 1_000_001, "limit of 1,000,000 characters"),
    ],
    ids=range(6),
)
def test_limits(text, message):
    with pytest.raises(MelodiaError, match=message):
        read_rule_base(text)


@pytest.mark.parametrize("name", ["kth", "tuned"])
def test_a_shipped_base_is_short_and_reads_back_from_its_written_form(name):
    base = load_rule_base(name)

    assert len(base.rules) <= 100
    assert read_rule_base(rule_base_text(base, ["two\nlines"])) == base


def test_every_variable_has_usual_words_and_a_place_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "fuzzy.md").read_text()

    assert {term.variable for term in usual_words()} == {*INPUTS, *OUTPUTS}
    assert [name for name in (*INPUTS, *OUTPUTS) if f"`{name}`" not in manual] == []


_TOKENS = re.findall(r"\S+|\n", BASE)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(_TOKENS) - 1),
            st.one_of(st.sampled_from([*_TOKENS, "", "1e999", "-0", "bell", "٣"]), st.text(max_size=4)),
        ),
        max_size=4,
    )
)
def test_damaged_text_gives_a_base_that_reads_back_or_one_clear_line(edits):
    tokens = list(_TOKENS)
    for place, token in edits:
        tokens[place] = token
    try:
        base = read_rule_base(" ".join(tokens), "mine")
    except MelodiaError as error:
        assert re.fullmatch(r"mine(:\d+)?: .+", str(error))
    else:
        assert read_rule_base(rule_base_text(base)) == base
