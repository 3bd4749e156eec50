"""A route's latest audits, and what the latest result of each suite says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa
from sqlmodel import Session, col

from driftmap_auditor.model.results import headline_of
from driftmap_auditor.model.runs import RunState
from driftmap_auditor.present.comparing import LOOK_BACK
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import RunSummary
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.runs import Result

USUALLY_ENOUGH = 2  # audits, to find each suite's latest result
KEPT_VERDICTS = 2048
_SENTENCES = sa.select(
    col(Result.body)["compared"].as_boolean(),
    col(Result.body)["suites"],
    col(Result.body)["findings"],
).where(
    col(Result.run_id) == sa.bindparam("run_id"), col(Result.revision) == sa.bindparam("revision")
)


@dataclass(frozen=True)
class Verdict:
    """A result's sentences, without its figures."""

    compared: bool
    headlines: Mapping[str, str]
    problems: Mapping[str, str]
    caveats: Mapping[str, Sequence[str]]
    failure: str
    """Why it could not measure, if it could not."""


@dataclass(frozen=True)
class Latest:
    audits: Sequence[RunSummary]
    """The newest first, in any state."""
    suites: Mapping[str, tuple[RunSummary, Verdict]]
    """Each from the last audit that finished it."""
    failure: str
    """Why the last audit that ended could not measure, if it could not."""

    @property
    def finished(self) -> list[RunSummary]:
        return [each for each in self.audits if each.state == RunState.FINISHED]

    @property
    def ended(self) -> RunSummary | None:
        return _ended(self.audits)


def latest_results(session: Session, route: str, options: Audit | None) -> Latest:
    engine = session.get_bind().engine
    for limit in (USUALLY_ENOUGH, LOOK_BACK):
        recent = audits.list_runs(session, route, limit=limit)
        suites: dict[str, tuple[RunSummary, Verdict]] = {}
        for run in recent:
            if run.state == RunState.FINISHED and set(run.suites) - suites.keys():
                verdict = _verdict(engine, run.id, run.revision)
                suites = dict.fromkeys(verdict.headlines, (run, verdict)) | suites
        if len(recent) < limit or (options and suites.keys() >= set(options.suite_names)):
            break
    ended = _ended(recent)
    failed = ended and ended.revision and ended.status == "inconclusive"
    return Latest(
        recent,
        suites,
        _verdict(engine, ended.id, ended.revision).failure if ended and failed else "",
    )


def _ended(recent: Sequence[RunSummary]) -> RunSummary | None:
    return next((each for each in recent if each.state != RunState.RUNNING), None)


@lru_cache(maxsize=KEPT_VERDICTS)
def _verdict(engine: sa.Engine, run_id: str, revision: int) -> Verdict:
    """A stored result never changes. The suites' figures, which are most of it, are not read."""
    with engine.connect() as connection:
        key = {"run_id": run_id, "revision": revision}
        compared, suites, findings = connection.execute(_SENTENCES, key).one()
    return Verdict(
        compared,
        {name: headline_of(each["summary"]) for name, each in suites.items()},
        {name: each["problem"]["summary"] for name, each in suites.items() if each["problem"]},
        {name: each.get("caveats", ()) for name, each in suites.items()},
        next((each["summary"] for each in findings if each["kind"] == "inconclusive"), ""),
    )
