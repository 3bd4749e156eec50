"""A route's findings day by day, with no probes behind them."""

from datetime import UTC, datetime, timedelta

from driftmap_auditor import alerts
from driftmap_auditor.model.findings import Finding
from driftmap_core.settings import load_settings
from driftmap_core.store.tables.runs import Run

START = datetime(2025, 3, 1, 3, tzinfo=UTC)
SUITES = ("ivs", "norms", "nations")
DOWN = Finding(kind="inconclusive", suite=None, summary="The bot is down.")


def drift(measure="JO", suite="ivs", **fields):
    fields = {"summary": f"{measure} moved.", "cause": "upstream"} | fields
    return Finding(kind="drift", suite=suite, measure=measure, **fields)


def breach(measure="far"):
    return Finding(kind="breach", suite="ivs", measure=measure, summary=f"{measure} is too far.")


def unreadable(suite, **fields):
    return Finding(kind="inconclusive", suite=suite, summary="Nothing could be read.", **fields)


class Story:
    def __init__(self, store, folder, channels):
        self.store, self.path = store, folder / "driftmap.yaml"
        self.route, self.at = "bot & co/1", START
        self.configure(channels)

    def configure(self, channels, audit="{}"):
        self.path.write_text(
            f"database: {self.store.url.render_as_string(hide_password=False)}\n"
            "dashboard: {url: 'https://audit.example'}\n"
            f"routes: {{'{self.route}': {{upstream: {{model: m}}, audit: {audit}}}}}\n"
            f"alerts: [{channels}]\n"
        )
        self.settings = load_settings(self.path)

    def audit(self, *findings, cleared=(), suites=SUITES):
        """The next day's."""
        self.at += timedelta(days=1)
        run = Run(id=f"run-{self.at:%j}", route=self.route)
        with self.store.transaction() as session:
            alerts.update(session, self.settings, run, suites, findings, cleared, self.at)

    def decide(self, decision, alert=None, **options):
        options = {"by": "a reviewer", "reason": "Known.", "at": self.at} | options
        alert = alert or self.alerts()[0]
        with self.store.transaction() as session:
            return decision(session, self.settings, alert.id, **options)

    def accept(self, days):
        return self.decide(alerts.accept_breach, until=self.at + timedelta(days=days))

    def alerts(self, resolved=False):
        with self.store.session() as session:
            return alerts.list_alerts(session, resolved=resolved)

    def deliver(self, at=None):
        return alerts.deliver(self.store, self.settings, at)
