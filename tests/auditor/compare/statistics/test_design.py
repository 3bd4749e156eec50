"""Counts of classes and sums of numbers, as they are stored and tested."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor import model as dm
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.significance import shift_statistic
from driftmap_auditor.compare.statistics.stored_counts import StoredCounts
from driftmap_auditor.store.runs import cell_hash, question_id
from tests.support import graded
from tests.support.plugins import replaced

CLASSES = [str(n) for n in range(300)]
PROBES = [dm.Probe(suite="graded", cell=str(n), item=str(n), user="?") for n in range(20)]


def measures(probes, context, audit):
    mean = dm.Measure(name="value", label="Value", unit="euros", axes=[{("all", 0): 1}])
    number = dm.Number(name="value", value=lambda answer: answer.value)
    return dm.Watch(
        classes=CLASSES,
        classify=lambda answer: CLASSES[int(answer.value) % len(CLASSES)],
        families=[dm.Family(group=lambda _: "all", number=number, measures=[mean])],
    )


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    suite = replace(graded.SUITE, measures=measures)
    with graded.installed(tmp_path_factory.mktemp("plugin")), replaced(suite):
        return Design("graded", dm.Plan(PROBES), "standard", dm.Audit())


def counts(design, values):
    """`values` go to the cells in turn."""
    answers = [dm.Answer(PROBES[i % len(PROBES)], "answered", v) for i, v in enumerate(values)]
    return design.count(answers)[0]


@given(st.lists(st.floats(-1e9, 1e9), max_size=80))
def test_stored_counts_lose_no_class_and_no_number(design, values):
    counted = counts(design, values)
    stored = json.loads(json.dumps(asdict(design.write(counted))))
    assert np.array_equal(design.read(StoredCounts(**stored)), counted)
    assert design.replies(counted) == len(values)


def test_the_test_of_a_number_keeps_its_level_on_skewed_replies_and_sees_a_shift(design):
    rng, series = np.random.default_rng(0), design.series[0]
    usual = rng.lognormal(4, 1, len(PROBES))

    def statistic(factor):
        now, before = (
            series.estimator.moments(
                counts(design, np.tile(scale * usual, n) * rng.lognormal(0, 0.5, n * len(usual)))
            )
            for scale, n in ((factor, 4), (1, 16))
        )
        return shift_statistic(series, series.estimator.change(now, before))

    steady = (statistic(1) for _ in range(400))
    assert 0.02 < np.mean([each.size > 1.96 * each.error for each in steady]) < 0.08
    moved = statistic(2)
    assert moved.size > 3.9 * moved.error
    assert moved.shift[0] == pytest.approx(usual.mean() * np.exp(0.125), rel=0.4)


def test_earlier_turns_make_another_question_and_another_cell():
    turns = [[], [{"role": "user", "content": "a"}], [{"role": "user", "content": "b"}]]
    probes = [replace(PROBES[0], history=history) for history in turns]
    assert len(set(map(question_id, probes))) == len(set(map(cell_hash, probes))) == 3
