"""The core of the studio's screen: it keeps the list, the chart and the sound in step with the open piece."""

import asyncio
import gc
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.widgets import OptionList, Static

from melodia.errors import MelodiaError
from melodia.formats import find_score
from melodia.live.signals import handle_ending_signals
from melodia.studio.knobs import RULE_KNOBS
from melodia.studio.listening import Listening
from melodia.studio.piece import Piece, Reading, Wish
from melodia.studio.settings import Settings
from melodia.studio.widgets import ChartView, KnobList
from melodia.views.terminal import fitted
from melodia.wording import minutes_and_seconds, plain

FOLLOW_EVERY_S = 0.1


class Desk(App[None]):
    """Slow work runs in a thread, one job at a time, so that keys are never kept waiting."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #heading { height: 1; background: $panel; padding: 0 1; }
    #body { height: 1fr; }
    #message { height: auto; max-height: 6; padding: 0 1; color: $text-muted; }
    #message.-error { color: $text-error; text-style: bold; }
    #keys { height: 2; background: $panel; padding: 0 1; text-wrap: nowrap; }
    """

    def __init__(self, settings: Settings, listening: Listening, reading: Reading, hints: Text) -> None:
        super().__init__()
        self.listening, self.reading = listening, reading
        self.pieces: list[Piece] = []
        self.piece: Piece | None = None
        self._first_settings = settings
        self._turn = asyncio.Lock()
        self._is_listening = False
        self.knobs, self.chart_view = KnobList(settings), ChartView()
        self._heading, self._message, self._keys = (
            Static(id="heading"),
            Static(id="message"),
            Static(hints, id="keys"),
        )

    def compose(self) -> ComposeResult:
        yield from (
            self._heading,
            Horizontal(self.knobs, self.chart_view, id="body"),
            self._message,
            self._keys,
        )

    def on_mount(self) -> None:
        gc.freeze()  # or each full collection walks every imported module, and stalls keys and notes
        self.set_interval(FOLLOW_EVERY_S, self._follow_playing)
        if not self.is_headless:
            # An exception raised in the middle of some widget's task would leave the others waiting for it.
            end = asyncio.get_running_loop().call_soon_threadsafe
            handle_ending_signals(lambda number, _frame: end(self._end_by, number))

    def _end_by(self, signal_number: int) -> None:
        self.listening.close()  # first, since the terminal may be gone
        self.exit(return_code=128 + signal_number)

    def on_unmount(self) -> None:
        self.listening.close()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self.knobs:
            self.say(fitted(self.knobs.knob.meaning, self.size.width - 2))  # two lines would move the chart
            if self.piece:
                self.wish_for(self.piece.wish)

    @property
    def settings(self) -> Settings:
        """Those of the open piece, or those that the first will get."""
        return self.piece.wish.settings if self.piece else self._first_settings

    def say(self, message: str, *, is_error: bool = False) -> None:
        """Show a line under the chart, until the next."""
        self._message.set_class(is_error, "-error")
        self._message.update(Text(plain(message)))

    @asynccontextmanager
    async def job(self) -> AsyncIterator[None]:
        """Wait for earlier jobs. Bad input becomes a message."""
        async with self._turn:
            try:
                yield
            except (MelodiaError, OSError) as error:
                self.say(str(error), is_error=True)

    def change(self, settings: Settings) -> None:
        """Take new settings, which can be undone."""
        self._clear_error()
        if self.piece is None:
            self._first_settings = settings
            self.knobs.show(settings)
        elif settings != self.settings:
            self.piece.earlier.append(self.settings)
            self.wish_for(self.piece.wish._replace(settings=settings))

    def wish_for(self, wish: Wish) -> None:
        """Show the wish at once, and its curves as soon as they are there."""
        if self.piece:
            knob = self.knobs.knob
            self.piece.wish = wish._replace(rule=knob.name if knob in RULE_KNOBS else "")
            self.knobs.show(wish.settings)
            self._catch_up()

    @work
    async def open(self, named: Path) -> None:
        """Go to a score. An earlier one comes back as it was left, and a new one takes over the settings."""
        async with self.job():
            self.say(f"Opening {named}…")
            path = os.path.realpath(find_score(named))  # Path.resolve raises at a loop of links
            piece = next((piece for piece in self.pieces if os.path.realpath(piece.path) == path), None)
            if piece is None or piece.is_outdated:
                earlier, settings = piece, piece.wish.settings if piece else self.settings
                piece = await asyncio.to_thread(Piece, named, settings, self.reading)
                self.pieces = [*(each for each in self.pieces if each is not earlier), piece]
                piece.saved = earlier.saved if earlier else settings
            self._is_listening = False
            await asyncio.to_thread(self.listening.stop)
            self.piece = piece
            self.wish_for(piece.wish)
            self.redraw()
            self.say(piece.introduction)

    @work
    async def listen(self, *, is_wanted: bool | None = None) -> None:
        """Play from the chosen bar, or stop. Without a wish either way, do the other."""
        async with self.job():
            is_wanted = not self._is_listening if is_wanted is None else is_wanted
            self._is_listening = False
            try:
                if is_wanted and self.piece:
                    await asyncio.to_thread(
                        self.listening.play, self.piece.result.heard, self.piece.bar_quarters
                    )
                    self._is_listening = True
                    self._clear_error()
                else:
                    await asyncio.to_thread(self.listening.stop)
            finally:
                self.redraw()
                self.screen.refresh()  # what was drawn while a port opened went where its driver's noise did

    def go_to(self, bar: int) -> None:
        """Choose a bar. If playing, go on from there."""
        if self.piece:
            self.piece.bar = min(max(bar, self.piece.bars.first), self.piece.bars.last)
            if self._is_listening:
                self.listen(is_wanted=True)
            self.redraw()

    @property
    def bar(self) -> float:
        """The place being played, or else the chosen bar."""
        if self.piece and self._is_listening:
            return max(float(self.piece.score.bar_at(self.listening.position_quarters)), self.piece.bar)
        return self.piece.bar if self.piece else 1

    def redraw(self) -> None:
        """Show the open piece's latest curves."""
        if self.piece:
            self.piece.turn_to(int(self.bar))
            self.chart_view.show(self.piece.result.chart._replace(bars=self.piece.view))
        self._show_place()

    @work
    async def _catch_up(self) -> None:
        """Wishes made while an earlier one was worked on are passed over, but for the last."""
        async with self.job():
            piece = self.piece
            if piece is None or piece.wish == piece.result.wish:
                return
            try:
                piece.result = await asyncio.to_thread(piece.carry_out, piece.wish)
            except MelodiaError:
                self.wish_for(piece.result.wish)
                raise
            self.redraw()
            if self._is_listening:
                await asyncio.to_thread(self.listening.follow, piece.result.heard)

    def _clear_error(self) -> None:
        """Or an earlier one would seem to be about what has just worked."""
        if self._message.has_class("-error"):
            self.say("")

    def _follow_playing(self) -> None:
        if self.piece and self._is_listening and not self._turn.locked():
            if not self.listening.is_playing:
                self.listen(is_wanted=False)
            elif self.piece.turn_to(int(self.bar)):
                self.redraw()
            else:
                self._show_place()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_place)

    def _show_place(self) -> None:
        title, state = "melodia studio", Text(fitted(self.listening.port or "synthesiser", 16), "dim")
        if piece := self.piece:
            self.chart_view.point_at(self.bar)
            title = piece.title + " *" * piece.is_unsaved
            flat_name = "AS IT IS" if piece.score.is_performance else "FLAT"
            state = Text.assemble(
                (f" {flat_name} ", "bold reverse") if piece.result.wish.is_flat else "performed",
                f"  {minutes_and_seconds(piece.result.heard.duration_s)}  ",
                ("▶", "bold green") if self._is_listening else "■",
                f" bar {min(int(self.bar), piece.bars.last)}/{piece.bars.last}  ",
                state,
            )
        heading = Text(fitted(title, max(self.size.width - state.cell_len - 4, 1)), "bold")
        gap = " " * (self.size.width - 2 - heading.cell_len - state.cell_len)
        self._heading.update(Text.assemble(heading, gap, state), layout=False)
