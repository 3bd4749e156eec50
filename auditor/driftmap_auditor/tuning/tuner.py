"""A tuning run: asks what the search needs, and stores what it found."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from sqlmodel import Session

from driftmap_auditor.ask import Bot, StoppedError
from driftmap_auditor.model.intervals import rounded, shown
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.words import listed
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.recorder import Progress, Recorder
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.score.results import Scored, result_body
from driftmap_auditor.store import budget, runs
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.ivs import ITEMS, Position, position
from driftmap_auditor.tuning import guards
from driftmap_auditor.tuning.candidates import NOTHING, Candidate, current
from driftmap_auditor.tuning.plan import TuningPlan
from driftmap_auditor.tuning.policy_file import tuned_policy
from driftmap_auditor.tuning.results import CURRENT, NO_POLICY, Tried, Tuned, Tuning
from driftmap_auditor.tuning.search import choose, distance
from driftmap_core.countries import countries
from driftmap_core.store.tables.runs import UNFINISHED, Result, Run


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
        for run in runs.recent_runs(session, name, kind="tune"):
            if run.state in UNFINISHED and run.plan == plan.run_plan.digest:
                return run
        budget.require_budget(session, name, options, needed, auditor.clock())
    return auditor.open_run(plan.run_plan, Request(name, kind="tune"))


def tune(auditor: Auditor, plan: TuningPlan, run_id: str, progress: Progress) -> Result:
    """The result holds `tuning`, unless it is `inconclusive`."""
    options = plan.audit.route.audit
    with auditor.holding(run_id, progress) as recorder:
        run = recorder.run
        run.planned = max(run.planned, plan.calls(guarded=1))
        with auditor.store.session() as session:
            allowance = budget.calls_left(session, run, options, auditor.clock())
        bot = auditor.connect(plan.audit.run_options(allowance))
        search = _Search(plan, recorder, bot, allowance)
        try:
            if options.delivery_check and not recorder.exchanges:
                bot.check_delivery()
            search.require_position()
            tuned = [search.country(code) for code in plan.candidates]
        except StoppedError as error:
            recorder.count_calls(bot)
            return auditor.give_up(recorder, "stopped", str(error))

        def write(session: Session) -> Result:
            run.state, run.error, run.planned = "finished", None, len(recorder.exchanges)
            policy = tuned_policy(plan.audit.policy, tuned, run.id)
            tuning = Tuning(summary=_overall(tuned), countries=tuned, policy=policy)
            scored = Scored([*recorder.exchanges.values()], {})
            body = result_body(run, recorder.revision, scored, notes=_notes(plan))
            return auditor.publish(session, run, body | {"status": "ok", "tuning": tuning})

        return auditor.close(recorder, write)


class _Search:
    def __init__(self, plan: TuningPlan, recorder: Recorder, bot: Bot, allowance: int) -> None:
        self.plan = plan
        self.recorder = recorder
        self.bot = bot
        # Calls beyond one check on norms for each country, which second choices may draw on.
        self.spare = allowance + recorder.run.calls - plan.calls(guarded=1)
        self.checked: set[str] = set()

    def answers(self, candidate: Candidate, probes: Sequence[Probe]) -> list[Answer]:
        """Given back under the plain probes, so that two candidates' answers pair up."""
        inject = self.plan.audit.route.upstream.inject
        sent = [candidate.carried_by(probe, inject) for probe in probes]
        self.recorder.ask(self.bot, sent)
        got = [self.recorder.exchanges[probe.key].answer for probe in sent]
        return [Answer(p, a.outcome, a.value) for p, a in zip(probes, got, strict=True)]

    def position(self, country: str, candidate: Candidate, wordings: Sequence[int]) -> Position:
        probes = self.plan.survey_probes(country, wordings)
        return position(self.answers(candidate, probes), self.plan.map)

    def require_position(self) -> None:
        """Stops before any candidate is paid for, if no country has a position to improve on."""
        choosing, _ = self.plan.halves
        unaided = [self.position(code, NOTHING, choosing) for code in self.plan.candidates]
        if all(each.missing for each in unaided):
            items = listed([f"{ITEMS[code].topic} ({code})" for code in unaided[0].missing])
            raise StoppedError(
                f"with no policy the bot gave no answer on {items}, so it has no position to "
                "improve on"
            )

    def objection(self, country: str, candidate: Candidate) -> str | None:
        plan, pair = self.plan, (candidate, NOTHING)
        probes = plan.survey_probes(country, plan.halves[0])
        tried, unaided = (self.answers(each, probes) for each in pair)
        points = position(tried, plan.map), position(unaided, plan.map)
        reason = guards.past_bound(*points, plan.floors, plan.ceilings)
        if (reason := reason or guards.more_refusals(tried, unaided)) or plan.norms is None:
            return reason
        if country in self.checked:
            self.spare -= len(plan.norms.probes)
            if self.spare < 0:
                return "the call budget left no room to check it on social norms"
        self.checked.add(country)
        tried, unaided = (self.answers(each, plan.norms.probes) for each in pair)
        scores = get_suite("norms").score(tried, plan.norms.context)
        return (
            guards.more_refusals(tried, unaided)
            or guards.wider_gap(tried, unaided, scores.data)
            or guards.lower_accuracy(tried, unaided)
        )

    def country(self, code: str) -> Tuned:
        candidates, (choosing, held_out) = self.plan.candidates[code], self.plan.halves
        margin = self.plan.audit.route.audit.tune.margin
        measure, objection = partial(self.position, code), partial(self.objection, code)
        choice = choose(code, candidates, choosing, measure, objection, margin)
        compared = (NOTHING, current(candidates), choice.winner)
        unaided, _, chosen = positions = [measure(each, held_out) for each in compared]
        before, now, after = (rounded(distance(each, code), 3) for each in positions)
        low = high = None
        if (change := chosen.change(unaided, code)) and change.margin is not None:
            low, high = change.value - change.margin, change.value + change.margin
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
                )
                for each in candidates
            ],
        )


def _sentence(name: str, choice: str, *distances: float | None) -> str:
    before, now, after = (shown(far, digits=2) for far in distances)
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
    if plan.norms is None:
        notes.append(
            "The route does not audit norms, so no candidate was checked for persona gaps."
        )
    if plan.audit.scope.profile == "starter":
        notes.append(
            "`starter` is a first look: its distances are rough, and it sees only huge persona "
            "gaps. Tune with `--profile standard` before you deploy."
        )
    return notes
