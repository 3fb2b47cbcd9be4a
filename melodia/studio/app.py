"""The studio: what each key does."""

import asyncio
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from melodia.errors import MelodiaError
from melodia.files import refuse_overwrite, shipped
from melodia.formats import NOTE_LIST_SUFFIXES, SCORE_SUFFIXES, check_output
from melodia.free_names import free_name
from melodia.fuzzy.mood import MOODS, read_mood
from melodia.live.ports import port_names
from melodia.live.signals import signals_as_exceptions
from melodia.output_names import PERFORMED
from melodia.rules import save_preset
from melodia.studio import keys
from melodia.studio.desk import Desk
from melodia.studio.dialogs import Choice, Confirmation, Notice, Question, matching
from melodia.studio.knobs import MOOD, PERFORMER, Dial, Menu, Switch
from melodia.studio.listening import Listening
from melodia.studio.paths import browse, typed_path
from melodia.studio.piece import USUAL_READING, Reading
from melodia.studio.settings import PERFORMER_KINDS, Settings, performer_label, shipped_performers
from melodia.studio.widgets import ChartView
from melodia.views.arguments import as_arguments
from melodia.writing import write

SYNTHESISER = "synthesiser"
SWITCH_INTERVAL_S = 0.0005  # Python's own 5 ms would make notes that late whenever the curves are redrawn


