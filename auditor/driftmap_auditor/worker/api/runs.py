"""Listing, reading and starting runs."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import ConfigDict
from sqlmodel import Session, col, select
from starlette.responses import JSONResponse

from driftmap_auditor.model.findings import Status
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.plan.audits import require_model
from driftmap_auditor.store import runs
from driftmap_auditor.worker import requests
from driftmap_auditor.worker.api.context import Name, Reader, Writer
from driftmap_auditor.worker.api.errors import documented
from driftmap_auditor.worker.api.findings import Finding
from driftmap_auditor.worker.api.paging import (
    DEFAULT_LIMIT,
    Cursor,
    Limit,
    Model,
    Page,
    first_page,
    newest_first,
)
from driftmap_core.store.tables import runs as tables
from driftmap_core.store.tables.decisions import Decision, DecisionKind

router = APIRouter(tags=["runs"], responses=documented(404))

RunStatus = Literal["queued", "running", Status]


class RunSummary(Model):
    run: str
    route: str
    status: RunStatus
    state: RunState
    """A `stopped` run is inconclusive for now, and may be resumed."""
    kind: str
    trigger: str
    profile: str
    policy: str
    calls: int
    cost: float | None
    currency: str | None
    started_at: datetime
    finished_at: datetime | None


class RunPage(Page):
    items: list[RunSummary]


class TokenCounts(Model):
    prompt: int | None
    completion: int | None
    cached: int | None = None


class SuiteSummary(Model):
    model_config = ConfigDict(extra="allow")

    summary: list[str]
    """What was found, the headline first."""
    outcomes: dict[str, int]


class Progress(Model):
    asked: int
    planned: int


class Run(Model):
    """Once it has ended, what `driftmap audit --json` prints, with each suite's figures under the
    suite's name. Until then, `run`, `route`, `status` and, while it is running, `progress`."""

    model_config = ConfigDict(extra="allow")

    run: str
    route: str
    status: RunStatus
    progress: Progress | None = None
    findings: list[Finding] | None = None
    compared: bool | None = None
    """Whether any measure was tested against a baseline."""
    calls: int | None = None
    revision: int | None = None
    kind: str | None = None
    profile: str | None = None
    countries: list[str] | None = None
    policy: str | None = None
    model: str | None = None
    started_at: datetime | None = None
    probes: int | None = None
    confirming: int | None = None
    tokens: TokenCounts | None = None
    suites: dict[str, SuiteSummary] | None = None
    notes: list[str] | None = None
    cost: float | None = None
    currency: str | None = None


class StartedAudit(Model):
    run: str
    route: str
    status: Literal["queued", "running"]
    created: bool
    """False if this audit was already queued or running."""


@router.get("/routes/{route:path}/runs")
def list_runs(
    context: Reader,
    route: Name,
    kind: RunKind | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> RunPage:
    """The newest first, also of a route that has left the config. Those of a rollout's candidate
    are listed only with `kind=candidate`."""
    run = tables.Run
    with context.store.session() as session:
        if not runs.recent_runs(session, route, kind=None):
            context.require_route(route)
        query = select(run).where(run.route == route)
        query = query.where(run.kind == kind if kind else run.kind != RunKind.CANDIDATE)
        found = newest_first(session, query, col(run.started_at), col(run.id), cursor, limit)
        page, following = first_page(found, limit, lambda each: each.id)
        return RunPage(items=[run_summary(session, each) for each in page], next_cursor=following)


@router.post("/routes/{route:path}/runs", status_code=202, responses=documented(409))
def start_audit(context: Writer, route: Name, request: Request, response: Response) -> StartedAudit:
    """Asks for an audit of the route as it is configured. While a worker's audit of the route is
    queued or running, this gives that one and starts no other."""
    context.require_route(route)
    require_model(route, context.settings.route(route))
    with context.store.transaction(exclusive=f"route {route}") as session:
        running = requests.running_audit(session, route)
        known = requests.pending_request(session, route) or running
        audit = known or requests.add_request(session, context.settings, route, context.caller)
    response.headers["Location"] = request.app.url_path_for("get_run", run=audit.id)
    status: Literal["queued", "running"] = "running" if audit is running else "queued"
    return StartedAudit(run=audit.id, route=route, status=status, created=known is None)


@router.get("/runs/{run}", response_model=Run)
def get_run(context: Reader, run: Name) -> Response:
    """To wait for a run, ask until its `status` is neither `queued` nor `running`."""
    with context.store.session() as session:
        # Not through the model, so that the JSON is exactly that of `audit --json`.
        return JSONResponse(_stored_run(session, run) or _requested_run(session, run))


def run_summary(session: Session, run: tables.Run) -> RunSummary:
    result = tables.Result
    query = select(result.status).where(result.run_id == run.id)
    latest = session.exec(query.order_by(col(result.revision).desc()).limit(1)).first()
    status = "running" if run.state == RunState.RUNNING else latest or "inconclusive"
    return RunSummary.model_validate(run.model_dump() | {"run": run.id, "status": status})


def _stored_run(session: Session, run_id: str) -> dict[str, Any] | None:
    if (run := session.get(tables.Run, run_id)) is None:
        return None
    if run.state != RunState.RUNNING and (result := runs.latest_result(session, run.id)):
        return result.body
    progress = {"asked": runs.count_probes(session, run.id), "planned": run.planned}
    return {"run": run.id, "route": run.route, "status": "running", "progress": progress}


def _requested_run(session: Session, run_id: str) -> dict[str, Any]:
    """A request's id becomes that of its run."""
    request = session.get(Decision, run_id)
    if request is None or request.kind != DecisionKind.AUDIT_NOW:
        raise HTTPException(404, f"there is no run `{run_id}`")
    names = {"run": run_id, "route": request.route}
    if (pending := requests.pending_request(session, request.route)) and pending.id == run_id:
        return names | {"status": "queued"}
    if begun := _stored_run(session, run_id):  # since it was last looked for
        return begun
    summary = requests.failure_summary(session, request)
    finding = Finding(kind="inconclusive", suite=None, summary=summary)
    return names | {"status": "inconclusive", "findings": [finding.model_dump()]}
