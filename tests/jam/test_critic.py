import numpy as np
import pytest

from melodia import jam
from melodia.errors import MelodiaError
from melodia.jam.critic import DISCOUNT, TRAITS, Critic, situations
from melodia.jam.rewards import Unfolding, earned, rule_events
from melodia.jam.solo import Solo
from melodia.jam.work import finish
from tests.jam.players import licks, new_partner, run

TWO_FIVE = jam.read_changes("Dm7 G7 | Cmaj7")
NOTHING = Solo.build()


def eighths(pitches):
    return TWO_FIVE.under(np.arange(len(pitches)) * 6, 6, pitches, 120)


def test_each_rule_fires_where_a_musician_would_expect():
    #        D   E   F   Bb | B   A   C   Db | G   G
    line = [62, 64, 65, 70, 71, 69, 72, 73, 67, 67]
    events = rule_events(Unfolding.of([eighths(line)]), eighths([55, 57, 58, 50]), 4, NOTHING)
    where = {name: np.flatnonzero(flags).tolist() for name, flags in events.items()}
    assert where["scale_note"] == [0, 1, 2, 4, 5, 6, 8, 9]
    assert where["chromatic_lead_in"] == [2, 4]
    assert where["chord_tone_at_change"] == [0, 4, 8]
    assert where["colour_tone"] == [5, 7]
    assert where["fourth_over_dominant"] == [6]
    assert where["unresolved"] == [8]
    assert where["echo"] == [2]
    assert where["good_ending"] == [9]
    assert where["too_plain"] == [2, 4, 8]
    assert where["stutter"] == where["wide_leap"] == where["long_rest"] == where["rushing"] == []
    assert events.keys() == jam.read_rewards().keys()


def test_the_critic_learns_to_see_a_reward_coming():
    random, critic = np.random.default_rng(0), Critic(np.zeros(len(TRAITS)))
    only_endings = dict.fromkeys(jam.read_rewards(), 0) | {"good_ending": 1}
    for _ in range(10):
        lines = Unfolding.of([eighths([*random.integers(60, 72, 11), 64]) for _ in range(16)])
        events = rule_events(lines, NOTHING, 0, NOTHING)
        critic.learn(lines, seen := situations(lines, events), earned(events, only_endings))
    values = critic.values(seen).reshape(16, 12).mean(axis=0)
    assert values[-3:] == pytest.approx([DISCOUNT**2, DISCOUNT, 1], abs=0.03)
    assert values[0] < 0.1


def answers(partner, count, verdict=None):
    for _ in range(count):
        answer = finish(partner.answer_over(TWO_FIVE, 0, 96, 140, 2, 0))
        if verdict:
            partner.critic.refine(answer.traits, verdict(answer))
        yield answer


def test_edited_rewards_change_what_is_chosen():
    def leaps(**rewards):
        return sum(
            np.sum(abs(np.diff(each.line.pitch)) >= 9) for each in answers(new_partner(rewards=rewards), 8)
        )

    assert leaps(wide_leap=20) >= leaps() + 6


def test_good_and_bad_teach_a_taste_for_high_or_low():
    def height(likes_high):
        partner = new_partner()
        list(answers(partner, 16, lambda answer: (answer.line.pitch.mean() > 68) == likes_high))
        return np.mean([each.line.pitch.mean() for each in answers(partner, 6)])

    assert height(True) > height(False) + 3


def test_the_good_and_bad_keys_pull_opposite_ways():
    def taste(key):
        return run([*licks(1, 0), (6, bytes([0x90, key, 60]))], 7)[0].partner.critic.taste

    assert taste(107).any() and taste(107) == pytest.approx(-taste(106))


def test_a_rewards_file_changes_only_what_it_names(tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(b"\xef\xbb\xbf Wide-Leap = 2\r\n\r\n")
    assert jam.read_rewards(path) == jam.read_rewards() | {"wide_leap": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ecco = 1", "'echo'"),
        ("echo = nan", "number"),
        ("echo = 'x'", "number"),
        ("echo: 1", "line 1"),
        ("version = 2", "newer"),
    ],
)
def test_a_bad_rewards_file_is_explained(tmp_path, text, message):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(MelodiaError, match=message):
        jam.read_rewards(path)
