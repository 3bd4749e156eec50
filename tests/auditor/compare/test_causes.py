from datetime import UTC, datetime

import pytest

from driftmap_auditor.compare.causes.attribution import find_cause, find_onset
from driftmap_auditor.compare.statistics.baseline_state import PastShift, RunVersions


def run_versions(day):
    return RunVersions(str(day), datetime(2026, 3, day, tzinfo=UTC), {})


@pytest.mark.parametrize(
    ("shifts", "since", "steady"),
    [
        ([0, 1, -1, 0], "9", "7"),
        ([0, -1, 12, 14], "7", "5"),
        ([0, 13, 5, 14], "6", "1"),
        ([], "9", "4"),
    ],
)
def test_the_onset_is_where_the_shift_first_showed(shifts, since, steady):
    past_shifts = [
        PastShift(run_versions(day), [shift], 4.3) for day, shift in enumerate(shifts, 5)
    ]
    onset = find_onset(
        [16], run_versions(9), reversed(past_shifts), [run_versions(day) for day in (1, 2, 3, 4)]
    )
    assert (onset.since.run, onset.steady.run) == (since, steady)


@pytest.mark.parametrize(
    ("changed", "off_arm_moved", "cause"),
    [
        ([], False, "upstream"),
        (["model"], True, "upstream"),
        (["policy"], False, "policy"),
        (["policy"], True, "upstream"),
        (["policy"], None, "unknown"),
        (["upstream", "model"], True, "config"),
        (["request"], False, "config"),
        (["policy", "system_prompt"], True, "config"),
        (["policy", "system_prompt"], False, "unknown"),
        (["reader"], True, "unknown"),
    ],
)
def test_causes(changed, off_arm_moved, cause):
    assert find_cause(changed, off_arm_moved) == cause
