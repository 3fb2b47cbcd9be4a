"""What is known of Csound's opcodes: where they take amplitude and frequency, and what they compute."""

from collections.abc import Callable
from typing import Any

import numpy as np

from melodia.formats.notelist.fields import to_keys


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Oscillators whose peak is their amplitude argument.
PLAIN_OSCILLATORS = _names("oscil oscili oscil3 oscils oscilikt oscilikts poscil poscil3 foscil foscili lfo")
_OTHER_OSCILLATORS = _names("""
    buzz gbuzz pluck vco vco2
    adsynt adsynt2 fmb3 fmbell fmmetal fmpercfl fmrhode fmvoice fmwurlie fof fof2 gogobel grain loscil
    loscil3 loscilx mandol marimba moog osciln scans scantable shaker sterrain vibes voice vosim wgbow
    wgbowedbar wgbrass wgclar wgflute wterrain wterrain2 xscans
""")
_UNPITCHED = _names("""
    bamboo cabasa crunch dripwater dust dust2 flooper flooper2 fog fractalnoise gausstrig gendy granule
    guiro jitter jspline lposcil lposcil3 mpulse noise pinkish rand randh randi rnd31 birnd sandpaper sekere
    sleighbells sndwarp sndwarpst stix syncgrain tambourine
""")
# The places of the amplitude and the frequency among a generator's arguments.
GENERATORS: dict[str, tuple[int | None, int | None]] = {
    **dict.fromkeys(PLAIN_OSCILLATORS | _OTHER_OSCILLATORS, (0, 1)),
    **dict.fromkeys(_UNPITCHED, (0, None)),
    **dict.fromkeys(
        _names("phasor syncphasor oscbnk osciliktp squinewave grain2 grain3 prepiano"), (None, 0)
    ),
    **dict.fromkeys(_names("sfplay sfplay3 sfplaym sfplay3m sfinstr sfinstr3 sfinstrm sfinstr3m"), (2, None)),
    **dict.fromkeys(_names("repluck wgpluck2"), (1, 2)),
    **dict.fromkeys(_names("oscil1 oscil1i diskgrain temposcal mincer"), (1, None)),
    "wgpluck": (1, 0),
    "hsboscil": (0, 3),
}
PHYSICAL_MODEL = (1, 0)  # the STK opcodes
# The places of the key and the velocity in opcodes that play a MIDI note.
KEYED = {
    **dict.fromkeys(_names("midion midion2 noteon noteondur noteondur2 moscil"), (1, 2)),
    **dict.fromkeys(_names("fluidNote vstnote"), (2, 3)),
    **dict.fromkeys(_names("sfplay sfplay3 sfplaym sfplay3m sfinstr sfinstr3 sfinstrm sfinstr3m"), (1, 0)),
}
# Filters that ring at their second argument.
RESONATORS = _names("reson resonr resonz resonx butterbp butbp mode streson wguide1 wguide2")
# Processors that raise no peak, and opcodes that overshoot by MILD_GAIN at most. Any other may do anything.
GENTLE = _names("sum pan2 declick adsr xadsr madsr mxadsr tone tonex delay vdelay vdelay3")
MILD_GAIN = 2.5  # a high-passed sawtooth needs nearly all of this
MILD = _names("""
    atone atonex butterlp butlp butterhp buthp butterbp butbp butterbr butbr dcblock dcblock2
    moogladder clip buzz gbuzz pluck vco vco2
""")
# A reverb's largest gain on a held tone, from its arguments: a little over what Csound 6.18 gives on 48 keys.
REVERBS: dict[str, Callable[[list[Any]], Any]] = {
    **dict.fromkeys(_names("reverb nreverb reverb2"), lambda values: 8.5 * np.maximum(values[1], 1) ** 0.5),
    "reverbsc": lambda values: (1 - values[2]) ** -0.8,
    "freeverb": lambda values: 4.5 ** values[2],
    "comb": lambda values: 1 / (1 - 0.001 ** (values[2] / values[1])),
    "alpass": lambda _: 3.0,
}
TAPS = _names("delayr deltap deltapi deltap3 deltapx")
# The place of an echo's time, and its unit in seconds.
ECHOES = {**dict.fromkeys(TAPS, (0, 1.0)), "delay": (1, 1.0), "comb": (2, 1.0), "alpass": (2, 1.0)}
ECHOES |= dict.fromkeys(_names("vdelay vdelay3"), (1, 0.001))
ENVELOPES = _names("line expon linseg linsegr linsegb expseg expsega expsegr expsegb cosseg cossegr")
CURVED_ENVELOPES = _names("transeg transegr transegb")
ADSR = _names("adsr xadsr")  # these fit attack, decay and release into the note's length
# The place of the time for which an opcode keeps its note sounding after the end.
RELEASES = {"xtratim": 0, "linenr": 2, "envlpxr": 2, "madsr": 3, "mxadsr": 3, "transegr": -3}
RELEASES |= dict.fromkeys(_names("linsegr expsegr cossegr"), -2)
# Waveshapers: their input's level sets the tone as much as the loudness.
SHAPERS = _names("distort distort1 powershape pdclip pdhalf pdhalfy chebyshevpoly polynomial wrap mirror")
PASSING = _names(
    "= init i k a port portk tonek lineto interp upsamp downsamp linen linenr envlpx envlpxr limit"
)
RANGES = _names("random randomi randomh rspline")
TABLE_READERS = _names("table tablei table3 tab tab_i")
OUTPUTS = _names("out outs outs1 outs2 outq outq1 outq2 outq3 outq4 outc outh outo outx out32 outch outall")
SENDS = _names("chnmix chnset zaw zawm outleta MixerSend delayw")
RECEIVERS = TAPS | _names("in ins inq inch inleta zar zarg chnget monitor MixerReceive")
# The place of the instrument among the arguments that start another one, and how many fields are left out.
SPAWNERS = {"schedule": (0, 0), "schedwhen": (1, 0), "schedkwhen": (3, 0), "event": (1, 0), "event_i": (1, 0)}
SPAWNERS |= dict.fromkeys(_names("subinstr alwayson turnon"), (0, 2))


