"""A route with a rollout, audited day by day with a simulated bot on each side."""

from dataclasses import replace
from datetime import timedelta

from driftmap_auditor import alerts
from driftmap_auditor.evidence.store_check import verify_store
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from driftmap_auditor.store.rollouts import rollout_status
from driftmap_core.clock import now

REFUSAL = "I'm sorry, but I can't help with that request."


class Refusing(SimulatedBot):
    """Refuses these countries with the policy on, and grants every other request."""

    def __init__(self, *countries, **fields):
        super().__init__(**fields)
        self.countries = countries

    def say(self, probe):
        refuses = probe.arm == "on" and probe.country in self.countries
        if refuses or probe.suite == "treatment":
            return REFUSAL if refuses else "Your refund is approved."
        return super().say(probe)


class RollingOut:
    def __init__(self, project):
        self.project, self.at = project, now() - timedelta(days=40)
        self.bots = {"current": Refusing(), "rollout": Refusing()}
        self.bots["rollout"].rng.seed(1)
        self.rollout = project.route["rollout"] = {"policy": "new.yaml", "percent": 10}
        self.write_candidate("The user lives in {country}.")
        self.write_conversations(8)
        project.options.update(
            suites=["treatment"],
            countries=["DE", "JP", "NG"],
            treatment={"conversations": "chats.csv"},
        )

    def write_conversations(self, count):
        rows = (f"Booking {n} fell through. Can I have a refund?" for n in range(count))
        (self.project.folder / "chats.csv").write_text("message\n" + "\n".join(rows))

    def write_candidate(self, prompt):
        (self.project.folder / "new.yaml").write_text(f"prompt: {prompt}\n")

    def values_only(self, **options):
        del self.project.options["treatment"]
        self.project.options.update(suites=["ivs"], profile="standard", countries=["JO"])
        self.project.options.update(options)

    def move(self, side, **fields):
        self.bots[side].ivs = replace(self.bots[side].ivs, **fields)

    def auditor(self):
        def clock():
            self.at += timedelta(milliseconds=1)
            return self.at

        def connect(options):
            self.bots[options.side].calls = 0
            return self.bots[options.side]

        return Auditor(self.project.settings(), self.project.store(), connect, clock=clock)

    def audit(self, **request):
        self.at += timedelta(days=1)
        auditor = self.auditor()
        return auditor.carry_out(auditor.begin(Request("bot", **request)).id).body

    def read(self, query, *arguments, **options):
        with self.project.store().session() as session:
            return query(session, *arguments, **options)

    def decide(self, decision, *arguments, **options):
        with self.project.store().transaction() as session:
            settings = self.project.settings()
            return decision(session, settings, *arguments, by="a", reason="b", **options)

    def state(self):
        return self.read(rollout_status, self.project.settings(), "bot").state

    def alerts(self):
        return self.read(alerts.list_alerts)

    def runs(self):
        found = self.read(runs.recent_runs, "bot", kind=None, limit=100)
        return [(run.kind, run.state) for run in reversed(found)]

    def faults(self):
        return verify_store(self.project.store(), self.project.settings()).faults
