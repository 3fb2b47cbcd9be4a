"""The studio's keys, listed once for the bindings, the hints and the help."""

from typing import NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType


class Key(NamedTuple):
    """A line of the help. Keys without actions belong to the list of knobs."""

    shown: str
    hint: str
    meaning: str
    actions: dict[str, str]


KEYS = (
    Key("↑↓", "row", "Choose a row. A rule's own share is drawn in orange", {}),
    Key("←→", "change", "Change it; five steps with shift", {}),
    Key("enter", "", "Type its value, or choose from a list", {}),
    Key("x", "on/off", "Switch a rule on or off; set any other row back", {"x": "switch"}),
    Key("tab", "rules", "Jump between the settings and the rules", {}),
    Key("p", "performer", "Choose a net, a preset or a fuzzy rule base", {"p": "performer"}),
    Key("m", "mood", "Choose a mood", {"m": "mood"}),
    Key("u", "undo", "Undo the last change", {"u,ctrl+z": "undo"}),
    Key("?", "help", "", {"question_mark,f1": "help"}),
    Key("space", "play", "Play from the chosen bar, or stop", {"space": "listen"}),
    Key("f", "flat", "Flip between the flat score and the performance", {"f": "flip"}),
    Key(",.", "bar", "Go back or on by a bar", {"comma": "step(-1)", "full_stop": "step(1)"}),
    Key("<>", "", "Go back or on by a page", {"less_than_sign": "page(-1)", "greater_than_sign": "page(1)"}),
    Key("g", "", "Go to a bar by its number; or click the chart", {"g": "go_to"}),
    Key("+-", "zoom", "Show fewer or more bars", {"plus,equals_sign": "zoom(True)", "minus": "zoom(False)"}),
    Key("d", "", "Choose the MIDI port or the synthesiser", {"d": "output"}),
    Key("o", "open", "Open a score, or go back to an earlier one", {"o": "open"}),
    Key(
        "[]",
        "",
        "Flip through the open scores",
        {"left_square_bracket": "other(-1)", "right_square_bracket": "other(1)"},
    ),
    Key("s", "save", "Save the performance: .mid, .wav, .sco, .csd or .m5", {"s,ctrl+s": "save"}),
    Key("w", "save preset", "Write the rules and weights as a preset", {"w": "save_preset"}),
    Key("q", "quit", "Quit. Ctrl-C quits without asking", {"q": "leave"}),
)
_SECOND_LINE_FROM = "space"


def bindings() -> list[BindingType]:
    """The keys for the app."""
    return [Binding(keys, action) for key in KEYS for keys, action in key.actions.items()]


def hints() -> Text:
    """Two lines that fit 80 columns."""
    text = Text()
    for key in KEYS:
        if key.hint:
            text.append("\n" if key.shown == _SECOND_LINE_FROM else "  " * bool(text))
            text.append(key.shown, "bold dark_orange").append(f" {key.hint}")
    return text


def help_text() -> Text:
    """Every key."""
    lines = [
        Text.assemble((f"{key.shown:<7}", "bold dark_orange"), key.meaning) for key in KEYS if key.meaning
    ]
    return Text("\n").join(lines)
