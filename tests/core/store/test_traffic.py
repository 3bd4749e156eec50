import gc
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
import sqlalchemy as sa
from sqlmodel import select

from driftmap_core.settings import Retention
from driftmap_core.store import Store, traffic
from driftmap_core.store.tables.traffic import TrafficRequest

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def row(**changes):
    usual = traffic.Row(NOON, "bot", "JO", "", "cultural@1", "m1", "web", 10, 5, 120.0, 40.0, 200)
    return usual._replace(**changes)


def test_a_batch_leaves_nothing_for_the_garbage_collector(store):
    """The proxy seldom collects its oldest objects, so cycles would look like a leak."""
    traffic.record(store, [row()])
    gc.collect()
    gc.disable()
    try:
        for _ in range(20):
            traffic.record(store, [row()])
        assert gc.collect() < 2000  # a statement built for each batch leaves 8,000
    finally:
        gc.enable()


def test_totals_by_period_and_group(store):
    assert traffic.totals(store, NOON) == []
    failed = {"input_tokens": None, "output_tokens": None, "model": "", "first_byte_ms": None}
    traffic.record(store, [row(), row(status=502, **failed), row(status=499, **failed)])
    later = [row(time=NOON + HOUR, country="JP"), row(time=NOON + DAY, model="m0", country="")]
    traffic.record(store, [*later, row(route="other")])

    (whole,) = traffic.totals(store, NOON + HOUR / 2, route="bot")
    assert (whole.requests, whole.errors, whole.input_tokens, whole.output_tokens) == (5, 1, 30, 15)
    days = traffic.totals(store, NOON, every="day", by=["route"])
    assert [(total.start.day, total.route, total.requests) for total in days] == [
        (1, "bot", 4),
        (1, "other", 1),
        (2, "bot", 1),
    ]
    hours = traffic.totals(store, NOON, NOON + DAY, every="hour")
    assert [(total.start, total.requests) for total in hours] == [(NOON, 4), (NOON + HOUR, 1)]
    countries = traffic.totals(store, NOON, route="bot", by=["country"])
    assert [total.country for total in countries] == ["JO", "", "JP"]
    assert traffic.models_seen(store, "bot", NOON) == [
        ("m1", NOON, NOON + HOUR, 2),
        ("m0", NOON + DAY, NOON + DAY, 1),
    ]
    with store.session() as session:
        first = session.exec(select(TrafficRequest).order_by(TrafficRequest.id)).first()
    assert first.model_dump(exclude={"id"}) == row()._asdict()


def test_sqlite_takes_a_batch_in_few_statements(tmp_path):
    """Each one waits for the GIL, so with one a row the log falls behind a busy proxy."""
    store, statements = Store.open(f"sqlite:///{tmp_path}/driftmap.db"), []
    with store.engine.connect() as connection:
        connection.connection.driver_connection.set_trace_callback(statements.append)
    traffic.record(store, [row(country=f"C{number % 7}") for number in range(1050)])
    assert sum(text.startswith("INSERT INTO traffic_requests") for text in statements) == 11
    assert [total.requests for total in traffic.totals(store, NOON, by=["country"])] == [150] * 7


def test_batches_of_every_size_are_stored_whole_and_in_order(store):
    odd = {"model": 'é"\\%s', "input_tokens": None, "first_byte_ms": None, "duration_ms": 1 / 3}
    sizes = (1, 9, 10, 61, 100, 273)
    rows = [row(time=NOON + timedelta(microseconds=n), status=n, **odd) for n in range(sum(sizes))]
    unwritten = iter(rows)
    for size in sizes:
        traffic.record(store, [*islice(unwritten, size)])
    with store.session() as session:
        stored = session.exec(select(TrafficRequest).order_by(TrafficRequest.id)).all()
    assert [one.model_dump(exclude={"id"}) for one in stored] == [one._asdict() for one in rows]


def test_sqlite_gets_few_distinct_statements(tmp_path):
    """Its driver keeps each compiled, so one for each size of batch would look like a leak."""
    store, statements = Store.open(f"sqlite:///{tmp_path}/driftmap.db"), set()
    sa.event.listen(store.engine, "before_cursor_execute", lambda *sent: statements.add(sent[2]))
    for size in range(1, 120):
        traffic.record(store, [row()] * size)
    assert 0 < sum(text.startswith("INSERT INTO traffic_requests") for text in statements) <= 4


def test_percentiles_come_near_the_exact_ones(store):
    dice = random.Random(1)
    durations = [dice.lognormvariate(7, 0.8) for _ in range(3000)]
    traffic.record(store, [row(duration_ms=ms) for ms in (*durations, 0, 1e9)])
    (total,) = traffic.totals(store, NOON)
    exact = statistics.quantiles(durations, n=100)
    assert (total.p50_ms, total.p95_ms) == pytest.approx((exact[49], exact[94]), rel=0.1)


def test_writers_at_once_lose_nothing(store):
    def write(seed):
        rows = [row(country=code) for code in ("JO", "JP", "BR", "NO")]
        random.Random(seed).shuffle(rows)
        traffic.record(store, rows)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(20)))
    assert [total.requests for total in traffic.totals(store, NOON, by=["country"])] == [20] * 4


def test_rows_expire_before_their_totals(store):
    traffic.record(store, [row(time=NOON - days * DAY) for days in (1, 8, 401)])
    assert not traffic.expire(store, Retention(), NOON)
    with store.session() as session:
        assert session.exec(select(TrafficRequest.time)).all() == [NOON - DAY]
    assert traffic.totals(store, NOON - 999 * DAY)[0].requests == 2
