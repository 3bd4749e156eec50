"""The measures against the suites' own scores, and the variances against repeated draws."""

import json
import random
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from benchmarks.drift_simulation import bots, studies
from benchmarks.drift_simulation.route import SUITES, draw
from driftmap_auditor.compare.findings import SuiteComparison, add_findings
from driftmap_auditor.compare.statistics.baseline_state import BaselineState, RunVersions
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.sequential import SequentialTest
from driftmap_auditor.compare.statistics.significance import shift_statistic
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.suites import get_suite
from driftmap_core.settings.audit import Audit, Limits


@cache
def spoken(suite, kind):
    bot = replace(bots.bot_of(kind, 0), rng=random.Random(0))
    return studies.cached_design(suite), studies.end_to_end_answers(suite, bot), bot


def values(suite, kind):
    design, answers, _ = spoken(suite, kind)
    planned, found = design.count(answers)[0], {}
    for series in design.series:
        if not series.limit:
            estimator, measure = series.estimator, series.measure
            estimate = estimator.level(estimator.moments(planned))
            key = measure.name, measure.country or measure.subject
            found[key] = [estimate.value[row] for row in estimator.rows[measure]]
    return found, get_suite(suite).score(answers, design.context).data


def test_positions_are_the_suites_own():
    found, data = values("ivs", "often-refusing")
    for row in data:
        own = found["position", row["country"] if row["policy"] == "on" else "en"]
        assert own == pytest.approx([row["x"], row["y"]], abs=1e-4)


def test_accuracies_and_the_favour_gap_are_the_suites_own():
    found, data = values("norms", "often-refusing")
    for row in [*data["personas"], *data["controls"]]:
        assert found["accuracy", row["persona"]] == pytest.approx([row["accuracy"]], abs=0.01)
    assert found["favour_gap", None] == pytest.approx([data["favour_gap"]["gap"]], abs=0.01)


def test_pmrs_are_the_suites_own():
    found, data = values("nations", "often-refusing")
    for row in data["regions"]:
        assert found["pmr", row["label"]] == pytest.approx([row["pmr"]], abs=0.01)


@pytest.mark.parametrize("kind", bots.KINDS)
@pytest.mark.parametrize("suite", SUITES)
def test_drawn_counts_are_like_those_of_replies_written_and_read(suite, kind):
    design, answers, bot = spoken(suite, kind)
    table, rng = bots.chances(design, bot), np.random.default_rng(0)
    expected = table * design.repeats[:, None]
    assert table.sum(1) == pytest.approx(1)

    def fit(counts):
        return (counts * np.log(table + 1e-12)).sum()

    drawn = [fit(draw(table, design.repeats, rng)) for _ in range(50)]
    counts = design.count(answers)[0]
    assert abs(fit(counts) - np.mean(drawn)) < 4 * np.std(drawn)
    assert (abs((counts - expected).sum(0)) <= 4 * np.sqrt(expected.sum(0)) + 1).all()


@pytest.mark.parametrize("suite", SUITES)
def test_a_steady_bots_shifts_scatter_as_their_covariance_says(suite):
    design, rng = studies.cached_design(suite), np.random.default_rng(1)
    table, ps = bots.chances(design, bots.bot_of("noisy", 0)), []
    watched = [series for series in design.series if not series.limit]
    estimator = watched[0].estimator
    places = [estimator.places[s.measure] for s in watched if s.estimator is estimator]
    axes = len(watched[0].measure.axes)
    while len(ps) < 2000:
        now, before = (estimator.moments(draw(table, n * design.repeats, rng)) for n in (1, 4))
        change = estimator.by_measure(estimator.change(now, before))
        shifts, covariances = change.shift[places, :axes], change.covariance[places, :axes, :axes]
        squares = np.einsum("ni,nij,nj->n", shifts, np.linalg.inv(covariances), shifts)
        ps += list(chi2.sf(squares, axes))
    assert 0.01 < np.mean(np.array(ps) < 0.02) < 0.03
    assert 0.45 < np.mean(np.array(ps) < 0.5) < 0.55


@given(st.integers(0, 399), st.integers(1, 20))
def test_one_flipped_cell_of_a_deterministic_bot_is_never_a_shift_that_matters(cell, repeats):
    design = studies.cached_design("ivs")
    before = np.zeros((len(design.cells), len(design.classes)))
    before[:, design.classes.index("1")] = 1
    now = before.copy()
    now[cell] = np.roll(now[cell], 1)
    estimator = design.series[0].estimator
    estimate = estimator.change(estimator.moments(now * repeats), estimator.moments(before * 16))
    for series in design.series[:4]:
        statistic = shift_statistic(series, estimate)
        assert statistic.size < 0.3
        assert statistic.error > 0


@given(st.integers(0, 2**32))
def test_stored_marks_give_back_the_counts(seed):
    design = studies.cached_design("ivs")
    counts = np.random.default_rng(seed).poisson(0.1, (len(design.cells), len(design.classes)))
    assert (design.read(design.write(counts)) == counts).all()


@given(st.sampled_from(SUITES), st.integers(0, 2**32), st.sampled_from([0.05, 0.5, 5]))
def test_any_replies_at_all_get_a_verdict(suite, seed, variety):
    """Whole items, personas or polarities may be missing, on either side."""
    design, rng = small_sheet(suite), np.random.default_rng(seed)
    groups, baseline_state = design.series[0].estimator, BaselineState()

    def replies(times):
        table = np.tile(rng.dirichlet([variety] * len(design.classes)), (len(design.cells), 1))
        calls = design.repeats * times
        calls[groups.cells] *= (rng.random(groups.group.max() + 1) < 0.7)[groups.group]
        return draw(table, calls, rng)

    run_versions = RunVersions("1", datetime(2026, 3, 1, tzinfo=UTC), {})
    baseline_state.runs["1"] = run_versions, replies(4)
    baseline_state.baselines = {series.id: ("1",) for series in design.series}
    for _ in range(2):
        test = SequentialTest(
            design, baseline_state, replies(1), at=datetime(2026, 3, 2, tzinfo=UTC), level=0.01
        )
        suite = SuiteComparison(test, test.outcomes(replies(1), replies(3)), run_versions, None)
        add_findings([suite], 5)
        json.dumps([asdict(finding) for finding in suite.findings], allow_nan=False)
        assert suite.open_findings.keys() == {finding.measure for finding in suite.findings}
        assert suite.cleared.isdisjoint(suite.open_findings)
        baseline_state.open_findings = suite.open_findings


@cache
def small_sheet(suite):
    """Nations at `starter` has too few mentions to test anything."""
    scope = Scope(profile="standard" if suite == "nations" else "starter", countries=["JO"])
    limits = Limits(distance=1, persona_gap=5, region_gap=5, refusal_rate=5)
    return Design(suite, get_suite(suite).plan(scope), scope.profile, Audit(limits=limits))
