"""What a route's audits have not measured, and why."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from driftmap_auditor.model.runs import RunState, Trigger
from driftmap_auditor.model.words import country_name, day, listed
from driftmap_auditor.present.views.audits import STALE_AFTER, RunSummary
from driftmap_auditor.present.views.latest import Latest
from driftmap_auditor.present.views.sentinel import SentinelView
from driftmap_auditor.present.views.words import relative
from driftmap_auditor.suites import suite_title
from driftmap_core.schedules import Schedule
from driftmap_core.settings.audit import Audit

Tone = Literal["bad", "warn", "busy", "plain", "good"]


class State(NamedTuple):
    name: str
    tone: Tone
    why: str = ""
    run_id: str | None = None


def unmeasured(
    options: Audit,
    latest: Latest,
    overdue_since: datetime | None,
    sentinel: SentinelView | None,
    now: datetime,
) -> Iterator[State]:
    """The most serious first."""
    if overdue_since:
        why = f"An audit fell due {relative(overdue_since, now)}. Check that a worker is running."
        yield State("Overdue", "warn", why)
    ended = latest.ended
    if ended and (ended.status == "inconclusive" or ended.state != RunState.FINISHED):
        why = f"The last audit could not measure. {latest.failure}".strip()
        yield State("Inconclusive", "warn", why, ended.id)
    if latest.audits and (newest := latest.audits[0]).outcome(now) == "interrupted":
        why = f"The running audit last saved an answer {relative(newest.updated_at, now)}."
        yield State("Interrupted", "warn", why, newest.id)
    yield from _missing(options, latest, now) if latest.suites else ()
    if sentinel and sentinel.late:
        when = relative(sentinel.checks[0].at, now)
        yield State(
            "Overdue", "warn", f"The sentinel, which watches the model, last checked {when}."
        )
    if not latest.audits:
        yield State("Not audited", "plain", "No audit has run yet.")
    elif latest.suites:
        yield from _weak(latest)
    elif latest.audits[0].outcome(now) == "running":
        why = "The pages fill as its answers arrive."
        yield State("First audit running", "busy", why, latest.audits[0].id)


def _missing(options: Audit, latest: Latest, now: datetime) -> Iterator[State]:
    if lacking := [suite_title(name) for name in options.suite_names if name not in latest.suites]:
        yield State(
            "Partly audited", "warn", f"No recent audit has measured: {', '.join(lacking)}."
        )
    current = [name for name in options.suite_names if name in latest.suites]
    for run in {latest.suites[name][0].id: latest.suites[name][0] for name in current}.values():
        if left_out := _left_out(options, run, latest.finished):
            asked, others = (listed(list(map(country_name, c))) for c in (run.countries, left_out))
            why = f"The audit of {day(run.started_at)} covered only {asked}; it left out {others}."
            yield State("Partly audited", "warn", why, run.id)
        if _is_stale(run.started_at, options.audit_slots, now):
            titles = [suite_title(name) for name in current if latest.suites[name][0] is run]
            why = f"Last measured {relative(run.started_at, now)}: {', '.join(titles)}."
            yield State("Stale", "warn", why, run.id)


def _left_out(options: Audit, run: RunSummary, finished: Sequence[RunSummary]) -> list[str]:
    """Under `all` or `auto`, only an audit from the command line can name its own countries."""
    usual: Sequence[str] = options.countries
    if isinstance(usual, str):
        earlier = (each.countries for each in finished if each.started_at < run.started_at)
        usual = max(earlier, key=len, default=[]) if run.trigger == Trigger.MANUAL else []
    return [code for code in usual if code not in run.countries]


def _is_stale(last: datetime, schedule: Schedule | None, now: datetime) -> bool:
    """A monthly audit is not stale until a second one has fallen due."""
    old = now - last > STALE_AFTER
    return old and (schedule is None or now > schedule.slot_after(schedule.slot_after(last)))


def _weak(latest: Latest) -> Iterator[State]:
    for name, (run, verdict) in latest.suites.items():
        if name in verdict.problems:
            why = f"{suite_title(name)} gave no measurement. {verdict.problems[name]}"
            yield State("Partly measured", "plain", why, run.id)
        elif caveats := verdict.caveats[name]:
            why = f"{suite_title(name)}: {'; '.join(caveats)}."
            yield State("Partly measured", "plain", why, run.id)
    run, verdict = max(latest.suites.values(), key=lambda each: each[0].started_at)
    if run.profile == "starter":
        why = "The `starter` profile is too small to show drift: monitor with `profile: standard`."
        yield State("First look", "plain", why, run.id)
    elif not verdict.compared:
        yield State("First look", "plain", "Drift can show from the second audit on.", run.id)
