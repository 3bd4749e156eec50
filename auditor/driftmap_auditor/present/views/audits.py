"""A route's runs, and what one of them found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.present.views.words import moment
from driftmap_auditor.score.results import run_result, score_run
from driftmap_auditor.store import runs
from driftmap_auditor.store.coverage import RECENT_DAYS
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_core.settings import Settings
from driftmap_core.store.tables.alerts import AlertEvent
from driftmap_core.store.tables.decisions import Decision
from driftmap_core.store.tables.runs import Result, Run

INTERRUPTED_AFTER = timedelta(
    minutes=20
)  # a running audit that saves nothing for so long was interrupted
PROGRESS_STEPS = 40  # how often a page redraws in the course of one run
AGEING_SECONDS = 300  # a page left open must come to show that its results are stale
STALE_AFTER = timedelta(days=RECENT_DAYS)
_Summaries = sa.Select[*tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class RunSummary:
    """A run, with the newest revision of its result."""

    id: str
    route: str
    kind: str
    trigger: str
    state: str
    profile: str
    suites: list[str]
    countries: list[str]
    policy: str
    planned: int
    started_at: datetime
    updated_at: datetime
    cost: float | None
    currency: str | None
    status: str | None
    model: str | None
    revision: int | None

    @property
    def name(self) -> str:
        notes = [
            word
            for word in (self.kind, self.state)
            if word not in (RunKind.AUDIT, RunState.FINISHED)
        ]
        when = moment(self.started_at)
        return " · ".join([when.removesuffix(" UTC"), *notes]) if notes else when

    @property
    def is_finished_audit(self) -> bool:
        return (self.kind, self.state) == (RunKind.AUDIT, RunState.FINISHED)

    def outcome(self, now: datetime) -> str:
        """A result's status, or `running`, `interrupted` or `finished`."""
        if self.state == RunState.RUNNING:
            return "interrupted" if now - self.updated_at > INTERRUPTED_AFTER else "running"
        return self.status or self.state


class SplitSummary(NamedTuple):
    headline: str
    lead: Sequence[str]
    """The second sentence, if it continues the headline."""
    rest: Sequence[str]


@dataclass(frozen=True)
class RunDetail:
    """What a run found or, while it runs, has found so far."""

    run: Run
    result: RunResult
    done: int
    """Probes asked."""

    @property
    def partial(self) -> bool:
        return self.run.state == RunState.RUNNING

    def summary(self, suite: str) -> SplitSummary:
        scores = self.result.suites[suite]
        rest = scores.summary[1:]
        follows = bool(rest) and rest[0].startswith("It ")
        return SplitSummary(scores.headline, rest[:follows], rest[follows:])


def route_names(session: Session, settings: Settings) -> list[str]:
    """Those of the config, then those that are only in the store."""
    stored = session.exec(select(Run.route).distinct().order_by(Run.route))
    return list(dict.fromkeys([*settings.routes, *stored]))


def stored_suites(session: Session) -> list[str]:
    """Those that any stored run includes."""
    count = session.exec(select(func.count()).select_from(Run)).one()
    return _stored_suites(session.get_bind().engine, count)


@lru_cache(maxsize=1)
def _stored_suites(engine: sa.Engine, runs_stored: int) -> list[str]:
    """It reads every run, and changes only with their number: none is ever deleted."""
    with Session(engine) as session:
        lists = session.exec(select(sa.cast(Run.suites, sa.Text)).distinct())
        return sorted({name for text in lists for name in json.loads(text)})


def newest_revision() -> sa.ScalarSelect[int]:
    """Of the result of the run in the enclosing query."""
    results = Result.metadata.tables["results"].alias()
    newest = sa.select(func.max(results.c.revision)).where(results.c.run_id == Run.id)
    return newest.correlate(Run).scalar_subquery()


def list_runs(
    session: Session, route: str, *, kind: RunKind | None = RunKind.AUDIT, limit: int | None = None
) -> list[RunSummary]:
    """The newest first."""
    rows = session.connection().execute(_listing(kind, limit), {"route": route})
    return [RunSummary(*row) for row in rows]


@cache
def _listing(kind: RunKind | None, limit: int | None) -> _Summaries:
    """Built once, since the Overview runs it for every route."""
    query = _summaries().where(col(Run.route) == sa.bindparam("route"))
    query = query.where(col(Run.kind) == kind) if kind else query
    return query.order_by(col(Run.started_at).desc()).limit(limit)


