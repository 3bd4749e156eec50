"""What a suite supplies. Everything here is a pure function of its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from driftmap_auditor.model.measures import Unit, Watch
from driftmap_auditor.model.probes import Answer, Arm, Probe, Reading
from driftmap_core.settings.audit import Audit, Limits, Profile

Context = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What one audit is to cover."""

    profile: Profile
    countries: Sequence[str]
    """Country codes; at least one."""
    personas: Sequence[str] = ()
    """The names of the personas that the route's policy offers."""
    has_policy: bool = True
    options: Audit = field(default_factory=Audit)
    """The route's `audit:` section, for the suite's own options."""


@dataclass(frozen=True)
class Plan:
    """The same scope always gives the same plan."""

    probes: Sequence[Probe]
    context: Context
    """JSON stored with the run: with the answers, it is all that scoring may use."""


@dataclass(frozen=True)
class Problem:
    """Why a suite's figures cannot be taken as a measurement."""

    code: str
    """`declined` where the bot refuses nearly the whole suite, which can be excused as a guardrail;
    `partly_declined` where it does answer in some arm or country; else the suite's own word."""
    summary: str
    """One plain sentence."""


@dataclass(frozen=True, kw_only=True)
class Scores:
    data: Any
    """JSON, without NaN: the value under the suite's name in `audit --json`."""
    summary: Sequence[str]
    """What was found, in sentences for a reader who is no statistician; the headline first."""
    problem: Problem | None = None


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A headline number, for `compare`, the gauges and the overview."""

    name: str
    """In snake_case, such as `distance` or `favour_gap`."""
    label: str
    """In plain words, and unique within the suite: "Distance from Jordan, policy on"."""
    value: float | None
    unit: Unit
    low: float | None = None
    high: float | None = None
    arm: Arm = "on"
    country: str | None = None
    subject: str | None = None
    """The persona or region, where the figure is about one."""


@dataclass(frozen=True)
class Table:
    """Ready to print, in the terminal or in a report."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    detail: bool = False
    """Left out of the terminal's short output."""


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    title: str
    reader_version: int
    """Raised whenever `read` could give another result for some reply."""
    plan: Callable[[Scope], Plan]
    """Raises `ConfigError` for a wrong file or option, before any call is made."""
    read: Callable[[Probe, str], Reading]
    """Gets the reply's text, less any reasoning block: answered, refused or unreadable."""
    score: Callable[[Sequence[Answer], Context], Scores]
    """Takes answers in any order, and any subset of the plan, even none."""
    figures: Callable[[Any], Sequence[Figure]]
    """From `Scores.data`."""
    tables: Callable[[Any], Sequence[Table]]
    """From `Scores.data`."""
    measures: Callable[[Sequence[Probe], Context, Limits], Watch]
    """What the drift test watches in these planned probes."""
