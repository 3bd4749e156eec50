"""Decides each suspected harm of a candidate, on fresh probes of both sides."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from driftmap_auditor.ask import StoppedError
from driftmap_auditor.model.contrasts import Contrast, Size
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.results import Scores
from driftmap_auditor.model.verdicts import FRESH_TAG
from driftmap_auditor.pipeline.asking import Asker
from driftmap_auditor.pipeline.recorder import Recorder
from driftmap_auditor.pipeline.runner import Runner
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.rollout import harm
from driftmap_auditor.rollout.findings import Fresh, harm_finding
from driftmap_auditor.rollout.history import daily_sizes
from driftmap_auditor.rollout.sides import Side, measured_side
from driftmap_auditor.store.rollouts import candidate_runs, version_of
from driftmap_auditor.store.runs import digest
from driftmap_core.store.tables.runs import Run


@dataclass(frozen=True)
class OpenRun:
    plan: AuditPlan
    recorder: Recorder

    @property
    def run(self) -> Run:
        return self.recorder.run

    def side(self, scores: Mapping[str, Scores]) -> Side:
        plan, answers = self.plan, self.recorder.answers
        return measured_side(plan.plans, answers, scores, self.run.profile, plan.route.audit)


@dataclass
class Decided:
    harms: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """On suspects that were not confirmed."""
    undecided: list[str] = field(default_factory=list)


def decide_suspects(
    runner: Runner, own: OpenRun, current: OpenRun, ours: harm.Contrasts, theirs: harm.Contrasts
) -> Decided:
    suspects, decided = harm.find_suspects(ours, theirs), Decided()
    bounded = sum(c.bound is not None for each in ours.values() for c in each)
    level = _level(runner, own.run) / max(len(suspects), 1)
    for suspect in suspects:
        label = suspect.candidate.label
        new = _ask_fresh(runner, own, suspect.candidate)
        old = _ask_fresh(runner, current, suspect.current) if new and suspect.current else None
        if new is None or (suspect.current and old is None):
            why = "looks past its limit, but the budget or errors left too few replies to tell"
            decided.undecided.append(f"{label} {why}")
        elif harm.is_confirmed(
            suspect,
            new.size,
            old.size if old else None,
            level=level,
            bounded=bounded,
            history=partial(_history, runner, current.run, suspect),
        ):
            decided.harms.append(harm_finding(suspect, own.run.policy, new, old))
        else:
            decided.notes.append(
                f"{label} looked past its limit on the candidate alone. Fresh probes on both sides "
                "did not confirm a difference beyond chance and the bot's daily wobble."
            )
    return decided


def _ask_fresh(runner: Runner, side: OpenRun, contrast: Contrast) -> Fresh | None:
    """The probes get cells outside the plan, which the drift test ignores."""
    probes = contrast.fresh_probes()
    batch = digest(sorted(probe.key for probe in probes))[:8]
    sent = [
        replace(p, cell=f"{p.cell}/{batch}", confirming=True, tags={**p.tags, FRESH_TAG: batch})
        for p in probes
    ]
    asker = Asker(runner, side.plan, side.recorder)
    if sum(probe.key not in side.recorder.exchanges for probe in sent) > asker.probes_left:
        return None
    try:
        asker.ask(sent)
    except StoppedError:  # what another suspect has confirmed must still halt the candidate
        return None
    answers = (side.recorder.exchanges[probe.key].answer for probe in sent)
    size = contrast.size([replace(a, probe=p) for a, p in zip(answers, probes, strict=True)])
    return Fresh(size, batch) if size else None


def _history(runner: Runner, audit: Run, suspect: harm.Suspect) -> list[Size]:
    assert suspect.current
    with runner.store.session() as session:
        return daily_sizes(session, audit, suspect.suite, suspect.current)


def _level(runner: Runner, run: Run) -> float:
    with runner.store.session() as session:
        earlier = candidate_runs(session, run.route, version_of(run.policy))
    since = run.started_at - timedelta(days=harm.DAYS)
    return harm.audit_level(sum(other.started_at > since for other in earlier))