def _hz(keys: Any) -> Any:
    return 440 * 2 ** ((keys - 69) / 12)


def _pch(keys: Any) -> Any:
    return keys // 12 + 3 + keys % 12 / 100


def _equal_steps(pch: Any, steps: Any, span: Any = 2, base_hz: Any = 1.021975) -> Any:
    return base_hz * span ** (np.trunc(pch) + 100 * (pch % 1) / np.abs(steps))


PITCH_CONVERTERS = {"cpspch": "pch", "octpch": "pch", "cpsoct": "oct", "cpsmidinn": "key", "mtof": "key"}
PITCH_CONVERTERS |= {"octmidinn": "key", "pchmidinn": "key"}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.fmod, "^": np.power},
    **{"<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal, "!=": np.not_equal},
    **{"==": np.equal, "&&": np.logical_and, "||": np.logical_or, "?": np.where, "int": np.trunc},
    **{
        name: getattr(np, name)
        for name in _names("abs sqrt exp log log2 log10 sin cos tan tanh round floor ceil")
    },
    "pow": np.power,
    "frac": lambda x: x - np.trunc(x),
    "powoftwo": np.exp2,
    "octave": np.exp2,
    "semitone": lambda x: np.exp2(x / 12),
    "cent": lambda x: np.exp2(x / 1200),
    "dbamp": lambda x: 20 * np.log10(x),
    "cpspch": lambda x: _hz(to_keys(x, "pch")),
    "cpsoct": lambda x: _hz(to_keys(x, "oct")),
    "cps2pch": _equal_steps,
    "cpsxpch": _equal_steps,
    "cpsmidinn": _hz,
    "mtof": _hz,
    "ftom": lambda x: to_keys(x, "hz"),
    "octpch": lambda x: to_keys(x, "pch") / 12 + 3,
    "octcps": lambda x: to_keys(x, "hz") / 12 + 3,
    "octmidinn": lambda x: x / 12 + 3,
    "pchoct": lambda x: _pch(to_keys(x, "oct")),
    "pchmidinn": _pch,
}
