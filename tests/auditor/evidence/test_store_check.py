import pytest
import sqlalchemy as sa

from driftmap_auditor.evidence.parts import SINGLE_ROWS, result_tables, table
from driftmap_auditor.pipeline.baselines import accept_baseline
from driftmap_auditor.pipeline.sentinel import SentinelChecker
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_core.errors import ConfigError
from tests.support import graded
from tests.support.chatty import ChattyBot
from tests.support.record import StoppingBot

A_PROBE = (
    "SELECT run_id, question_id, cell FROM probes JOIN questions ON id = question_id "
    "WHERE suite = 'nations' ORDER BY run_id, cell LIMIT 1"
)
THE_PROBE = "WHERE run_id = :run AND question_id = :question"


def copy_row(name, **changes):
    values = ", ".join(changes.get(column.name, f'"{column.name}"') for column in table(name).c)
    columns = ", ".join(f'"{column.name}"' for column in table(name).c)
    return f"INSERT INTO {name} ({columns}) SELECT {values} FROM {name}"


def test_a_history_verifies_on_each_database_until_a_reply_changes(filled):
    assert filled.faults(heads=[filled.head()]) == []
    run, question, cell = filled.sql(A_PROBE)[0]
    filled.sql(f"UPDATE probes SET reply = 'Other' {THE_PROBE}", run=run, question=question)
    probe = f"nations `{cell}` (question {question}, repeat 0)"
    assert filled.faults() == [f"run {run}: the reply to probe {probe} was changed"]


@pytest.mark.parametrize(
    ("statement", "how"),
    [
        (f"UPDATE probes SET reply = NULL {THE_PROBE}", "changed"),
        (f"UPDATE probes SET value = '\"XX\"' {THE_PROBE}", "changed"),
        ("UPDATE questions SET user = 'Other?' WHERE id = :question", "changed"),
        (f"DELETE FROM probes {THE_PROBE}", "removed"),
        (f"{copy_row('probes', repeat='7')} {THE_PROBE}", "added"),
    ],
)
def test_a_probe_is_named(record, statement, how):
    run, question, cell = record.sql(A_PROBE)[0]
    record.sql(statement, run=run, question=question)
    fault = record.faults()[0]
    assert run in fault and cell in fault and fault.endswith(how)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        (
            "UPDATE scores SET value = 0.5 WHERE name = 'favour_gap'",
            "score norms/Favour gap was ch",
        ),
        ("DELETE FROM scores WHERE name = 'favour_gap'", "score norms/Favour gap was removed"),
        ("UPDATE results SET status = 'ok'", "the result was changed"),
        ("UPDATE results SET body = 'no JSON'", "a row of `results` changed"),
        ("DELETE FROM runs", "the run's row was removed"),
        ("UPDATE runs SET state = 'running'", "the run's outcome was changed"),
        ("UPDATE probes SET reply = x'00ff'", "a row of `replies` changed"),
        ("UPDATE probes SET reply = 'x'", "130 more of its replies differ"),
        ("DELETE FROM questions", "probe (question "),
        ("UPDATE texts SET body = 'Be kind.' WHERE body = ''", "text e3b0c442"),
        ("UPDATE texts SET body = '' WHERE hash IN (SELECT cells FROM tallies)", ": text "),
        ("UPDATE policy_versions SET content = '{}'", "policy version cultural@"),
        ("DELETE FROM decisions", "decision 0195"),
        ("UPDATE alerts SET state = 'resolved'", "differs from its last event in `state`"),
        ("UPDATE alerts SET findings = '{'", "can no longer be read"),
        ("DELETE FROM alerts", "alert 0195"),
        ("DELETE FROM alert_events WHERE number = 2", "alert event 0195"),
        (copy_row("alerts", id="'new'"), "alert new: added"),
        (copy_row("decisions", id="'new'"), "decision new: added"),
        (copy_row("runs", id="id || 'x'"), "but has no entry in the chain"),
        (copy_row("probes", repeat="9", revision="2"), "(revision 2): rows of `probes` were added"),
        (copy_row("results", revision="2"), "(revision 2): rows of `results` were added"),
        ("INSERT INTO rereadings SELECT id, 1, 'q', 0, 'refused', NULL FROM runs", "`rereadings`"),
        ("DELETE FROM chain WHERE number = 3", "chain entry 3: removed"),
        ("DELETE FROM chain WHERE number = 6", "added outside the chain"),
        ("UPDATE chain SET seal = '{' WHERE number = 2", "chain entry 2: changed"),
        ("DELETE FROM series", "route bot: its baselines"),
        ("UPDATE series SET baseline = '['", "route bot: its baselines"),
        (copy_row("series", route="'other'"), "route other: its baselines"),
        ("DROP TABLE scores", "table `scores`: removed"),
    ],
)
def test_tampering_is_named(record, statement, named):
    record.sql(statement)
    assert named in "\n".join(record.faults())


