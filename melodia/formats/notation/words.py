"""What dynamic marks and words in Italian, German, French and English ask for."""

import re
import unicodedata
from functools import lru_cache

from melodia.formats.notation.written import EVERY_PART, Bar, Direction, Sign
from melodia.level import DYNAMICS_DB

MAX_WORDS_LENGTH = 200  # longer text is a remark, not a direction

# Beats per minute. The first word found in a text counts, so "Allegro moderato" needs its own line.
_TEMPO_WORDS = {
    r"allegro moderato|massig (?:schnell|geschwind|bewegt)|moderately fast": 112,
    r"andante con moto|andante mosso": 84,
    r"larghissimo|grave|adagissimo": 40,
    r"largo|breit|large|broad": 46,
    r"lento|lent|lentement|langsam\w*|slow|slowly|ballad": 54,
    r"adagio": 52,
    r"larghetto|adagietto": 60,
    r"andante|gehend|allant|walking|ruhig|calme": 72,
    r"andantino": 78,
    r"moderato|modere|moderement|massig|moderate|moderately|medium": 96,
    r"allegretto|menuett?o?|minuett?o?|marcia|march": 108,
    r"allegro|allegramente|schnell|rasch|geschwind|bewegt|munter|vite|anime|fast|quick|quickly|bright": 132,
    r"vivace|vivo|lebhaft|vif|lively|brisk|briskly|allegrissimo": 148,
    r"presto|rapide|vivacissimo|vivacissimamente": 168,
    r"prestissimo": 192,
}
_TEMPO_CHANGES = {
    (Sign.TEMPO_PRIMO, 0.0): r"tempo (?:primo|i|1)o?|(?:primo|1er|premier|1o) (?:tempo|mouv\w*)|come prima"
    r"|erstes (?:tempo|zeitmass)",
    (Sign.A_TEMPO, 0.0): r"a ?tempo|in tempo|im (?:tempo|takt|zeitmass)|au mouv\w*|in time|^tempo$",
    (Sign.TEMPO_FACTOR, 2.0): r"doppio movimento|double time",
    (Sign.TEMPO_FACTOR, 1.15): r"piu (?:mosso|moto|allegro|vivo|vivace|presto|animato)|meno (?:lento|adagio)"
    r"|schneller|rascher|bewegter|lebhafter|plus (?:vite|vif|anime|rapide)|moins lent|faster|quicker",
    (Sign.TEMPO_FACTOR, 0.85): r"meno (?:mosso|moto|allegro|vivo|vivace|presto)|langsamer(?! werden)|ruhiger"
    r"|piu (?:lento|adagio|largo|tranquillo)|plus lent|moins (?:vite|vif|anime)|slower",
    (Sign.GRADUAL_TEMPO, 0.75): r"rit|ritard\w*|riten\w*|rall|rallent\w*|allarg\w*|slentando|slargando"
    r"|calando|smorz\w*|morendo|zuruckhaltend|zogernd|langsamer werden\w*|cedez|retenu|retenez|ralenti\w*"
    r"|slowing|slow down",
    (Sign.GRADUAL_TEMPO, 1.2): r"accel\w*|^string$|stringendo|affrett\w*|animando|incalzando|drangend"
    r"|beschleunig\w*|pressez|serrez|animez|en animant|speed up",
}
# "Medium mallets" and "slow vibrato" are no tempos, and neither is the date "March 1902".
_NO_TEMPO = (
    r"(?:mallet|stick|beater|brush|cymbal|gong|tom|drum|bell|bow|roll|trill|arpeggio|strum|motor|change)e?s?"
    r"|tam ?tam|triangle|vib|vibrato|trem|tremolo|gliss\w*|(?:1[6-9]|20)\d\d"
)
_LEVEL_CHANGES = {
    Sign.CRESCENDO: r"cres|cresc\w*|anschwellend|lauter|augment\w*|louder",
    Sign.DIMINUENDO: r"dim|dimin\w*|decr|decres\w*|calando|smorz\w*|morendo|perdendo\w*|abnehmend|leiser"
    r"|softer",
}
_SOFT_PEDAL = {
    Sign.SOFT_UP: r"(?:tre|3) ?corda|(?:tre|3|tutte|le|^) ?corde|^t ?c$|(?:una corda|soft pedal) (?:off|up)"
    r"|(?:senza|ohne|sans|(?:ote|enleve)[rz] la|no|without|release)(?: the)? "
    r"(?:una corda|u c|verschiebung|sourdine|soft pedal)",
    Sign.SOFT_DOWN: r"(?:una|1) cord[aeo]|^(?:sempre )?u ?c$|verschiebung|sourdine|soft pedal",
}
_SEGNO_SIGNS, _CODA_SIGNS = set("\U0001d10b\ue047"), set("\U0001d10c\ue048")  # Unicode and SMuFL
_SMUFL_ORDER = "p m f r s z n pppppp ppppp pppp ppp pp mp mf pf ff fff"
_SMUFL_DYNAMICS = dict(enumerate(_SMUFL_ORDER.split(), 0xE520))
# Unicode, SMuFL, and the letters that the text fonts of Finale and Sibelius show as notes.
_NOTE_SIGNS = {
    "h\U0001d15e\U0001d157\ueca3\ue1d3": 2.0,
    "q♩\U0001d15f\U0001d158\ueca5\ue1d5": 1.0,
    "e♪\U0001d160\ueca7\ue1d7": 0.5,
}
_METRONOME = re.compile(
    rf"(?<![A-Za-z])(?P<unit>[{''.join(_NOTE_SIGNS)}])\s*(?P<dot>[.\uecb7\ue1e7])?"
    r"\s*=\s*(?:ca?\.?\s*)?(?P<count>[0-9]{2,3})"
)
_SPELLED_DYNAMICS = {
    "mezzo piano": "mp",
    "mezzo forte": "mf",
    "pianissimo": "pp",
    "piano": "p",
    "sotto voce": "p",
    "forte": "f",
    "fortissimo": "ff",
}
_DYNAMIC = re.compile(
    r"(?P<accent>sf+z?|f+z|rfz?|rinf|sforzato|sforzando)?(?P<first>f+(?=m?p))?(?P<level>m[pf]|p+|f+)?"
)


