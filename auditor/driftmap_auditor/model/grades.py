"""Grades: what is worked out from several replies, or asked of another model, before scoring."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from driftmap_auditor.model.probes import Probe, Reply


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
