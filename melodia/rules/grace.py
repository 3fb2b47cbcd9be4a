"""The rule for grace notes."""

import numpy as np

from melodia.notes import Mark
from melodia.rules.kth.neighbours import marked
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, Parameter, amount, rule
from melodia.runs import group_max

CLEAR_GRACE_MS = 55  # quicker ones are heard as a wrong note
MOST_SHARE_TAKEN = 0.4  # of the note before or after
MOST_DELAY_MS = 200


@rule(
    "Plays grace notes lightly: before the beat in quick music, and on it in slow music.",
    on_beat=amount(1, "In slow music they start on the beat at 1, and delay their main note."),
    before_beat=amount(1, "Otherwise they start early enough to last 55 ms each at 1."),
    room=amount(0.5, "Wait before the main note: about 20 ms for each grace note at 1."),
    softening=amount(1, "Softening of grace notes: 2 dB at 1."),
    slow_beat_ms=Parameter(800, 100, 5000, "Music is slow when its beat is longer than this."),
)
def grace(reading: Reading, slow_beat_ms: float) -> Effects:
    attributes, notes, lead = reading.attributes, reading.notes, reading.lead
    is_grace, event, step = notes.has(Mark.GRACE), reading.note_event, attributes.step
    early_ms = lead.onset_ms[step] - 1000 * reading.score.tempo.to_seconds(notes.sounding_onset_quarters)
    is_early = is_grace & (early_ms > 1)
    group_ms = group_max(event, early_ms * is_early, len(reading.voices))[event]
    group_size = np.bincount(event, is_early)[event]

    is_slow = (attributes.metre.pulse_quarters * 60_000 / lead.tempo_qpm > slow_beat_ms)[step]
    fits = group_ms <= np.minimum(MOST_SHARE_TAKEN * reading.voices.nominal_ms[event], MOST_DELAY_MS)
    is_on_beat = is_slow & fits & ~marked(reading.voices, Mark.ORNAMENTED)[event]
    delay_ms = group_ms * is_on_beat * (is_early | notes.is_main)

    room_ms = MOST_SHARE_TAKEN * np.append(0, lead.nominal_ms)[step]
    widening = np.maximum(np.minimum(CLEAR_GRACE_MS * group_size, room_ms) / np.maximum(group_ms, 1) - 1, 0)
    widening *= is_early & ~is_on_beat
    graces = group_max(step, np.minimum(group_size, 4), len(lead))
    return {
        "on_beat": Effect("shift_ms", delay_ms, -delay_ms * notes.is_main / attributes.sounding_ms),
        "before_beat": Effect("shift_ms", -widening * early_ms, widening),
        "room": reading.waiting(graces),
        "softening": Effect("level_db", np.where(is_grace, -2.0, 0)),
    }
