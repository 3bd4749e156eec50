import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from driftmap_auditor import compare
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.baselines import accept_baseline
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_core.settings import load_settings
from driftmap_core.store import Store


class Route:
    """A route that is audited once a day, through the whole pipeline, with a simulated bot."""

    def __init__(self, folder, database):
        self.folder, self.store = folder, Store.open(database)
        self.config = folder / "driftmap.yaml"
        self.at = datetime(2026, 3, 1, 3, tzinfo=UTC)
        self.rng = random.Random(1)
        self._file = {
            "database": database,
            "routes": {"bot": {"upstream": {"url": "http://127.0.0.1/v1"}, "policy": "cultural"}},
        }
        self.options = {"suites": ["ivs"], "profile": "standard", "countries": ["JO"]}
        self.configure()

    def configure(self, policy=None, **options):
        route = self._file["routes"]["bot"]
        self.options |= options
        route |= {"audit": self.options, "policy": policy or route["policy"]}
        self.config.write_text(json.dumps(self._file))
        self.settings = load_settings(self.config)

    def audit(self, request=None, against=None, make=SimulatedBot, **bot):
        """The first is on 1 March 2026."""
        at, self.at = self.at, self.at + timedelta(days=1)
        auditor = Auditor(
            self.settings, self.store, lambda _: make(rng=self.rng, **bot), clock=lambda: at
        )
        run = auditor.begin(Request("bot", **request or {}))
        return auditor.carry_out(run.id, against=against).body

    def accept(self, **choice):
        with self.store.transaction(exclusive="route bot") as session:
            return accept_baseline(
                session, self.settings, "bot", reason="Expected", by="ops", at=self.at, **choice
            )

    def measures(self):
        with self.store.session() as session:
            return {measure.label: measure for measure in compare.route_measures(session, "bot")}

    def history(self, label):
        with self.store.session() as session:
            return compare.measure_history(session, "bot", self.measures()[label].id)


@pytest.fixture
def route(tmp_path):
    route = Route(tmp_path, f"sqlite:///{tmp_path}/driftmap.db")
    yield route
    route.store.close()


@pytest.fixture
def route_on_each_database(tmp_path, database):
    route = Route(tmp_path, database)
    yield route
    route.store.close()
