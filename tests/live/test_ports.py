import sys

import pytest

from melodia.errors import MelodiaError
from melodia.live.clock import SimulatedClock
from melodia.live.ports import Connection, InputPort, choose_port, port_names

NAMES = ["Midi Through 14:0", "Disklavier MIDI 1", "Disklavier MIDI 10", "FLUID Synth"]


@pytest.mark.parametrize(("wanted", "index"), [("fluid", 3), (" THROUGH ", 0), ("disklavier midi 1", 1)])
def test_part_of_a_name_in_any_case_is_enough(wanted, index):
    assert choose_port(wanted, NAMES, "output") == index


@pytest.mark.parametrize(
    ("wanted", "names", "message"),
    [
        ("disk", NAMES, "several MIDI outputs: 'Disklavier MIDI 1', 'Disklavier MIDI 10'$"),
        ("organ", NAMES, "no MIDI output named 'organ': choose from 'Midi Through"),
        ("", NAMES[:1], "no MIDI output named ''"),
        ("disk", [], "none is connected"),
    ],
)
def test_a_name_that_picks_no_one_port_lists_the_choices(wanted, names, message):
    with pytest.raises(MelodiaError, match=message):
        choose_port(wanted, names, "output")


def test_without_rtmidi_the_message_installs_it_into_this_python(monkeypatch):
    monkeypatch.setitem(sys.modules, "rtmidi", None)
    with pytest.raises(MelodiaError, match=r"pip install .*python-rtmidi$") as raised:
        port_names("output")
    assert sys.executable in str(raised.value)


def test_messages_read_late_keep_the_drivers_intervals_and_clock_bytes_are_dropped():
    class Driver:
        waiting = iter([([0x90, 60, 64], 0.0), ([0xF8], 0.125), ([0x80, 60, 0], 0.125)])

        def get_message(self):
            return next(self.waiting, None)

    clock = SimulatedClock()
    port = InputPort(Connection(Driver(), "piano"), clock)
    assert port.receive(0) == (0, bytes([0x90, 60, 64]))
    clock.sleep_until(5)
    assert port.receive(0) == (0.25, bytes([0x80, 60, 0]))
    assert port.receive(6) is None
    assert clock.now_s() == 6
