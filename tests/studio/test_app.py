"""The real app, driven by its keys."""

import asyncio
import shlex
from contextlib import contextmanager, suppress
from pathlib import Path

from textual.worker import WorkerState

from melodia import interpret, read_score
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes
from melodia.live.clock import RealClock
from melodia.live.held import is_strike, releasing
from melodia.live.streams import ListOutput
from melodia.studio.app import Studio
from melodia.studio.listening import Listening
from melodia.studio.settings import Settings
from tests.live.performances import assert_clean

SCALE = "title: [red]Scale\ntempo: 600\nrh: c4/4 d e f | g a b c5 | d e f g | a b c6 d |"
DRONE = "tempo: 10\nrh: !ped [c4 e g]/1 | r/1 | r/1 | r/1 | d4/1 |"  # the D is due after 96 s
PATIENCE_S = 60  # only there to end a test that hangs


class User:
    """Presses keys, reads the screen and hears what is sent."""

    def __init__(self, score, options):
        self.output, self.opened = ListOutput(RealClock()), []
        settings = Settings.of(interpret(**options), options)
        self.app = Studio(score and Path(score), settings, Listening(opener=self._open))

    @contextmanager
    def _open(self, port, soundfont):
        if port == "gone":
            raise MelodiaError("no MIDI output named 'gone'")
        self.opened.append(port)
        with releasing(self.output) as output:
            yield output

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def answer(self, key, text):
        await self.press(key)
        self.app.screen.query_one("Input").value = text
        await self.press("enter")

    async def settle(self):
        """Wait for the work under way, or for the question that it asks."""
        waiting = (WorkerState.PENDING, WorkerState.RUNNING)
        for _ in range(3):  # an answer starts a job, and that job another
            await self.until(
                lambda: (
                    len(self.app.screen_stack) > 1 or all(w.state not in waiting for w in self.app.workers)
                )
            )
            await self.pilot.pause(0)

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_S):
            while not condition():
                await asyncio.sleep(0.005)

    async def sees(self, *texts):
        """The screen is laid out some time after the work is done."""
        with suppress(TimeoutError):
            await self.until(lambda: all(text in self.screen for text in texts))
        assert [text for text in texts if text not in self.screen] == [], self.screen

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def strokes(self):
        return [tuple(message[1:]) for _, message in self.output.sent if is_strike(message)]


def in_studio(score=None, **options):
    """Runs an async test as a user of an 80 by 24 terminal, in a folder with two small scores."""

    def decorate(test):
        async def drive(fixtures):
            user = User(score, options)
            async with user.app.run_test(size=(80, 24)) as user.pilot:
                await user.settle()
                await test(user, *fixtures)
            assert_clean(user.output.sent)

        def run_test(run, tmp_path, monkeypatch):
            monkeypatch.setattr("melodia.studio.app.port_names", lambda _: ["grand piano"])
            (tmp_path / "scale.melodia").write_text(SCALE)
            (tmp_path / "drone.melodia").write_text(DRONE)
            asyncio.run(drive([run][: test.__code__.co_argcount - 1]))

        return run_test

    return decorate


@in_studio("fur-elise", rules="phrase=1")
async def test_moving_a_weight_redraws_and_can_be_undone(user):
    await user.sees("Für Elise", "Tempo", "Loudness", "pedal", "? help", "q quit")
    await user.press("tab")
    before = user.screen

    await user.press("shift+right")
    await user.sees("● phrase             1.50")
    assert [line[28:] for line in user.screen.splitlines()[1:]] != [
        line[28:] for line in before.splitlines()[1:]
    ]

    await user.press("x")
    await user.sees("○ phrase           (1.50)")
    await user.press("u", "u")
    await user.until(lambda: user.screen == before)


@in_studio("scale.melodia")
async def test_the_saved_performance_is_what_the_saved_preset_renders(user, run):
    await user.answer("m", "sad")
    await user.press("tab", "x", "right", "s", "enter", "w", "enter")

    message = str(user.app.query_one("#message").content)
    assert message.endswith("melodia render scale.melodia --net pianist --preset scale.toml --mood sad")
    assert run(*shlex.split(message.partition("melodia ")[2]), "-o", "again.mid")[0] == 0
    assert Path("again.mid").read_bytes() == Path("scale.performed.mid").read_bytes()


@in_studio("scale.melodia", preset="piano")
async def test_saving_spares_inputs_and_asks_about_other_files(user):
    original = midi_bytes(interpret(amount=0).perform(read_score("scale.melodia")))
    for name in ("input.mid", "other.mid"):
        Path(name).write_bytes(original)
    await user.answer("o", "input.mid")
    await user.answer("o", "scale.melodia")

    await user.answer("s", "./input.mid")
    await user.sees("is an input")
    await user.answer("s", "other")
    await user.sees("other.mid exists. Replace it?")
    await user.press("enter", "n")
    assert Path("input.mid").read_bytes() == Path("other.mid").read_bytes() == original

    await user.answer("s", "other.mid")
    await user.press("y")
    assert Path("other.mid").read_bytes() != original


@in_studio(preset="piano")
async def test_earlier_scores_come_back_with_their_settings_and_place(user):
    await user.press(*"scal", "enter", "full_stop")
    await user.answer("p", "fuzzy kth")
    await user.answer("o", "gymno")
    await user.answer("p", "baroque")
    await user.sees("Gymnop")
    await user.sees("preset baroque")

    await user.press("left_square_bracket")
    await user.sees("[red]Scale", "fuzzy kth", "bar 2/4")

    await user.press("q")
    await user.sees("Quit without saving")
    await user.press("y")
    assert user.app.return_code == 0


