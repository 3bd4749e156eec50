"""Asks and grades a run's probes, within its budget of calls and money."""

from collections.abc import Callable, Sequence

from driftmap_auditor.ask import Bot
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.pipeline.grader import Grader
from driftmap_auditor.pipeline.recorder import Recorder
from driftmap_auditor.pipeline.runner import Runner
from driftmap_auditor.pipeline.stock_replies import known_stock_sentences
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.score.results import score_suite
from driftmap_auditor.store import budget

RETRY_RESERVE = 0.05  # of the calls left, which confirmation does not plan to use

Confirmation = Callable[[Sequence[Answer], int], Sequence[Probe]]
"""From the answers so far and the probes that may still be asked, the next round."""


class Asker:
    """It has the budget that was left when it was made. Its methods raise `StoppedError`."""

    def __init__(self, runner: Runner, plan: AuditPlan, recorder: Recorder) -> None:
        self._connect, self._plan, self._recorder = runner.connect, plan, recorder
        run, options = recorder.run, plan.route.audit
        with runner.store.session() as session:
            self._max_calls = run.calls + budget.calls_left(session, run, options, runner.clock())
            stock = known_stock_sentences(session, run)
        self._meter = runner.meter(run, plan)
        self.grader = Grader(recorder, plan.contexts, self._connect_judge, options.declines, stock)
        self._bot = self._connect_bot()

    def ask_planned(self) -> None:
        plan, recorder = self._plan, self._recorder
        recorder.notes += plan.temperature_notes
        if plan.route.audit.delivery_check:
            recorder.check_delivery(self._bot)
        probes: Sequence[Probe] = plan.probes
        while probes:
            self.ask(probes)
            probes = _held_back(plan, recorder.answers)

    def confirm(self, confirmation: Confirmation) -> None:
        while probes := confirmation(self._recorder.answers, self.probes_left):
            self.ask(probes)

    def ask(self, probes: Sequence[Probe]) -> None:
        self._recorder.ask(self._bot, self._plan.sending_order(probes))
        calls = self._recorder.run.calls
        self.grader.grade()
        if self._recorder.run.calls > calls:
            self._bot = self._connect_bot()

    @property
    def probes_left(self) -> int:
        """Confirming probes are graded too, so the judge keeps its share of the calls left."""
        planned = len(self._plan.probes)
        share = (1 - RETRY_RESERVE) * planned / max(planned + self._plan.judge_calls, 1)
        return int(share * min(self._calls_left, self._meter.calls_left))

    @property
    def _calls_left(self) -> int:
        return self._max_calls - self._recorder.run.calls

    def _connect_bot(self) -> Bot:
        return self._meter.of_bot(self._connect(self._plan.run_options(self._calls_left)))

    def _connect_judge(self) -> Bot | None:
        judge = self._plan.judge_options(self._calls_left)
        return self._meter.of_judge(self._connect(judge)) if judge else None


def _held_back(plan: AuditPlan, answers: Sequence[Answer]) -> list[Probe]:
    """The rest of each sampled suite that the bot has begun to answer."""
    asked = {answer.probe.key: answer for answer in answers}
    rest = []
    for name in sorted(plan.declined):
        sampled = [asked[probe.key] for probe in plan.probes if probe.suite == name]
        problem = score_suite(name, sampled, plan.plans[name].context).problem
        if problem is None or problem.code not in ("declined", "error"):
            rest += [probe for probe in plan.in_order(name) if probe.key not in asked]
    return rest
