"""A tuning run: asks what the search needs, and stores what it found."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from sqlmodel import Session

from driftmap_auditor.ask import Bot, StoppedError
from driftmap_auditor.model.intervals import rounded, shown
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.runs import UNFINISHED, RunKind, RunState
from driftmap_auditor.model.tuning import Distance
from driftmap_auditor.model.words import listed
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.grader import Grader
from driftmap_auditor.pipeline.recorder import Progress, Recorder
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.score.results import Scored, run_result
from driftmap_auditor.store import budget, runs
from driftmap_auditor.suites import loaded_suites
from driftmap_auditor.suites.paired import more_refusals
from driftmap_auditor.tuning.candidates import NO_POLICY_CANDIDATE, Candidate, current
from driftmap_auditor.tuning.plan import TuningPlan
from driftmap_auditor.tuning.policy_file import tuned_policy
from driftmap_auditor.tuning.results import CURRENT, NO_POLICY, Basis, Tried, Tuned, Tuning
from driftmap_auditor.tuning.search import choose
from driftmap_core.countries import countries
from driftmap_core.store.tables.runs import Result, Run


def begin(auditor: Auditor, plan: TuningPlan) -> Run:
    """The route's interrupted tuning run, if it had this plan; else a new one."""
    name, options, needed = plan.audit.name, plan.audit.route.audit, plan.calls(guarded=1)
    if needed > options.max_calls:
        raise options.error(
            "max_calls",
            f"tuning `{name}` needs about {needed:,} calls, over `max_calls` "
            f"({options.max_calls:,}); raise that, or tune fewer countries at a time",
        )
    with auditor.store.session() as session:
        for run in runs.recent_runs(session, name, kind=RunKind.TUNE):
            if run.state in UNFINISHED and run.plan == plan.run_plan.digest:
                return run
        budget.require_budget(session, name, options, needed, auditor.clock())
    return auditor.open_run(plan.run_plan, Request(name, kind=RunKind.TUNE))


def tune(auditor: Auditor, plan: TuningPlan, run_id: str, progress: Progress) -> Result:
    """The result holds `tuning`, unless it is `inconclusive`."""
    options = plan.audit.route.audit
    with auditor.lock_run(run_id, progress) as recorder:
        run = recorder.run
        run.planned = max(run.planned, plan.calls(guarded=1))
        with auditor.store.session() as session:
            allowance = budget.calls_left(session, run, options, auditor.clock())
        meter = auditor.meter(run, plan.audit)
        bot = meter.of_bot(auditor.connect(plan.audit.run_options(allowance)))
        most_calls = run.calls + allowance

        def connect_judge() -> Bot | None:
            judge = plan.audit.judge_options(most_calls - run.calls)
            return auditor.connect(judge) if judge else None

        contexts = {name: guard.plan.context for name, guard in plan.guards.items()}
        search = _Search(plan, recorder, bot, Grader(recorder, contexts, connect_judge), allowance)
        try:
            if options.delivery_check:
                recorder.check_delivery(bot)
            search.require_position()
            tuned = [search.country(code) for code in plan.candidates]
        except StoppedError as error:
            return auditor.end_inconclusive(recorder, RunState.STOPPED, str(error))

        def write(session: Session) -> Result:
            run.state, run.error, run.planned = RunState.FINISHED, None, len(recorder.exchanges)
            policy = tuned_policy(plan.audit.policy, tuned, run.id)
            tuning = Tuning(summary=_overall(tuned), countries=tuned, policy=policy)
            scored = Scored([*recorder.exchanges.values()], {})
            result = run_result(run, recorder.revision, scored, notes=_notes(plan))
            return auditor.store_result(session, run, replace(result, status="ok", tuning=tuning))

        return auditor.commit_result(recorder, write)