@in_studio("scale.melodia", fuzzy=True)
async def test_a_fuzzy_base_of_one_s_own_is_heard_again_after_an_edit_and_saved_as_rendered(user, run):
    for word in ("louder", "softer"):
        Path("mine.fuzzy").write_text(f"if pitch is high then loudness is {word}")
        await user.answer("p", "mine.fuzzy")
    await user.answer("g", "4")
    await user.press("space")
    await user.until(lambda: len(user.strokes) == 4)
    await user.answer("m", "tender")
    await user.answer("s", "saved.mid")

    assert max(velocity for _, velocity in user.strokes) < 64
    assert run("render", "scale.melodia", "--fuzzy-rules", "mine.fuzzy", "--mood", "tender")[0] == 0
    assert Path("saved.mid").read_bytes() == Path("scale.performed.mid").read_bytes()


@in_studio("scale.melodia", preset="piano")
async def test_a_score_that_was_edited_is_read_again(user):
    Path("scale.melodia").write_text("title: Edited\nrh: c4/1 |")
    await user.answer("o", "scale.melodia")

    await user.sees("Edited")


@in_studio("nothing.mid", preset="piano")
async def test_bad_input_gives_messages(user):
    await user.sees("nothing.mid: cannot read it")
    await user.press("space", "f", "s", "w", "g", "u", "plus", "full_stop")
    await user.answer("o", "scale.melodia")
    Path("bad.toml").write_text("[frase]")
    Path("bad.npz").write_text("no net")
    for key, text, cause in [
        ("p", "bad.toml", "did you mean 'phrase'"),
        ("p", "bad.npz", "bad.npz: "),
        ("m", "7,7", "energy must be from -1 to 1"),
        ("g", "9", "there is no bar 9"),
        ("s", "a.gif", "not a kind of file"),
        ("s", "scale.melodia/a.mid", "cannot write it"),
    ]:
        await user.answer(key, text)
        await user.sees(cause)
    await user.sees("preset piano")
    assert not user.app.piece.is_unsaved

    await user.answer("m", "sad")
    await user.until(lambda: "cannot write it" not in user.screen)


@in_studio("scale.melodia", rules="high-loud=3")
async def test_listening_from_a_bar_performed_and_flat(user):
    await user.answer("g", "4")
    await user.press("space")
    await user.until(lambda: len(user.strokes) == 4 and "■" in user.screen)
    await user.press("f", "space")
    await user.until(lambda: len(user.strokes) == 8)

    await user.sees("FLAT")
    assert [pitch for pitch, _ in user.strokes] == [81, 83, 84, 86] * 2
    assert len({velocity for _, velocity in user.strokes[:4]}) > 1
    assert len({velocity for _, velocity in user.strokes[4:]}) == 1


@in_studio("drone.melodia", rules="high-loud", tempo=10.0)
async def test_a_change_while_playing_is_heard_without_a_stop(user):
    await user.press("space", *["down"] * 7)
    await user.until(lambda: len(user.strokes) == 3)

    await user.answer("enter", "1000")
    await user.until(lambda: len(user.strokes) == 4)

    assert sorted(pitch for pitch, _ in user.strokes) == [60, 62, 64, 67]
    assert user.opened == [None]


@in_studio("drone.melodia", preset="piano")
async def test_a_missing_port_is_a_message_and_quitting_releases_the_keys(user):
    user.app.listening.use("gone")
    await user.press("space")
    await user.sees("no MIDI output named 'gone'")

    await user.answer("d", "piano")
    await user.press("space")
    await user.until(lambda: len(user.strokes) == 3)
    assert user.opened == ["grand piano"]
    await user.press("ctrl+c")


@in_studio("fur-elise", preset="piano")
async def test_zooming_paging_clicking_and_help(user):
    await user.press("plus", "greater_than_sign", "full_stop")
    assert user.app.chart_view.chart.bars == (9, 16)
    await user.pilot.click("ChartView", offset=(51, 3))
    await user.sees("bar 16/44")
    await user.press("question_mark")
    await user.sees("Choose a row", "Ctrl-C quits")
    await user.press("escape")
    await user.pilot.resize_terminal(44, 8)
    await user.sees("bar 16")


@in_studio("scale.melodia", preset="piano")
async def test_a_held_enter_key_answers_once(user):
    await user.press("g", "3")
    for _ in range(3):
        user.app.simulate_key("enter")

    await user.sees("bar 3/4")
    await user.settle()


def test_without_a_terminal_it_says_so(run):
    code, _, err = run("studio", "fur-elise")

    assert code == 1
    assert "needs a terminal" in err


@in_studio("scale.melodia")
async def test_a_link_to_itself_is_only_a_file_that_cannot_be_read(user):
    Path("loop.mid").symlink_to("loop.mid")
    await user.press("o")
    await user.sees("drone.melodia", "loop.mid")
    await user.press("escape")
    await user.answer("o", "loop.mid")
    await user.sees("loop.mid: cannot read it", "Scale")


@in_studio("drone.melodia")
async def test_an_outputs_error_goes_once_playing_works(user):
    user.app.listening.use("gone")
    await user.press("space")
    await user.sees("no MIDI output named 'gone'")
    user.app.listening.use("grand piano")
    await user.press("space")
    await user.sees("▶")
    await user.until(lambda: "gone" not in user.screen)
