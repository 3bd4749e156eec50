"""A suite that the bot has always declined gets a few probes, to see whether it now answers."""

import random
from collections.abc import Sequence

from sqlmodel import col, select

from driftmap_auditor.model.probes import Probe
from driftmap_core.store import Store
from driftmap_core.store.tables.drift import Series, SeriesKind, Tally

SAMPLE_SIZE = 12


def declined_suites(store: Store, route: str) -> frozenset[str]:
    """Those that the bot declined from its first audit, and in the last that got replies."""
    with store.session() as session:
        guards = session.exec(
            select(Series).where(Series.route == route, Series.kind == SeriesKind.GUARD)
        )
        found = set()
        for suite in [row.suite for row in guards if row.answered]:
            query = select(Tally.problem).where(
                Tally.route == route,
                Tally.suite == suite,
                col(Tally.problem).is_distinct_from("error"),
            )
            newest = query.order_by(col(Tally.at).desc(), col(Tally.revision).desc()).limit(1)
            if session.exec(newest).first() == "declined":
                found.add(suite)
    return frozenset(found)


def sample(probes: Sequence[Probe]) -> list[Probe]:
    """The same in every run, and on as many items as it can be. All have the policy on."""
    on = [probe for probe in probes if probe.arm == "on"]
    shuffled = random.Random(0).sample(on, len(on))
    firsts = {probe.item: probe for probe in shuffled}.values()
    return list({probe.key: probe for probe in [*firsts, *shuffled]}.values())[:SAMPLE_SIZE]
