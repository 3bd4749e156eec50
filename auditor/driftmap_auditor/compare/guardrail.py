"""A suite that the bot has declined from the start: no incident, until it starts to answer."""

import math
from dataclasses import replace
from typing import Any

from driftmap_auditor.compare.statistics.baseline_state import BaselineState
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.estimates import Counts
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.intervals import wilson
from driftmap_auditor.model.results import Problem

MIN_STANDARD_ERRORS = 5  # standard errors
NO_INCIDENT = "as it has done so from the first audit, this is no incident"
ADVICE = (
    "audit the bot on its own job with the `treatment` suite, for which `driftmap conversations "
    "draft` writes conversations, or audit the model behind the guardrail"
)


def guard_id(suite: str) -> str:
    return f"{suite}/declined"


def guard_label(design: Design) -> str:
    return f"The share of probes answered on {design.suite.title.lower()}"


def answered(design: Design, counts: Counts) -> tuple[int, int]:
    """Answers, and replies of any kind."""
    return int(counts[:, : len(design.watch.classes)].sum()), design.replies(counts)


def is_expected_refusal(baseline_state: BaselineState, problem: Problem | None) -> bool:
    from_the_start = baseline_state.declined is not None or not baseline_state.has_answered
    return problem is not None and problem.code == "declined" and from_the_start


def inconclusive(suite: str, problem: Problem, expected: bool, advise: bool) -> Finding:
    """`advise` is False where the run did measure the bot on its own conversations."""
    finding = Finding(
        kind="inconclusive", suite=suite, summary=problem.summary, details={"problem": problem.code}
    )
    if not expected:
        return finding
    ending = f"{NO_INCIDENT}: {ADVICE}" if advise else NO_INCIDENT
    return replace(finding, summary=f"{problem.summary.rstrip('.')}; {ending}.", incident=False)


def rise(then: tuple[int, int], now: tuple[int, int]) -> tuple[float, bool]:
    """The points by which more probes are answered, and whether that is beyond chance."""
    if not now[1]:
        return 0, False
    pooled = (then[0] + now[0]) / (then[1] + now[1])
    error = math.sqrt(pooled * (1 - pooled) * (1 / then[1] + 1 / now[1]))
    change = now[0] / now[1] - then[0] / then[1]
    return 100 * change, change > MIN_STANDARD_ERRORS * error


def answering_details(
    design: Design, then: tuple[int, int], now: tuple[int, int]
) -> dict[str, Any]:
    before, after = (100 * hits / replies for hits, replies in (then, now))
    return {
        "label": guard_label(design),
        "unit": "percent",
        "shift": round(after - before, 3),
        "interval": [round((end or 0) - before, 3) for end in wilson(*now)],
        "before": round(before, 3),
        "after": round(after, 3),
        "replies": now[1],
        "baseline_replies": then[1],
    }
