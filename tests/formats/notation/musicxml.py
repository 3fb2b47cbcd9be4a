"""MusicXML as notation programs write it. Divisions are 4 to the quarter unless a test says otherwise."""

import re

import numpy as np

PIANO = "<part-name>Piano</part-name>"
START, STOP = '<tie type="start"/>', '<tie type="stop"/>'
FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACKWARD = '<barline location="right"><repeat direction="backward"/></barline>'


def note(name, duration=4, inner="", signs="", attributes=""):
    step, accidental, octave = re.fullmatch(r"([A-Gr])([#b]?)(\d?)", name).groups()
    alter = {"#": 1, "b": -1, "": 0}[accidental]
    pitch = f"<pitch><step>{step}</step><alter>{alter}</alter><octave>{octave or 4}</octave></pitch>"
    length = f"<duration>{duration}</duration>" if duration else "<grace/>"
    notations = f"<notations>{signs}</notations>" if signs else ""
    return f"<note {attributes}>{'<rest/>' if step == 'r' else pitch}{length}{inner}{notations}</note>"


def tune(names, duration=4):
    return "".join(note(name, duration) for name in names.split())


def backup(duration):
    return f"<backup><duration>{duration}</duration></backup>"


def direction(shown, more=""):
    return f"<direction><direction-type>{shown}</direction-type>{more}</direction>"


def words(text, more=""):
    return direction(f"<words>{text}</words>", more)


def dynamic(mark, staff=1):
    return direction(f"<dynamics><{mark}/></dynamics>", f"<staff>{staff}</staff>")


def ending(number, music, closing=""):
    start = f'<barline location="left"><ending number="{number}" type="start"/></barline>'
    return f'{start}{music}<barline><ending number="{number}" type="stop"/>{closing}</barline>'


def attributes(metre="4/4", sharps=0, divisions=4, more=""):
    beats, unit = metre.split("/")
    time = f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"
    return (
        f"<attributes><divisions>{divisions}</divisions><key><fifths>{sharps}</fifths>"
        f"</key>{time}{more}</attributes>"
    )


def document(*parts, head=""):
    listed = "".join(f'<score-part id="P{i}">{entry}</score-part>' for i, (entry, _) in enumerate(parts))
    music = ""
    for index, (_, bars) in enumerate(parts):
        measures = "".join(f'<measure number="{n}">{bar}</measure>' for n, bar in enumerate(bars, 1))
        music += f'<part id="P{index}">{measures}</part>'
    return f"<score-partwise>{head}<part-list>{listed}</part-list>{music}</score-partwise>"


def letters(score):
    return "".join("C.D.EF.G.A.B"[pitch % 12] for pitch in score.notes.pitch)


def played(score):
    return score.notes.pitch[np.argsort(score.notes.sounding_onset_quarters, kind="stable")].tolist()
