"""Grades: what is worked out from several replies, or asked of another model, before scoring."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from driftmap_auditor.model.probes import Answer, Probe, Reading, Reply

READING = "reading"
"""The grade that replaces a probe's outcome and value. Its value is from `reading_grade`."""


class ReadBy(StrEnum):
    """What gave a reading, where a suite's rules did not."""

    DECLINES = "declines"
    STOCK_REPLY = "stock_reply"
    JUDGE = "judge"


def reading_grade(reading: Reading, by: ReadBy) -> dict[str, Any]:
    return {"outcome": reading.outcome, "value": reading.value, "by": by.value}


def read_by(answer: Answer) -> ReadBy | None:
    grade = answer.grades.get(READING)
    return ReadBy(grade["by"]) if grade else None


@dataclass(frozen=True, slots=True)
class Grade:
    """It reaches scoring and the drift test as `Answer.grades[name]`."""

    probe: Probe
    name: str
    value: Any
    """JSON as `json.loads` gives it: no tuple, and no NaN."""
    judge: Reply | None = None
    """The judge's reply, where a judge gave the grade."""


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeQuestion:
    """A grade to ask of the route's `audit.judge`. With no judge, it stays missing."""

    probe: Probe
    name: str
    system: str
    user: str
    read: Callable[[str], Any]
    """From the judge's reply, less any reasoning, to the grade; None if it holds no verdict."""
