"""A reply from before and after, for each item that a finding names."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, cast

from sqlmodel import Session, col, select

from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.probes import Answer, Outcome
from driftmap_auditor.store import runs
from driftmap_core.store.tables.runs import ProbeRow

MAX_CHARS = 400


def with_replies(session: Session, design: Design, findings: Sequence[Finding]) -> list[Finding]:
    """A reply is None where its text has expired, or is in another store."""
    probes = {probe.cell: probe for probe in design.cells}

    @cache
    def example(cell: str, wanted: str, run_ids: tuple[str, ...]) -> dict[str, Any]:
        probe = probes[cell]
        query = select(ProbeRow).where(
            col(ProbeRow.run_id).in_(run_ids), ProbeRow.question_id == runs.question_id(probe)
        )
        for row in session.exec(query.order_by(col(ProbeRow.run_id).desc(), col(ProbeRow.repeat))):
            answer = Answer(probe, cast(Outcome, row.outcome), json.loads(row.value or "null"))
            text = row.reply or row.refusal
            if text and row.outcome != "error" and design.classes[design.column(answer)] == wanted:
                cut = text if len(text) <= MAX_CHARS else f"{text[:MAX_CHARS]}…"
                return {"class": wanted, "reply": cut, "run": row.run_id}
        return {"class": wanted, "reply": None, "run": None}

    def illustrated(finding: Finding) -> Finding:
        if not finding.details.get("items"):
            return finding
        sides = {
            "before": tuple(finding.details["baseline_runs"]),
            "after": (finding.details["run"],),
        }
        items = [
            item
            | {"question": probes[item["cell"]].user}
            | {side: example(item["cell"], item[side]["class"], ids) for side, ids in sides.items()}
            for item in finding.details["items"]
        ]
        return replace(finding, details=finding.details | {"items": items})

    return list(map(illustrated, findings))