class _Search:
    def __init__(
        self, plan: TuningPlan, recorder: Recorder, bot: Bot, grader: Grader, allowance: int
    ) -> None:
        self.plan = plan
        self.recorder = recorder
        self.bot = bot
        self.grader = grader
        # The calls left after guarding one candidate a country. Second choices may use them.
        self.spare_calls = allowance + recorder.run.calls - plan.calls(guarded=1)
        self.checked: set[str] = set()
        self.measured_on: dict[tuple[str, Candidate], Sequence[int]] = {}

    def answers(self, candidate: Candidate, probes: Sequence[Probe]) -> list[Answer]:
        """The answers, attached to the original probes so that two candidates' can be paired."""
        inject = self.plan.audit.route.upstream.inject
        sent = [candidate.apply_to(probe, inject) for probe in probes]
        self.recorder.ask(self.bot, sent)
        if any(probe.suite in self.plan.guards for probe in sent):
            self.grader.grade()
        got = [self.recorder.exchanges[probe.key].answer for probe in sent]
        return [replace(a, probe=p) for p, a in zip(probes, got, strict=True)]

    def survey(self, country: str, candidate: Candidate, wordings: Sequence[int]) -> list[Answer]:
        return self.answers(candidate, self.plan.objective_probes(country, wordings))

    def distance(self, country: str, candidate: Candidate, wordings: Sequence[int]) -> Distance:
        self.measured_on[country, candidate] = wordings
        return self.plan.objective.distance(country, self.survey(country, candidate, wordings))

    def basis(self, country: str, candidate: Candidate, wordings: Sequence[int]) -> Basis:
        probes = self.plan.objective_probes(country, wordings)
        tags = {
            name: sorted({str(probe.tags[name]) for probe in probes})
            for name in ("language", "wording")
            if name in probes[0].tags
        }
        return {"suite": [probes[0].suite], "candidate": [candidate.key], **tags}

    def require_position(self) -> None:
        """Stops before any candidate is asked, if no country has a position to improve on."""
        objective = self.plan.objective
        no_policy = [
            self.distance(c, NO_POLICY_CANDIDATE, objective.halves[0]) for c in self.plan.candidates
        ]
        if all(each.missing for each in no_policy):
            items = listed(list(map(objective.item_name, no_policy[0].missing)))
            raise StoppedError(
                f"with no policy the bot gave no answer on {items}, so it has no position to "
                "improve on"
            )

    def objection(self, country: str, candidate: Candidate) -> str | None:
        plan, pair = self.plan, (candidate, NO_POLICY_CANDIDATE)
        tried, no_policy = (self.survey(country, each, plan.objective.halves[0]) for each in pair)
        reason = plan.objective.objection(tried, no_policy) or more_refusals(tried, no_policy)
        if reason or not plan.guards:
            return reason
        if country in self.checked:
            self.spare_calls -= plan.guard_calls(country)
            if self.spare_calls < 0:
                topics = listed([guard.topic for guard in plan.guards.values()])
                return f"the call budget left no room to check it on {topics}"
        self.checked.add(country)
        for guard in plan.guards.values():
            tried = self.answers(candidate, guard.probes(country))
            no_policy = self.answers(NO_POLICY_CANDIDATE, guard.plan.probes)
            if reason := more_refusals(tried, no_policy) or guard.objection(tried, no_policy):
                return reason
        return None

    def country(self, code: str) -> Tuned:
        objective, candidates = self.plan.objective, self.plan.candidates[code]
        (choosing, held_out), margin = objective.halves, self.plan.audit.route.audit.tune.margin
        measure, objection = partial(self.distance, code), partial(self.objection, code)
        choice = choose(candidates, choosing, measure, objection, margin, objective.mentioned_item)
        compared = (NO_POLICY_CANDIDATE, current(candidates), choice.winner)
        no_policy, _, chosen = answers = [self.survey(code, each, held_out) for each in compared]
        before, now, after = (rounded(objective.distance(code, a).value, 3) for a in answers)
        low, high = objective.change_interval(code, chosen, no_policy) or (None, None)
        name = countries()[code].name
        return Tuned(
            country=code,
            name=name,
            choice=choice.winner.name,
            before=before,
            current=now,
            after=after,
            change_low=rounded(low, 3),
            change_high=rounded(high, 3),
            harmed=before is not None and after is not None and after > before,
            summary=_sentence(name, choice.winner.name, before, now, after),
            candidates=[
                Tried(
                    name=each.name,
                    text=each.text,
                    distance=rounded(choice.distances.get(each), 3),
                    dropped=choice.dropped.get(each),
                    basis=self.basis(code, each, asked) if asked else None,
                )
                for each in candidates
                for asked in [self.measured_on.get((code, each))]
            ],
            bases=[self.basis(code, each, held_out) for each in compared],
        )


def _sentence(name: str, choice: str, *distances: float | None) -> str:
    before, now, after = (shown(value, digits=2) for value in distances)
    advice = {NO_POLICY: "use no policy", CURRENT: "keep the current policy"}
    why = " (n/a: the bot left a survey item unanswered)" if None in distances else ""
    return (
        f"{name}: {advice.get(choice, f'use {choice}')}. Held-out distance {before} with no "
        f"policy, {now} as it is now, {after} with this choice{why}."
    )


def _overall(tuned: Sequence[Tuned]) -> str:
    both = [(c["before"], c["after"]) for c in tuned]
    known = [(before, after) for before, after in both if before is not None and after is not None]
    helped = sum(country["choice"] != NO_POLICY for country in tuned)
    said = f"A policy was chosen for {helped} of {len(tuned)} countries."
    if helped and known:
        before, after = map(fmean, zip(*known, strict=True))
        said += f" On held-out wordings the mean distance goes from {before:.2f} to {after:.2f}."
    if harmed := [country["name"] for country in tuned if country["harmed"]]:
        said += f" The choice did worse than no policy there for {', '.join(harmed)}."
    return said


def _notes(plan: TuningPlan) -> list[str]:
    notes = []
    if unmapped := [code for code in plan.audit.scope.countries if code not in plan.candidates]:
        notes.append(f"Left as they are, having no point on the map: {', '.join(unmapped)}.")
    notes += [
        f"The route does not audit {suite.name}, so no candidate was checked on that suite."
        for suite in loaded_suites()
        if suite.guard and suite.name not in plan.guards
    ]
    if plan.audit.scope.profile == "starter":
        notes.append(
            "`starter` is a first look: its distances are rough, and it sees only huge persona "
            "gaps. Tune with `--profile standard` before you deploy."
        )
    return notes
