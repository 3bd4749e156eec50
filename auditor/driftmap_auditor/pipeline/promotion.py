"""Once a candidate is the route's policy, the runs that measured it start the baselines."""

from datetime import datetime

from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.series_states import series_digest
from driftmap_auditor.model.words import counted
from driftmap_auditor.pipeline.halting import AUTOMATIC
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.rollout.baselines import promoted_runs, promoted_series
from driftmap_auditor.store.rollouts import version_of
from driftmap_core.clock import new_id
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.runs import Run


def adopt_candidate_runs(
    store: Store, settings: Settings, audit: Run, plan: AuditPlan, at: datetime
) -> str | None:
    """Returns a note for the audit's result, if any baseline was replaced."""
    with store.session() as session:
        ids = promoted_runs(session, audit)
    if not ids:
        return None
    with store.transaction(exclusive=f"route {audit.route}") as session:
        promoted = list(promoted_series(session, audit, ids, plan.plans, plan.route.audit))
        if not promoted:
            return None
        series_before = series_digest(session, audit.route)
        for row, baseline in promoted:
            row.baseline = baseline
            session.add(row)
        used = sorted({run for _, baseline in promoted for run in baseline})
        reason = (
            f"{audit.policy} was a rollout's candidate, so the baselines start from the "
            f"{counted(len(used), 'audit')} that measured it then."
        )
        decision = Decision(
            id=new_id(at),
            route=audit.route,
            kind=DecisionKind.PROMOTE,
            subject=version_of(audit.policy),
            decided_by=AUTOMATIC,
            reason=reason,
            decided_at=at,
            details={
                "candidate": audit.policy,
                "run": audit.id,
                "runs": used,
                "series": [row.id for row, _ in promoted],
            },
        )
        chain.append(session, settings, decision, series_before)
    return reason
