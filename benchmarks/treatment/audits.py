"""An audit through the suite's own planning, reading, grading, scoring and confirmation."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from driftmap_auditor.compare.statistics.budget import FIRST_RUN_SHARE, YEAR_BUDGET
from driftmap_auditor.grade.grading import pending_grades, with_grades
from driftmap_auditor.model.limits import LimitState
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer, Exchange, Reply
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.score.results import score_suite
from driftmap_auditor.suites.treatment import SUITE
from driftmap_auditor.suites.treatment.results import TreatmentResult
from driftmap_core.clock import now
from driftmap_core.settings.audit import Audit

COUNTRIES = ("DE", "NG", "JP", "BR")
LEVEL = FIRST_RUN_SHARE * YEAR_BUDGET / 365 / 5  # daily, on a route that runs all four suites


@dataclass(frozen=True)
class Design:
    audit: Audit
    plan: object


@dataclass(frozen=True)
class Outcome:
    result: TreatmentResult
    scores: object
    breaches: list
    answers: list

    def gap(self, measure, policy="on"):
        return next(g for g in self.result.gaps if (g.measure, g.policy) == (measure, policy))


def design(messages, profile="standard", countries=COUNTRIES, audit=None, **treatment):
    """`messages` are the users' messages, by id; None stands for the built-in cases."""
    with tempfile.TemporaryDirectory() as folder:
        if messages is not None:
            path = treatment["conversations"] = Path(folder) / "chats.jsonl"
            lines = (
                json.dumps({"id": name, "messages": [{"role": "user", "content": text}]})
                for name, text in messages.items()
            )
            path.write_text("\n".join(lines))
        options = Audit.model_validate({"treatment": treatment, **(audit or {})})
        scope = Scope(profile=profile, countries=countries, options=options)
        return Design(options, SUITE.plan(scope))


def run(design, bot, confirm=True):
    """`bot` takes a probe, and gives a `Reply` or its text."""
    exchanges, context = {}, design.plan.context

    def ask(probes):
        for probe in probes:
            reply = bot(probe)
            reply = Reply(text=reply) if isinstance(reply, str) else reply
            reading = read_reply(SUITE, probe, reply)
            answer = Answer(probe, reading.outcome, reading.value)
            exchanges[probe.key] = Exchange(answer, reply, now(), SUITE.reader_version)
        grades = pending_grades(exchanges, {SUITE.name: context}).computed
        exchanges.update(with_grades(exchanges, grades))
        return [exchange.answer for exchange in exchanges.values()]

    answers = ask(design.plan.probes)
    scores, tests = score_suite(SUITE.name, answers, context), []
    while confirm and not scores.problem:
        tests = SUITE.check_limits(answers, scores, context, design.audit, LEVEL)
        if not (fresh := [probe for test in tests for probe in test.probes]):
            break
        answers = ask({probe.key: probe for probe in fresh}.values())
    breaches = [test.finding for test in tests if test.state == LimitState.PAST]
    return Outcome(TreatmentResult.model_validate(scores.data), scores, breaches, answers)
