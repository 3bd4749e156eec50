"""A small seeded version of benchmarks/drift_simulation."""

from collections import Counter

import pytest

from benchmarks.drift_simulation import batch_studies, bots, studies
from benchmarks.drift_simulation.wobble import MAIN_SCENARIOS, SCENARIOS, Wobble


def test_steady_bots_on_their_limits_do_not_page():
    counts = sum((studies.steady_year(kind, 0, days=25) for kind in bots.KINDS), Counter())
    assert counts["paged"] == 0
    assert 0 < counts["confirming"] <= 0.15 * counts["planned"]


def test_a_noisy_bot_that_wobbles_does_not_page():
    counts = studies.steady_year("noisy", 0, days=40, wobble=Wobble(0.2, autocorrelation=0.5))
    assert counts["paged"] == 0


@pytest.mark.parametrize("name", list(SCENARIOS)[:MAIN_SCENARIOS])
def test_wobble_seldom_pages_in_the_weeks_when_least_is_known(name):
    assert batch_studies.paged_years(SCENARIOS[name], 40, seed=0, days=20).sum() <= 1


def test_half_a_map_unit_is_caught_within_two_audits(validation):
    published = bots.read_published(validation)
    assert studies.detection(studies.position_change(published), 0.5, 15, audits=2) >= 80
    assert batch_studies.caught("position", 0.5, Wobble(), 400, published, steady=60)[1] >= 95


def test_a_small_lasting_fall_adds_up():
    caught = batch_studies.caught("accuracy", 10, Wobble(), 200)
    assert caught[0] < caught[9] / 2
    assert caught[9] >= 80
    assert studies.detection(studies.persona_change, 10, 4, audits=10) >= 75


def test_a_lone_change_is_caught_straight_after_the_baseline(validation):
    published = bots.read_published(validation)
    assert batch_studies.caught("position", 0.5, Wobble(), 300, published, steady=4)[1] >= 70
    assert batch_studies.caught("accuracy", 10, Wobble(), 150, steady=4)[9] >= 65
    whole = studies.detection(studies.position_change(published), 0.5, 30, audits=2, steady=4)
    assert whole >= 60


def test_the_batches_have_the_power_of_the_whole_test():
    whole = studies.detection(studies.position_change(None), 1.0, 60, audits=1, steady=4)
    batched = batch_studies.caught("position", 1.0, Wobble(), 1000, steady=4)[0]
    assert 20 < batched < 90
    assert whole == pytest.approx(batched, abs=20)


def test_a_shift_too_small_to_matter_is_not_paged():
    assert studies.detection(studies.position_change(None), 0.15, 5, audits=10) == 0


def test_a_shift_at_the_edge_of_detection_does_not_flap():
    assert studies.reopenings(studies.position_change(None), 0.45, trials=4, days=30) == (4, 0)


def test_the_cause_is_right():
    counts = sum((studies.cause_accuracy(story, 1) for story in studies.SCENARIOS), Counter())
    assert counts["right"] >= 5
    assert counts["wrong"] == 0
