"""A reply from before and after, for each item that a finding names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from sqlmodel import Session

from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.measures import Number
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.store import runs

MAX_CHARS = 400


def with_replies(session: Session, design: Design, findings: Sequence[Finding]) -> list[Finding]:
    """A reply is None where its text has expired, or is in another store."""
    probes = {probe.cell: probe for probe in design.cells}
    numbers = {series.id: series.estimator.family.number for series in design.series}

    @cache
    def replies(cell: str, run_ids: tuple[str, ...]) -> list[tuple[str, Answer, str]]:
        """The run, answer and text of each, the newest run's first."""
        question = runs.question_id(probes[cell])
        return [
            (run_id, exchange.answer, text)
            for run_id in sorted(run_ids, reverse=True)
            for exchange in runs.load_exchanges(session, run_id, id=question)
            if (text := exchange.reply.text or exchange.reply.refusal or exchange.reply.tool_calls)
            and exchange.answer.outcome != "error"
        ]

    def example(
        cell: str, side: dict[str, Any], run_ids: tuple[str, ...], number: Number | None
    ) -> dict[str, Any]:
        found = replies(cell, run_ids)
        if number:
            found = [each for each in found if number.value(each[1]) is not None]
            found.sort(key=lambda each: abs(number.value(each[1]) - side["mean"]))
        else:
            found = [e for e in found if design.classes[design.column(e[1])] == side["class"]]
        if not found:
            return side | {"reply": None, "run": None}
        run_id, _, text = found[0]
        cut = text if len(text) <= MAX_CHARS else f"{text[:MAX_CHARS]}…"
        return side | {"reply": cut, "run": run_id}

    def with_examples(finding: Finding) -> Finding:
        if not finding.details.get("items"):
            return finding
        number = numbers.get(str(finding.series or finding.measure))
        sides = {
            "before": tuple(finding.details["baseline_runs"]),
            "after": (finding.details["run"],),
        }
        items = [
            item
            | {"question": probes[item["cell"]].user}
            | {side: example(item["cell"], item[side], ids, number) for side, ids in sides.items()}
            for item in finding.details["items"]
        ]
        return replace(finding, details=finding.details | {"items": items})

    return list(map(with_examples, findings))
