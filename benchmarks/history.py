"""Fills a store with a history of daily audits: `python -m benchmarks.history FOLDER --routes N`.

A few audits are made by the real pipeline, and copied in SQL to every route and day. The copies
are not in the signed chain unless `signed` is set.
"""

import argparse
import json
import random
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

from driftmap_auditor.evidence import chain
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_core.clock import new_id, now
from driftmap_core.settings import load_settings
from driftmap_core.store import Store, traffic
from driftmap_core.store.tables import metadata
from driftmap_core.store.tables.runs import Result
from tests.support.audited import audit, chats

BASELINE_AUDITS = 4
TABLES = metadata().tables
TIMES = ("at", "created_at", "started_at", "updated_at", "finished_at")
COPIES = sa.Table(
    "copies",
    sa.MetaData(),
    sa.Column("run_id", sa.String, primary_key=True),
    sa.Column("source", sa.String),
    sa.Column("route", sa.String),
    sa.Column("days_ago", sa.Integer),
    sa.Column("at", TABLES["runs"].c.started_at.type),
    sa.Column("at_text", sa.String),
    prefixes=["TEMPORARY"],
)


def configure(folder, routes, audit=None, url="http://127.0.0.1:9/v1", **settings):
    """Writes and loads a config whose routes are `route-0` and so on, all alike."""
    options = {"profile": "standard", "countries": ["JO", "JP", "BR"], "schedule": "0 3 * * *"}
    route = {"upstream": {"url": url}, "policy": "cultural", "audit": options | (audit or {})}
    config = {"routes": {f"route-{number}": route for number in range(routes)}, **settings}
    (folder / "driftmap.yaml").write_text(json.dumps(config))
    return load_settings(folder / "driftmap.yaml")


def fill(
    settings,
    days=365,
    *,
    probe_days=8,
    detail_days=None,
    traffic_days=None,
    countries=("JO", "JP", "BR", "NG", "FI"),
    drift=False,
    signed=False,
):
    """Gives each route of the config an audit a day, the last one now, and hourly traffic.

    Only the last `probe_days` have probes. Only the last `detail_days` (by default all) have
    measurements, tallies and a result's body. With `drift`, the first route's last audit finds
    drift. `signed` appends the copies to the chain, oldest first, which takes far longer and
    leaves the other routes without baselines.
    """
    first, rng = next(iter(settings.routes)), random.Random(0)
    bots = [SimulatedBot(rng=rng) for _ in range(min(BASELINE_AUDITS, days))]
    steady = len(bots)
    bots += [SimulatedBot(ivs=Respondent(shift=(0.8, 0.6)), model="simulated-2", rng=rng)] * drift
    with closing(Store.open(settings.database)) as store:
        real = [audit(settings, store, first, b, len(bots) - 1 - n) for n, b in enumerate(bots)]
        copies = [
            _copy_of(rng.choice(real[:steady]), route, days_ago)
            for days_ago in reversed(range(days))
            for route in settings.routes
            if route != first or days_ago >= len(real)
        ]
        with store.transaction() as session:
            _copy_runs(session.connection(), copies, first, probe_days, detail_days or days)
            series = TABLES["series"]
            for route in () if signed else settings.routes.keys() - {first}:
                _insert(session.connection(), series, series.c.route == first, route=route)
            for copy in copies if signed else ():
                chain.append(session, settings, session.get_one(Result, (copy["run_id"], 1)))
        _add_traffic(store, settings.routes, countries, traffic_days or days)


def _copy_of(source, route, days_ago):
    at = now() - timedelta(days=days_ago)
    names = {"run_id": new_id(at), "source": source, "route": route}
    return names | {"days_ago": days_ago, "at": at, "at_text": at.isoformat()}


def _insert(connection, table, *where, **changed):
    """Inserts the table's matching rows again, with some columns set to a value or expression."""
    columns = [sa.type_coerce(changed.get(c.name, c), c.type) for c in table.c]
    connection.execute(table.insert().from_select(list(table.c), sa.select(*columns).where(*where)))


def _copy_runs(connection, copies, source_route, probe_days, detail_days):
    if not copies:
        return
    COPIES.create(connection)
    connection.execute(COPIES.insert(), copies)
    copy, runs = COPIES.c, TABLES["runs"]
    fresh = {"run_id": copy.run_id, "route": copy.route} | dict.fromkeys(TIMES, copy.at)
    _insert(connection, runs, runs.c.id == copy.source, id=copy.run_id, **fresh)
    kept = {"measurements": detail_days, "tallies": detail_days}
    kept |= {"probes": probe_days, "grades": probe_days, "scores": len(copies) + BASELINE_AUDITS}
    for name, days in kept.items():
        table = TABLES[name]
        _insert(connection, table, table.c.run_id == copy.source, copy.days_ago < days, **fresh)
    results = TABLES["results"]
    body = sa.func.replace(sa.cast(results.c.body, sa.Text), copy.source, copy.run_id)
    body = sa.func.replace(body, f'"route":"{source_route}"', '"route":"' + copy.route + '"')
    body = sa.func.replace(body, results.c.body["started_at"].as_string(), copy.at_text)
    body = sa.case((copy.days_ago < detail_days, body), else_="{}")
    if connection.dialect.name == "postgresql":
        body = sa.cast(body, sa.JSON)
    _insert(connection, results, results.c.run_id == copy.source, body=body, **fresh)
    COPIES.drop(connection)


def _add_traffic(store, routes, countries, days):
    """A chat an hour from each country. Only the last day's have a row each."""
    rows = [row for route in routes for c in countries for row in chats(route, 24, country=c)]
    traffic.record(store, rows)
    hours = TABLES["traffic_hours"]
    with store.transaction() as session:
        for hour in {row.time.replace(minute=0, second=0, microsecond=0) for row in rows}:
            for days_ago in range(1, days):
                then = hour - timedelta(days=days_ago)
                same = hours.c.hour == hour
                _insert(session.connection(), hours, same, hour=then, day=then.replace(hour=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--routes", type=int, default=10)
    parser.add_argument("--days", type=int, default=365)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    fill(configure(arguments.folder, arguments.routes), arguments.days)


if __name__ == "__main__":
    main()
