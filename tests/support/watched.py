"""A project whose sentinel and audits run in this process."""

from datetime import timedelta
from itertools import count

from driftmap_auditor import alerts
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.sentinel import SentinelChecker
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_core.clock import now
from tests.support.chatty import ChattyBot


class Watched:
    """Its clock starts in the last month, and moves on a second at each look."""

    def __init__(self, project):
        self.project, self.bot = project, ChattyBot()
        self.connect = lambda _: self.bot
        project.options.update(suites=["ivs"], countries=["JO"], profile="standard")
        self.store = project.store()
        start, ticks = (now().replace(day=1) - timedelta(days=1)).replace(day=2), count()
        self.clock = lambda: start + timedelta(seconds=next(ticks))

    def check(self):
        settings = self.project.settings()
        checker = SentinelChecker(settings, self.store, self.connect, clock=self.clock)
        return checker.check(plan_sentinel(settings, "bot"))

    def statuses(self, count):
        return [self.check().status for _ in range(count)]

    def audit(self, bot):
        auditor = Auditor(self.project.settings(), self.store, lambda _: bot, clock=self.clock)
        return auditor.carry_out(auditor.begin(Request("bot")).id)

    def decide(self, action):
        with self.store.transaction(exclusive="route bot") as session:
            action(session, self.project.settings(), "bot", reason="Fine", by="QA", at=self.clock())

    def alerts(self):
        """Each one that there has been, with the kinds of its events."""
        with self.store.session() as session:
            found = alerts.list_alerts(session, resolved=True)
            return [(a, [e.kind for e in alerts.events_of(session, a.id)]) for a in found]
