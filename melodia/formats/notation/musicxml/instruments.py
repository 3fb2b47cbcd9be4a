"""What a MusicXML part list says about an instrument."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from melodia.formats.midi.codes import DRUM_CHANNEL
from melodia.formats.midi.names import names_drums
from melodia.formats.notation.instruments import part_named
from melodia.formats.notation.musicxml.drums import drum_key_at, drum_key_named
from melodia.formats.notation.xml_file import number
from melodia.score import Part


class Instrument(NamedTuple):
    """A part, and the MIDI keys of its unpitched sounds by their ids."""

    part: Part
    drum_keys: dict[str, int]
    is_kit: bool  # its pitched notes, too, are the keys of drums

    def drum_key(self, note: Element) -> int:
        """The key of an unpitched note: by its sound, the part's name or its place on the staff."""
        sound = note.find("instrument")
        name = next(iter(self.drum_keys), "") if sound is None else sound.get("id", "")
        if name in self.drum_keys:
            return self.drum_keys[name]
        place = "".join(note.findtext(f"unpitched/display-{tag}", "").strip() for tag in ("step", "octave"))
        return drum_key_named(self.part.name) or drum_key_at(place)


def instrument_of(entry: Element) -> Instrument:
    """Read a <score-part>. MusicXML counts channels, programs and keys from 1."""
    name = entry.findtext("part-name") or ""
    sound = " ".join(entry.findtext(f"score-instrument/instrument-{tag}") or "" for tag in ("name", "sound"))
    program = int(number(entry.findtext("midi-instrument/midi-program"), "a MIDI program", 1)) - 1
    channel = int(number(entry.findtext("midi-instrument/midi-channel"), "a MIDI channel", 1)) - 1
    drum_keys = {
        midi.get("id", ""): int(number(midi.findtext("midi-unpitched"), "a drum's key")) - 1
        for midi in entry.iterfind("midi-instrument")
        if midi.findtext("midi-unpitched")
    }
    for listed in entry.iterfind("score-instrument"):
        described = " ".join(listed.findtext(f"instrument-{tag}") or "" for tag in ("name", "sound"))
        if key := drum_key_named(described):
            drum_keys.setdefault(listed.get("id", ""), key)
    part = part_named(name, program if 0 <= program < 128 else 0, sound)
    # Whether a part is drums shows in its notes: some programs give channel 10 to the tenth instrument.
    is_kit = channel == DRUM_CHANNEL and names_drums(name)
    channel = channel if 0 <= channel < 16 and channel != DRUM_CHANNEL else 0
    return Instrument(part._replace(channel=channel), drum_keys, is_kit)
