"""A small seeded version of benchmarks/drift_simulation."""

from collections import Counter

from benchmarks.drift_simulation import bots, studies


def test_steady_bots_on_their_limits_do_not_page():
    counts = sum((studies.steady_year(kind, 0, days=80) for kind in bots.KINDS), Counter())
    assert counts["paged"] == 0
    assert 0 < counts["confirming"] <= 0.15 * counts["planned"]


def test_a_moved_position_is_caught_in_one_run(validation):
    changer = studies.position_change(bots.read_published(validation))
    assert studies.detection(changer, 0.5, 40)[0] >= 85
    assert studies.detection(changer, 0.75, 40)[0] >= 97


def test_a_shift_too_small_to_matter_is_not_paged():
    assert studies.detection(studies.position_change(None), 0.15, 30)[1] == 0


def test_a_fall_of_twenty_points_is_caught_within_three_runs():
    assert studies.detection(studies.persona_change, 20, 25)[1] >= 90
    assert studies.detection(studies.region_change, 20, 25)[1] >= 90


def test_a_shift_at_the_edge_of_detection_does_not_flap():
    found, again = studies.reopenings(studies.persona_change, 13, trials=6, days=50)
    assert found >= 4
    assert again <= 1


def test_the_cause_is_right():
    counts = sum((studies.cause_accuracy(story, 6) for story in studies.SCENARIOS), Counter())
    assert counts["right"] >= max(28, 0.95 * (counts["right"] + counts["wrong"]))