def another(value):
    """A value of the same type."""
    if isinstance(value, bool | None):
        return not value
    if isinstance(value, dict | list):
        return {"other": value}
    if hasattr(value, "year"):
        return value.replace(year=2001)
    return value + {str: "0", bytes: b"0"}.get(type(value), 1000)


@pytest.mark.parametrize(
    "name", ["chain", "runs", "alerts", "series", *SINGLE_ROWS, *result_tables()]
)
def test_every_column_is_covered(record, name):
    if name == "rereadings":
        record.misread(2)
    if name == "grades":
        with graded.installed(record.folder):
            record.configure(audit=graded.CONFIG)
            record.audit(2, graded.BotAndJudge())
    if name == "sentinel_checks":
        checker = SentinelChecker(record.settings, record.store, lambda _: ChattyBot())
        checker.check(plan_sentinel(record.settings, "bot"))
    source = table(name)
    with record.store.session() as session:
        row = dict(session.connection().execute(source.select()).mappings().first())

    def update(old, new):
        key = [column == old[column.name] for column in source.primary_key]
        with record.store.transaction() as session:
            assert session.connection().execute(source.update().where(*key), new).rowcount == 1

    for column in source.c:
        value = row[column.name]
        if value is None:
            value = row.get("at") or row.get("decided_at") or row.get("opened_at")
            value = value if "DATETIME" in str(column.type) else 0
        changed = row | {column.name: another(value)}
        update(row, changed)
        assert record.faults(), column.name
        update(changed, row)
    assert record.faults() == []


def test_an_edited_baseline_still_shows_after_later_audits_and_decisions(filled):
    with filled.store.transaction(exclusive="route bot") as session:
        accept_baseline(session, filled.settings, "bot", by="a reviewer", reason="Fine.")
    assert filled.faults() == []
    filled.sql("UPDATE series SET baseline = '[]'")
    fault = "route bot: its baselines or standing findings (`series`) were changed"
    assert filled.faults() == [fault]
    filled.audit(2)
    assert filled.faults() == [f"{fault} before chain entry 8"]


def test_a_cut_off_tail_shows_against_an_earlier_head(record):
    shorter = record.head()
    run = record.audit(2, route="other").run_id
    longer = record.head()
    record.sql("DELETE FROM chain WHERE subject = :run", run=run)
    record.sql("DELETE FROM runs WHERE id = :run", run=run)
    record.sql("DELETE FROM series WHERE route = 'other'")
    for name in result_tables():
        record.sql(f"DELETE FROM {name} WHERE run_id = :run", run=run)
    assert record.faults(heads=[shorter]) == []
    assert record.faults(heads=[longer])[0].startswith("chain entry 7: cut off")
    record.audit(3, route="other")
    assert record.faults(heads=[longer]) == [
        "chain entry 7: is not the head given: it was rewritten"
    ]
    with pytest.raises(ConfigError, match="NUMBER:DIGEST"):
        record.faults(heads=["7"])


def test_a_stopped_run_verifies_before_during_and_after_its_resumption(empty):
    run = empty.audit(0, StoppingBot()).run_id
    assert empty.faults() == []
    midway = []

    class Watched(SimulatedBot):
        def ask(self, probes, save):
            super().ask(probes, save)
            midway.append(empty.faults())

    assert empty.audit(1, Watched(), resume=run).revision == 2
    assert midway == [[]]
    assert empty.faults() == []
    empty.sql("UPDATE probes SET reply = 'x' WHERE revision = 1")
    assert len(empty.faults()) == 10


def test_what_a_later_migration_adds_changes_nothing(record):
    record.sql("ALTER TABLE probes ADD COLUMN cost INTEGER DEFAULT 3")
    record.sql("CREATE TABLE extras AS SELECT run_id, revision FROM results")
    probes, metadata = table("probes"), table("probes").metadata
    probes.append_column(cost := sa.Column("cost", sa.Integer))
    columns = [
        sa.Column(n, t, primary_key=True)
        for n, t in (("run_id", sa.String), ("revision", sa.Integer))
    ]
    extras = sa.Table("extras", metadata, *columns)
    try:
        assert record.faults() == []
    finally:
        metadata.remove(extras)
        probes._columns.remove(cost)
