"""Live traffic by side: its intervals against scipy's, and its expiry."""

from datetime import timedelta

import numpy as np
import pytest
from scipy import stats

from driftmap_auditor.present.views.rollout_traffic import traffic_by_country
from driftmap_core.clock import now
from driftmap_core.settings import Retention
from driftmap_core.store import traffic
from driftmap_core.store.rollout_traffic import SideMarks, side_totals


def test_figures_by_side_and_country(store):
    rng, at = np.random.default_rng(0), now()
    times, tokens = rng.lognormal(6, 0.8, 900), rng.poisson(80, 900)
    rows, sides = [], []
    for n, (ms, made) in enumerate(zip(times, tokens, strict=True)):
        side, country = ("rollout", "NG") if n < 300 else ("current", "NG" if n < 800 else "")
        status = 502 if 300 <= n < 305 else 200
        rows.append(traffic.Row(at, "bot", "", "", "p", "m", "", 1, int(made), ms, 1, status))
        tools = ("refund",) * (n >= 300 and n % 2)
        sides.append(SideMarks("v1", side, country, n < 30, tools))
    traffic.record(store, rows[:400], sides[:400])
    traffic.record(store, [*rows[400:], rows[0]], [*sides[400:], None])
    with store.session() as session:
        assert side_totals(session, "bot", "v2") == {}
        whole, nigeria, unknown = traffic_by_country(side_totals(session, "bot", "v1"))
    assert (whole.country, whole.chats) == (None, {"current": 600, "rollout": 300})
    assert (unknown.chats["rollout"], any(f.differs for f in unknown.figures)) == (0, False)
    figures = {figure.measure: figure for figure in nigeria.figures}
    assert {name for name, f in figures.items() if f.differs} == {"filtered", "tool:refund"}
    assert (figures["errors"].current.value, figures["tool:refund"].current.value) == (1, 50)

    def ends(measure):
        return figures[measure].rollout.low, figures[measure].rollout.high

    wilson = stats.binomtest(30, 300).proportion_ci(method="wilson")
    assert ends("filtered") == pytest.approx(100 * np.array(wilson), abs=0.001)
    mean = stats.norm.interval(0.95, tokens[:300].mean(), stats.sem(tokens[:300]))
    assert ends("reply_tokens") == pytest.approx(mean, abs=0.001)
    for name, share in (("latency_p50", 0.5), ("latency_p95", 0.95)):
        low, high = stats.quantile_test(times[:300], p=share).confidence_interval()
        assert low / 2 < ends(name)[0] <= low < high <= ends(name)[1] < 2 * high

    traffic.expire(store, Retention(), at + timedelta(days=401))
    with store.session() as session:
        assert side_totals(session, "bot", "v1") == {}