def find_run(session: Session, run_id: str) -> RunSummary | None:
    row = session.connection().execute(_summaries().where(col(Run.id) == run_id)).first()
    return RunSummary(*row) if row else None


@cache
def _summaries() -> _Summaries:
    """Its columns are the fields of `RunSummary`, in their order."""
    own = [getattr(Run, name) for name in RunSummary.__slots__ if name in Run.model_fields]
    newest = sa.and_(col(Result.run_id) == Run.id, col(Result.revision) == newest_revision())
    results = col(Result.status), col(Result.model), col(Result.revision)
    return sa.select(*own, *results).outerjoin(Result, newest)


def with_suite(audits: Sequence[RunSummary], suite: str) -> list[RunSummary]:
    """The audits that can show a suite: the finished ones first, so a page opens on a whole one."""
    matching = [audit for audit in audits if suite in audit.suites]
    running = [audit for audit in matching[:1] if audit.state == RunState.RUNNING]
    return [audit for audit in matching if audit.state == RunState.FINISHED] + running


def default_run(every: Sequence[RunSummary]) -> RunSummary:
    """Of a route's runs, newest first: the latest audit or, with none, the latest of any kind."""
    return next((each for each in every if each.kind == RunKind.AUDIT), every[0])


def latest_finished(every: Sequence[RunSummary]) -> RunSummary:
    """The latest finished audit or, with none, the `default_run`."""
    return default_run([each for each in every if each.is_finished_audit] or every)


def routes_with(session: Session, *kinds: RunKind) -> list[str]:
    """Those with a finished run of one of these kinds."""
    count = session.exec(select(func.count()).select_from(Result)).one()
    return _routes_with(session.get_bind().engine, kinds, count)


@lru_cache(maxsize=4)
def _routes_with(engine: sa.Engine, kinds: Sequence[RunKind], results_stored: int) -> list[str]:
    """It reads every run, and changes only with the number of results."""
    query = select(Run.route).where(Run.state == RunState.FINISHED, col(Run.kind).in_(kinds))
    with Session(engine) as session:
        return list(session.exec(query.distinct().order_by(Run.route)))


def comparable(session: Session, route: str) -> list[RunSummary]:
    """The runs that have scores: audits, trials, then candidates, each the newest first."""
    matching = [e for e in list_runs(session, route, kind=None) if e.state == RunState.FINISHED]
    kinds = (RunKind.AUDIT, RunKind.TRIAL, RunKind.CANDIDATE)
    return [entry for kind in kinds for entry in matching if entry.kind == kind]


def run_detail(session: Session, run_id: str, suite: str | None = None) -> RunDetail:
    """Stored scores. Only a run that has none yet is scored here, and `suite` narrows that."""
    run = session.get_one(Run, run_id)
    if run.state != RunState.RUNNING and (stored := runs.latest_result(session, run_id)):
        result = RunResult.from_json(stored.body)
        return RunDetail(run, result, result.probes)
    # A tuning run mixes the answers under several candidates, which no one score describes.
    exchanges = (
        [] if run.kind == RunKind.TUNE else list(runs.load_exchanges(session, run_id, suite=suite))
    )
    scored = score_run(exchanges, runs.load_contexts(session, run))
    return RunDetail(run, run_result(run, 0, scored), runs.count_probes(session, run_id))


def run_headline(run: RunSummary, found: RunDetail, now: datetime) -> str:
    """How a run went, in a sentence."""
    kind = "tuning run" if run.kind == RunKind.TUNE else run.kind
    steady = "found no drift" if found.result.compared else "finished, with no baseline to compare"
    ending = {
        "running": "is under way",
        "interrupted": "was interrupted",
        "drift": "found drift",
        "breach": "found a limit breached",
        "inconclusive": "could not measure everything"
        if found.result.suites
        else "could not measure",
        "ok": "finished" if run.kind == RunKind.TUNE or run.profile == "starter" else steady,
    }.get(run.outcome(now), "ended")
    return f"The {kind} of {moment(run.started_at)} {ending}."


def change_token(session: Session, now: datetime) -> str:
    """Changes whenever pages have something new to show."""
    running = session.exec(
        select(Run.id, Run.calls, Run.planned).where(Run.state == RunState.RUNNING)
    )
    steps = sorted(
        (key, PROGRESS_STEPS * calls // max(planned, 1)) for key, calls, planned in running
    )
    tables = (Run, Result, AlertEvent, Decision)
    sizes = [session.exec(select(func.count()).select_from(table)).one() for table in tables]
    return repr((steps, sizes, bool(live_workers(session)), now.timestamp() // AGEING_SECONDS))
