"""A period's bundle holds a path through the chain, and costs what the period holds."""

import json
import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa

from driftmap_auditor.evidence import chain, checkpoints, keys
from driftmap_auditor.evidence.retention import expire_replies
from driftmap_auditor.present import report
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.sentinel import SentinelCheck
from tests.support import bundles
from tests.support.bundles import lines, sign_again, write_lines
from tests.support.record import START, Record

CHECKS_A_DAY = 8


def add_checks(record, days):
    with record.store.transaction() as session:
        for day in days:
            for hour in range(CHECKS_A_DAY):
                at, route = START + timedelta(days=day, hours=hour), ("bot", "other")[hour % 2]
                check = SentinelCheck(id=str(at), route=route, at=at, status="steady", summary="")
                chain.append(session, record.settings, check)


@pytest.fixture(scope="module")
def _long(tmp_path_factory):
    """150 days of checks. An alert opens on day 1, and still stands at the audit of day 75."""
    record, broken = Record(tmp_path_factory.mktemp("long")), Respondent(habit="first")
    record.audit(0)
    record.audit(1, SimulatedBot(ivs=broken))
    record.acknowledge(1)
    add_checks(record, range(2, 75))
    record.audit(75, SimulatedBot(ivs=broken))
    add_checks(record, range(75, 150))
    record.store.close()
    return record.folder


@pytest.fixture
def long(_long, tmp_path):
    record = Record(shutil.copytree(_long, tmp_path / "long"))
    yield record
    record.store.close()


@pytest.fixture
def no_page(monkeypatch):
    """Drawing the charts takes most of a small bundle's time."""
    monkeypatch.setattr(report, "render", lambda *_, **__: [""])


def write(record, first=74, last=76, **request):
    return bundles.write(record, first, last, **request).parent


def head_on(record, day):
    query = "SELECT number, digest FROM chain WHERE subject = :id"
    return "{}:{}".format(*record.sql(query, id=str(START + timedelta(days=day)))[0])


def faults_of(bundle):
    return "\n".join(json.loads((bundle / "manifest.json").read_text())["faults"])


def test_it_holds_the_period_and_the_standing_alert_each_linked_to_the_head(long):
    assert long.faults() == []
    out = write(long)
    result = verify_bundle(out, heads=[long.head(), head_on(long, 74)])
    assert result.faults == []
    held, length = len(lines(out / "chain.jsonl.gz")), int(long.head().split(":")[0])
    assert held < length / 3
    assert f"Holds {held} of the chain's {length:,} entries" in result.checked[-1]
    assert len(lines(out / "sentinel_checks.jsonl.gz")) == 3 * CHECKS_A_DAY / 2
    page = (out / "report.html").read_text()
    assert "(acknowledged, not resolved)" in page and "The vendor has been told." in page
    assert "--whole-chain" in page


def test_a_head_that_it_cannot_check_never_passes(long, no_page):
    outside, inside = head_on(long, 40), head_on(long, 75)
    with pytest.raises(ConfigError, match="--whole-chain"):
        verify_bundle(out := write(long), heads=[outside])
    rewritten = f"{inside.split(':')[0]}:{'0' * 64}"
    assert "it was rewritten" in verify_bundle(out, heads=[outside, rewritten]).faults[0]
    for name, request in {"whole": {"whole_chain": True}, "old": {"format": 1}}.items():
        assert verify_bundle(write(long, name=name, **request), heads=[outside]).faults == []


def test_no_link_can_be_dropped_from_the_path_even_with_the_key(long, no_page):
    path = (out := write(long)) / "chain.jsonl.gz"
    whole = lines(path)
    hops = [n for n, line in enumerate(whole) if line["number"] > whole[n - 1]["number"] + 1]
    assert len(hops) >= 2
    for dropped in (0, 3, *hops, *(n - 1 for n in hops), len(whole) - 1):
        write_lines(path, whole[:dropped] + whole[dropped + 1 :])
        sign_again(out, long.settings.signing_key)
        assert verify_bundle(out).faults, dropped
    write_lines(path, whole)
    sign_again(out, long.settings.signing_key, whole_chain=True)
    assert "removed" in verify_bundle(out).faults[0]


