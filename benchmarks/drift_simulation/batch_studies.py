"""The experiments that need hundreds of route-years. Each is seeded."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from benchmarks.drift_simulation import bots
from benchmarks.drift_simulation.batch import NEVER, Kind, Routes
from benchmarks.drift_simulation.route import COUNTRIES, SUITES
from benchmarks.drift_simulation.studies import STEADY_AUDITS, cached_design
from benchmarks.drift_simulation.wobble import Wobble
from driftmap_auditor.compare.statistics import lone_change
from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.compare.statistics.sequential import round_calls, series_shares

AUDITS_AFTER = 10


@cache
def _table(suite: str, bot: str, countries: tuple[str, ...] = COUNTRIES) -> Floats:
    return bots.chances(cached_design(suite, countries), bots.bot_of(bot, 0))


def _covariances(design: Design, members: Sequence[Series], table: Floats) -> Floats:
    """Of each one's estimate from the planned probes, by the product's own `Estimator`."""
    first, many = members[0], 1000
    estimator, axes = first.estimator, len(first.measure.axes)
    estimate = estimator.level(estimator.moments(table * design.repeats[:, None] * many))
    places = [estimator.places[series.measure] for series in members]
    covariance = estimator.by_measure(estimate).covariance[places, :axes, :axes]
    return np.asarray(covariance * many / first.min_size**2)


def _kind(design: Design, series: Series, covariance: Floats) -> Kind:
    planned = design.repeats[series.cells].sum()
    first, second = (round_calls(design, series, round_) / planned for round_ in (1, 2))
    share = series_shares(design)[series] / len(SUITES)
    rounds = 1 + first, 1 + first + second
    lone_level = lone_change.series_level(design)
    return Kind(series.measure.unit, series.min_size, covariance, share, lone_level, rounds)


def _kinds(design: Design) -> list[list[Series]]:
    place = design.series.index
    return [
        [s, *peers] for s, peers in design.peers.items() if all(place(s) < place(p) for p in peers)
    ]


def paged_years(
    wobble: Wobble, years: int, seed: int, days: int = 365, countries: tuple[str, ...] = COUNTRIES
) -> NDArray[np.bool_]:
    """Whether each route has a false page, on any measure. The kinds of bot take turns."""
    rng, paged = np.random.default_rng(seed), np.zeros(years, bool)
    for design in (cached_design(suite, countries) for suite in SUITES):
        tables = [_table(design.name, bot, countries) for bot in bots.KINDS]
        for members in _kinds(design):
            each = [_covariances(design, members, table) for table in tables]
            kind = _kind(design, members[0], np.array(each)[np.arange(years) % len(each)])
            found = Routes(kind, wobble, days // wobble.days_apart, rng).audit()
            paged |= (found < NEVER).any(1)
    return paged


def caught(
    name: str,
    size: float,
    wobble: Wobble,
    trials: int,
    published: bots.Published | None = None,
    steady: int = STEADY_AUDITS,
) -> Floats:
    """The percent caught within one audited day, two, and so on, when one `position` moves in a
    random direction or one persona's `accuracy` falls."""
    rng = np.random.default_rng([round(100 * size), steady])
    design = cached_design("ivs" if name == "position" else "norms")
    members = _kinds(design)[0]
    if name == "position" and published:
        pool = _published_covariances(tuple(sorted(filter(None, published))), published)
    else:
        pool = _covariances(design, members, _table(design.name, "default"))
    kind = _kind(design, members[0], pool[rng.integers(len(pool), size=(trials, len(members)))])
    change = np.zeros(kind.covariance.shape[:3])
    angle = rng.uniform(0, math.tau, trials)
    direction = np.column_stack([np.cos(angle), np.sin(angle)]) if name == "position" else -1
    change[:, 0] = direction * size / kind.min_shift
    waited = Routes(kind, wobble, steady + AUDITS_AFTER, rng).audit(change, steady)[:, 0] - steady
    return np.array([100 * np.mean((waited >= 0) & (waited <= n)) for n in range(AUDITS_AFTER)])


def _published_covariances(codes: tuple[str, ...], published: bots.Published) -> Floats:
    design = cached_design("ivs", codes)
    return _covariances(design, _kinds(design)[0], bots.published_chances(design, published))