def directions_in(
    text: str, offset_quarters: float = 0.0, part: int = EVERY_PART, staff: int = 0
) -> list[Direction]:
    """What a text such as "fp", "Allegro molto" or "dim. e rit." asks for; nothing if it is unknown."""
    return [Direction(offset_quarters, sign, value, part, staff) for sign, value in signs_in(text)]


@lru_cache(maxsize=1024)
def signs_in(text: str) -> tuple[tuple[Sign, float], ...]:
    """The same as signs and their values, in no place."""
    words = _plain(text)
    signs = [*_dynamics(text), *_tempo(words), *_metronome(text)]
    signs += [(sign, 0.0) for sign, pattern in _LEVEL_CHANGES.items() if _find(pattern, words)]
    signs += [(sign, 0.0) for sign, pattern in _SOFT_PEDAL.items() if _find(pattern, words)][:1]
    return tuple(signs)


def mark_jumps(text: str, bar: Bar) -> None:
    """Set a bar's signs from words such as "D.S. al Coda", "To Coda" and "Fine"."""
    words = _plain(text)
    if _find(r"d ?c|da capo", words):
        bar.da_capo = True
    elif _find(r"^d ?s|dal segno|dal s", words):
        bar.dal_segno = True
    elif _find(r"^(?:to|al|alla|zur) coda", words) or (words in ("to", "al") and _CODA_SIGNS & set(text)):
        bar.to_coda = True
    elif words in ("fine", "fin", "ende", "il fine"):
        bar.fine = True
    elif words == "coda" or (not words and _CODA_SIGNS & set(text)):
        bar.coda = True
    elif words == "segno" or (not words and _SEGNO_SIGNS & set(text)):
        bar.segno = True


@lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    """Lower-case words without accents or punctuation."""
    if len(text) > MAX_WORDS_LENGTH:
        return ""
    letters = (
        unicodedata.normalize("NFKD", text.translate(_SMUFL_DYNAMICS).casefold())
        .encode("ascii", "ignore")
        .decode()
    )
    return " ".join(re.findall(r"[a-z0-9]+", letters))


@lru_cache(maxsize=1024)
def _find(pattern: str, words: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", words)


def _dynamics(text: str) -> list[tuple[Sign, float]]:
    if len(text) > MAX_WORDS_LENGTH:
        return []
    # Capitals are names, as in "F. Chopin" and "Piano", unless they stand alone for a mark.
    words = _plain(text if len(text.split()) == 1 and text.isupper() else re.sub(r"\b[A-Z]\w*", "", text))
    if _find("piu|meno|al", _plain(text)):
        return []  # "più f" and "dim. al pp" name no level for this place
    bare = re.sub(r"\b(?:sempre|subito|sub)\b", "", words).strip()
    signs = []
    for word in _SPELLED_DYNAMICS.get(bare, bare).split():
        if match := _DYNAMIC.fullmatch(word):
            if match["accent"]:
                signs.append((Sign.SFORZANDO, 0.0))
            if match["first"]:
                signs.append((Sign.STRIKE, DYNAMICS_DB[match["first"][:3]]))
            if match["level"]:
                signs.append((Sign.DYNAMIC, DYNAMICS_DB[match["level"][:3]]))
    return signs


def _metronome(text: str) -> list[tuple[Sign, float]]:
    """A metronome mark typed as text, such as "♩. = c. 60" or "120 bpm"."""
    match = _METRONOME.search(text[:MAX_WORDS_LENGTH].replace("\U0001d165", ""))
    if not match or not int(match["count"]):
        beats = _find(r"([1-9]\d\d?) ?bpm|^(?:bpm|tempo) ([1-9]\d\d?)$", _plain(text))
        return [(Sign.TEMPO, float(beats[1] or beats[2]))] if beats else []
    unit = next(quarters for signs, quarters in _NOTE_SIGNS.items() if match["unit"] in signs)
    return [(Sign.TEMPO, unit * (1.5 if match["dot"] else 1) * int(match["count"]))]


def _tempo(words: str) -> list[tuple[Sign, float]]:
    strength = 0.5 if _find(r"(?<!a )poco(?! a poco)|pochiss\w*|etwas|peu|little|slightly", words) else 1.0
    is_strong = _find("molto|assai|sehr|tres|very|much", words)
    for (sign, value), pattern in _TEMPO_CHANGES.items():
        if _find(pattern, words):
            if _find("senza|non|sans|ohne|nicht|no", words) and sign is Sign.GRADUAL_TEMPO:
                return []
            return [(sign, value ** (1.5 if is_strong else strength))]
    found = [
        (match.start(), -match.end(), bpm) for p, bpm in _TEMPO_WORDS.items() if (match := _find(p, words))
    ]
    if not found or _find(_NO_TEMPO, words):
        return []
    if _find("non troppo|non tanto|nicht|pas trop|not too", words):
        strength = 0.6
    elif is_strong:
        strength = 1.3
    return [(Sign.TEMPO_WORD, 96 * (min(found)[2] / 96) ** strength)]  # qualifiers move it about moderato


def turns_in(label: str) -> tuple[int, ...]:
    """The numbers in a volta's label: "1, 2", "1. 2." or "1.-3."."""
    spans = re.findall(r"(\d{1,2})(?:\.?\s*[-–]\s*(\d{1,2}))?", label[:100])
    return tuple(sorted({turn for a, b in spans for turn in range(int(a), int(b or a) + 1)} - {0}))
