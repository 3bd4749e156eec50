"""A store with a history in it, made by the real pipeline from a simulated bot."""

import random
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from driftmap_auditor import alerts
from driftmap_auditor.ask import StoppedError
from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.store_check import verify_store
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from driftmap_core.store.tables.runs import Run

START = datetime(2025, 3, 1, 3, tzinfo=UTC)
CONFIG = """
database: {database}
routes:
  bot:
    upstream: {{url: "http://127.0.0.1:9/v1"}}
    policy: cultural
    audit: {{schedule: "0 3 * * *", {audit}}}
  other:
    upstream: {{url: "http://127.0.0.1:9/v1"}}
{extra}
"""


class StoppingBot(SimulatedBot):
    """Answers ten probes, and then its quota is spent."""

    def ask(self, probes, save):
        super().ask(probes[:10], save)
        raise StoppedError("the quota is spent")


class Record:
    def __init__(self, folder, database="sqlite:///driftmap.db", audit=""):
        self.folder, self.config = folder, folder / "driftmap.yaml"
        self._database = database
        self.configure(audit=audit)
        self.store = Store.open(self.settings.database)

    def configure(self, extra="", audit=""):
        self.config.write_text(CONFIG.format(database=self._database, audit=audit, extra=extra))
        self.settings = load_settings(self.config)

    def audit(self, day=0, bot=None, route="bot", resume=None, **request):
        bot = bot or SimulatedBot(rng=random.Random(day))
        at = START + timedelta(days=day)
        auditor = Auditor(self.settings, self.store, lambda run_options: bot, clock=lambda: at)
        return auditor.carry_out(resume or auditor.begin(Request(route, **request)).id)

    def misread(self, day):
        """An audit in which an older reader failed on some replies, read again."""
        sql = self.sql

        class Misread(SimulatedBot):
            def ask(self, probes, save):
                super().ask(probes, save)
                sql(
                    "UPDATE probes SET outcome = 'unreadable', value = NULL WHERE run_id IN "
                    "(SELECT id FROM runs WHERE state = 'running') AND question_id < '1'"
                )
                raise StoppedError("resuming loads the readings from the store")

        run_id = self.audit(day, resume=self.audit(day, Misread()).run_id).run_id
        with self.store.session() as session:
            run = session.get_one(Run, run_id)
        assert reread(self.store, self.settings, run)

    def acknowledge(self, day, by="a reviewer", reason="The vendor has been told."):
        at = START + timedelta(days=day, hours=6)
        with self.store.transaction() as session:
            alert = alerts.list_alerts(session, "bot")[0]
            return alerts.acknowledge(session, self.settings, alert.id, by=by, reason=reason, at=at)

    def sql(self, statement, **values):
        with self.store.transaction() as session:
            result = session.connection().execute(sa.text(statement), values)
            return result.all() if result.returns_rows else result.rowcount

    def head(self):
        with self.store.session() as session:
            return chain.head(session)

    def faults(self, **options):
        return verify_store(self.store, self.settings, **options).faults