def test_replies_that_expire_long_after_the_period_still_verify(long, no_page):
    long.configure("retention: {replies_days: 10}")
    assert expire_replies(long.store, long.settings, START + timedelta(days=150))
    add_checks(long, range(151, 170))
    assert verify_bundle(write(long), heads=[long.head()]).faults == []


def test_a_store_without_checkpoints_is_linked_entry_by_entry(empty, monkeypatch, no_page):
    with monkeypatch.context() as released:
        released.setattr(checkpoints, "is_due", lambda number: False)
        add_checks(empty, range(40))
    out = write(empty, 20, 20)
    assert len(lines(out / "chain.jsonl.gz")) == 40 * CHECKS_A_DAY
    add_checks(empty, range(40, 70))
    later = write(empty, 68, 68, name="later")
    assert len(lines(later / "chain.jsonl.gz")) < 60
    assert verify_bundle(out).faults == verify_bundle(later).faults == empty.faults() == []


PERIOD_RUN = "(SELECT MAX(id) FROM runs)"


@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        ([f"UPDATE probes SET reply = 'x' WHERE run_id = {PERIOD_RUN}"], "replies differ"),
        (["UPDATE chain SET route = 'x' WHERE subject LIKE '2025-05-15%'",
          "DELETE FROM sentinel_checks"], "changed since it was signed"),
        (["UPDATE chain SET at = '2024-01-01 00:00:00.000000' WHERE subject LIKE '2025-05-%'",
          "DELETE FROM sentinel_checks"], "changed since it was signed"),
        (["DELETE FROM chain WHERE number BETWEEN 130 AND 256"], "entries 130 to 256: removed"),
        (["UPDATE alert_events SET snapshot = '{\"state\":\"resolved\"}'",
          "UPDATE alerts SET state = 'resolved'"], "alert event"),
        (["UPDATE chain SET seal = '{}' WHERE kind = 'checkpoint'"], "changed since it was signed"),
        (["UPDATE chain SET at = '2024-01-01 00:00:00.000000' WHERE number = 2"], "entry 2: chan"),
        (["UPDATE series SET baseline = '[]'"], "its baselines"),
    ],
)  # fmt: skip
def test_an_edit_that_would_change_the_period_s_report_is_named(long, no_page, statements, fault):
    assert all([long.sql(statement) for statement in statements])  # noqa: C419
    assert fault in faults_of(write(long))


def test_the_store_and_a_whole_chain_allow_no_skipping(long, no_page):
    long.sql("UPDATE chain SET route = 'x' WHERE number = 300")
    assert faults_of(write(long)) == ""
    assert "chain entry 300: changed" in faults_of(write(long, name="whole", whole_chain=True))
    long.sql("DELETE FROM chain WHERE number BETWEEN 130 AND 256")
    assert "chain entries 130 to 256: removed" in long.faults()


def test_a_checkpoint_that_names_another_history_is_a_fault(record, monkeypatch):
    with monkeypatch.context() as forged:
        forged.setattr(checkpoints, "earlier_heads", lambda *_: [f"1:{'0' * 64}"])
        add_checks(record, range(2, 18))
    assert record.faults() == [
        "chain entry 129: names an earlier head that the chain does not hold"
    ]


def test_work_follows_the_period_and_not_the_history(tmp_path, monkeypatch, no_page):
    """Counts signatures checked, statements run, and the steps of SQLite's virtual machine."""
    record, work, is_signed = Record(tmp_path), [0, 0, 0], keys.is_signed

    def count(index):
        work[index] += 1

    def cost(first, name):
        work[:] = 0, 0, 0
        assert verify_bundle(write(record, first, first + 29, name=name)).faults == []
        return list(work)

    def on_statement(connection, *_):
        count(1)
        connection.connection.driver_connection.set_progress_handler(lambda: count(2), 100)

    monkeypatch.setattr(checkpoints, "SPACING", 16)
    monkeypatch.setattr(keys, "is_signed", lambda *given: count(0) or is_signed(*given))
    sa.event.listen(record.store.engine, "before_cursor_execute", on_statement)
    for month in range(6):
        record.audit(30 * month)
        add_checks(record, range(30 * month, 30 * month + 30))
        if month == 0:
            first = cost(0, "first")
    assert first[0] > 30 * CHECKS_A_DAY
    for later in (cost(150, "last"), cost(0, "first again")):
        assert all(now <= 1.3 * then for now, then in zip(later, first, strict=True))