class Studio(Desk):
    """Opens on a score, or on the list of those there are."""

    TITLE = "melodia studio"
    BINDINGS: ClassVar[list[BindingType]] = [*keys.bindings(), Binding("ctrl+c", "quit", priority=True)]

    def __init__(
        self,
        score: Path | None,
        settings: Settings,
        listening: Listening,
        inputs: Sequence[Path] = (),
        reading: Reading = USUAL_READING,
    ) -> None:
        super().__init__(settings, listening, reading, keys.hints())
        self._first_score = score
        self._inputs = [*inputs, *settings.files]  # beside the scores, never to be overwritten

    def on_mount(self) -> None:
        if self._first_score is None:
            self.action_open()
        else:
            self.open(self._first_score)

    def on_chart_view_bar_clicked(self, event: ChartView.BarClicked) -> None:
        self.go_to(event.bar)

    def action_turn(self, steps: int) -> None:
        knob, settings = self.knobs.knob, self.settings
        if isinstance(knob, Dial):
            self.change(knob.turned(settings, steps))
        elif isinstance(knob, Switch):
            self.change(knob.switched(settings))
        elif knob is MOOD:
            self.change(settings._replace(mood=MOODS[_neighbour(list(MOODS), settings.mood_name, steps)]))
        else:
            performers = {performer_label(*each): each for each in shipped_performers()}
            self._take_performer(*performers[_neighbour(list(performers), settings.performer_name, steps)])

    def action_switch(self) -> None:
        knob = self.knobs.knob
        if knob is MOOD:
            self.change(self.settings._replace(mood=MOODS["neutral"]))
        elif not isinstance(knob, Menu):
            self.change(knob.switched(self.settings))

    def action_enter(self) -> None:
        knob = self.knobs.knob
        if isinstance(knob, Dial):
            question = Question(f"{knob.name}: {knob.meaning}", answer=f"{knob.read(self.settings):g}")
            self._ask(question, lambda text: self.change(knob.typed(self.settings, text)))
        elif isinstance(knob, Switch):
            self.action_switch()
        else:
            (self.action_performer if knob is PERFORMER else self.action_mood)()

    def action_performer(self) -> None:
        known = {performer_label(*each): each for each in shipped_performers()}

        def take(answer: str) -> None:
            path = typed_path(answer)
            if answer not in known and path.suffix.lower() not in PERFORMER_KINDS:
                raise MelodiaError(
                    f"{path}: not a performer: choose one, or a {', '.join(PERFORMER_KINDS)} file"
                )
            self._take_performer(*known.get(answer) or (PERFORMER_KINDS[path.suffix.lower()], str(path)))

        choices = partial(_with_files, [Choice(name, name) for name in known], tuple(PERFORMER_KINDS))
        self._ask(Question("Play by a net, a preset or a fuzzy rule base, or type a path", choices), take)

    def action_mood(self) -> None:
        choices = partial(matching, [Choice(name, name) for name in MOODS])
        question = Question("Mood, or a point such as energy=0.5,valence=-0.3", choices)
        self._ask(question, lambda text: self.change(self.settings._replace(mood=read_mood(text))))

    def action_undo(self) -> None:
        if self.piece and self.piece.earlier:
            self.wish_for(self.piece.wish._replace(settings=self.piece.earlier.pop()))

    def action_listen(self) -> None:
        self.listen()

    def action_flip(self) -> None:
        if self.piece:
            self.wish_for(self.piece.wish._replace(is_flat=not self.piece.wish.is_flat))

    def action_step(self, bars: int) -> None:
        self.go_to(int(self.bar) + bars)

    def action_page(self, pages: int) -> None:
        if self.piece:
            self.action_step(pages * self.piece.view.length)

    def action_go_to(self) -> None:
        if piece := self.piece:
            question = Question(f"Go to which of {piece.bars}?")
            self._ask(question, lambda text: self.go_to(piece.bars.choose(text).first))

    def action_zoom(self, is_closer: bool) -> None:
        if self.piece:
            self.piece.zoom(int(self.bar), closer=is_closer)
            self.redraw()

    @work
    async def action_output(self) -> None:
        names = [SYNTHESISER]
        async with self.job():
            names += await asyncio.to_thread(port_names, "output")
        self.screen.refresh()
        choices = partial(matching, [Choice(name, name) for name in names])
        if answer := await self.push_screen_wait(Question("Listen through", choices)):
            async with self.job():
                was_playing = self.listening.is_playing
                await asyncio.to_thread(self.listening.use, None if answer == SYNTHESISER else answer)
                self.listen(is_wanted=was_playing)

    def action_open(self) -> None:
        earlier = [piece for piece in reversed(self.pieces) if piece is not self.piece]
        known = [
            Choice(f"{p.named}  (open: {p.wish.settings.performer_name})", str(p.named)) for p in earlier
        ]
        examples = [Choice(f"{name}  (example)", name) for name in shipped("scores", ".melodia")]

        def choices(typed: str) -> list[Choice]:
            found = [*_with_files(known, SCORE_SUFFIXES, typed), *matching(examples, typed)]
            return [choice for choice in found if choice in known or choice.value not in dict(known).values()]

        self._ask(
            Question("Open a score: choose, or type a path", choices),
            lambda text: self.open(typed_path(text)),
        )

    def action_other(self, steps: int) -> None:
        if self.piece:
            self.open(self.pieces[(self.pieces.index(self.piece) + steps) % len(self.pieces)].named)

    @work
    async def action_save(self) -> None:
        if not (piece := self.piece):
            return
        suffix = piece.path.suffix if piece.path.suffix.lower() in NOTE_LIST_SUFFIXES else ".mid"
        name = free_name(piece.named.parent, piece.path.stem.removesuffix(PERFORMED), PERFORMED + suffix)
        if path := await self._ask_where("Save the performance as", name, check_output):
            async with self.job():
                self.say(f"Writing {path}…")
                result, sound = piece.result, self.listening
                work = partial(
                    write, result.performance, path, device=sound.device, soundfont=sound.soundfont
                )
                notices = (await asyncio.to_thread(work)).notices[len(piece.score.notices) :]
                piece.saved = result.wish.settings
                self.say(" ".join([f"Wrote {path}", *notices]))
                self.redraw()

    @work
    async def action_save_preset(self) -> None:
        if not (piece := self.piece):
            return
        if self.settings.base and not self.settings.rules.weights:
            self.say("No rule is on, so there is no preset to save: x switches one on.", is_error=True)
            return
        name = free_name(piece.named.parent, piece.path.stem, ".toml")
        if path := await self._ask_where("Save the preset as", name, _check_preset_name):
            async with self.job():
                save_preset(replace(self.settings.rules, description=f"Made for {piece.title}"), path)
                piece.saved = self.settings
                options = [*as_arguments(self.settings.options(path)), *self.reading.arguments]
                words = ["melodia", "render", str(piece.named), *options]
                self.say(f"Wrote {path}. To play it: {shlex.join(words)}")
                self.redraw()

    def action_help(self) -> None:
        self.push_screen(Notice(keys.help_text()))

    @work
    async def action_leave(self) -> None:
        unsaved = ", ".join(piece.title for piece in self.pieces if piece.is_unsaved)
        if not unsaved or await self.push_screen_wait(Confirmation(f"Quit without saving {unsaved}?")):
            self.exit()

    @work
    async def _take_performer(self, kind: str, name: str) -> None:
        async with self.job():
            settings = await asyncio.to_thread(self.settings.with_performer, kind, name)
            self._inputs += settings.files
            self.change(settings)
            self.say(settings.preset.description or f"Playing by {settings.performer_name}.")

    def _ask(self, question: Question, take: Callable[[str], object]) -> None:
        def answered(answer: str | None) -> None:
            try:
                if answer is not None:
                    take(answer)
            except MelodiaError as error:
                self.say(str(error), is_error=True)

        self.push_screen(question, answered)

    async def _ask_where(self, question: str, name: Path, check: Callable[[Path], None]) -> Path | None:
        """A file that may be written: no input, and an existing one only with consent."""
        answer, path, is_taken = (
            await self.push_screen_wait(Question(question, answer=str(name))),
            None,
            False,
        )
        if answer is not None:
            async with self.job():
                wanted = typed_path(answer)
                wanted = wanted / name.name if wanted.is_dir() else wanted
                wanted = wanted if wanted.suffix else Path(f"{wanted}{name.suffix}")
                check(wanted)
                refuse_overwrite(wanted, *(piece.path for piece in self.pieces), *self._inputs)
                is_taken, path = wanted.exists(), wanted
        if is_taken and not await self.push_screen_wait(Confirmation(f"{path} exists. Replace it?")):
            return None
        return path


def run_studio(
    score: Path | None, settings: Settings, listening: Listening, inputs: Sequence[Path], reading: Reading
) -> int:
    """Run until the user quits, and give the exit status. However it ends, every key is released."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    studio = Studio(score, settings, listening, inputs, reading)
    with signals_as_exceptions(), closing(listening):
        studio.run()
    return studio.return_code or 0


def _with_files(known: Sequence[Choice], suffixes: Sequence[str], typed: str) -> list[Choice]:
    return [*matching(known, typed), *(Choice(path, path) for path in browse(typed, suffixes))]


def _neighbour(names: list[str], name: str, steps: int) -> str:
    return names[(names.index(name) + (1 if steps > 0 else -1)) % len(names)] if name in names else names[0]


def _check_preset_name(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise MelodiaError(f"{path}: a preset's name ends in .toml")
