"""The boxes that come up over the studio."""

import os
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from melodia.wording import plain

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer]):
    """A box in the middle of the screen."""

    DEFAULT_CSS = """
    Dialog { align: center middle; }
    Dialog #box { width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
                  border: round $accent; background: $surface; border-subtitle-color: $text-muted; }
    Dialog #box Input { height: 1; margin-top: 1; padding: 0 1; border: none; background: $panel; }
    Dialog #box OptionList { height: auto; max-height: 14; margin-top: 1; padding: 0; border: none;
                             text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def action_answer(self, answer: Answer) -> None:
        """Close, once: a key that repeats may arrive again before the box has gone."""
        if self.is_active:
            self.dismiss(answer)


class Choice(NamedTuple):
    """One line to choose. A value that ends in a slash is a folder to go into."""

    label: str
    value: str


class Question(Dialog[str | None]):
    """Takes typed text, or one of the choices that the text leaves. Escape gives None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "answer(None)"),
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
        Binding("pagedown", "move(12)"),
        Binding("pageup", "move(-12)"),
        Binding("tab", "complete", priority=True),
    ]

    def __init__(
        self, question: str, choices: Callable[[str], Sequence[Choice]] = lambda _: (), answer: str = ""
    ) -> None:
        super().__init__()
        self._question, self._choices_for = question, choices
        self._choices: Sequence[Choice] = ()
        self._typed, self._list = Input(answer), OptionList()
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_subtitle = "↑↓ choose · " * bool(self._choices_for("")) + "enter accept · esc cancel"
            yield from (Static(Text(plain(self._question), "bold")), self._typed, self._list)

    def on_mount(self) -> None:
        self._offer(self._typed.value)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._offer(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        row = self._list.highlighted
        self._accept(event.value if row is None else self._choices[row].value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._accept(self._choices[event.option_index].value)

    def action_move(self, rows: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted = min(max(self._list.highlighted + rows, 0), len(self._choices) - 1)

    def action_complete(self) -> None:
        if self._list.highlighted is not None:
            self._type(self._choices[self._list.highlighted].value)

    def _offer(self, typed: str) -> None:
        # What was typed in full comes first, or "a.mid" would open "Aa.mid". Folders come last.
        self._choices = sorted(
            self._choices_for(typed),
            key=lambda each: (each.value != typed.strip(), each.value.endswith(os.sep)),
        )
        self._list.clear_options().add_options([Text(plain(choice.label)) for choice in self._choices])
        self._list.highlighted = 0 if self._choices else None
        self._list.display = bool(self._choices)

    def _type(self, text: str) -> None:
        self._typed.value, self._typed.cursor_position = text, len(text)

    def _accept(self, answer: str) -> None:
        if answer.endswith(os.sep) and self._choices:
            self._type(answer)
        else:
            self.action_answer(answer)


class Confirmation(Dialog[bool]):
    """Only `y` says yes, so a second press of Enter does no harm."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "answer(True)"),
        Binding("n,N,escape", "answer(False)"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_subtitle = "y yes · n no"
            yield Static(Text(plain(self._question), "bold"))


class Notice(Dialog[None]):
    """Text to read."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q,question_mark", "answer(None)")]

    def __init__(self, text: Text) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="box") as box:
            box.border_subtitle = "esc close"
            yield Static(self._text)


def matching(choices: Sequence[Choice], typed: str) -> list[Choice]:
    """The choices whose labels hold the typed text, in any letter case."""
    return [choice for choice in choices if typed.strip().casefold() in choice.label.casefold()]
