"""What a suite supplies. Each of its functions depends on its arguments alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from driftmap_auditor.model.contrasts import Contrast
from driftmap_auditor.model.figures import Figure, Table
from driftmap_auditor.model.filters import ProbeDisplay
from driftmap_auditor.model.grades import Grade, JudgeQuestion
from driftmap_auditor.model.languages import LanguageSample
from driftmap_auditor.model.limits import LimitTest
from driftmap_auditor.model.measures import Watch
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer, Exchange, Probe, Reading
from driftmap_auditor.model.recomputation import Recomputation
from driftmap_auditor.model.reports import ReportSection
from driftmap_auditor.model.results import Scores
from driftmap_auditor.model.tuning import Guard, Objective
from driftmap_core.schema import Section
from driftmap_core.settings.audit import Audit

CheckLimits = Callable[[Sequence[Answer], Scores, Context, Audit, float], Sequence[LimitTest]]
Contrasts = Callable[[Sequence[Answer], Scores, Context, Audit], Sequence[Contrast]]


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The object that an entry point of the group `driftmap.suites` names."""

    name: str
    """The entry point's name: lower-case letters, digits and underscores."""
    title: str

    plan: Callable[[Scope], Plan]
    """Raises `ConfigError` for a wrong file or option, before any call is made."""
    read: Callable[[Probe, str], Reading]
    """Gets the reply's text, less any reasoning block: answered, refused or unreadable."""
    open_ended: bool = False
    """Whether every reply is measured, whatever it says: an empty one and a tool call are
    `answered`, and one that is cut off is `truncated` but still counts."""
    reader_version: int = 1
    """Raised whenever `read` or `grade` could give another result for some reply."""
    question_kind: Callable[[Probe], str | None] | None = None
    """Names the kind of answer that a probe takes, as `SUITE/KIND`. A reply that comes back to
    several kinds is the bot's stock reply. None keeps the suite's replies out of that search."""
    judge_reads: bool = False
    """Whether the route's judge is asked to restate a reply that `read` finds unreadable."""
    sides: Callable[[Probe], Mapping[str, str]] | None = None
    """By figure, the side of it that a probe falls on: `{"accuracy": "to acceptable stories"}`.
    The verdict says so where unreadable replies fall on one side."""
    language_sample: LanguageSample | None = None
    grade: Callable[[Sequence[Exchange], Context], Iterable[Grade | JudgeQuestion]] | None = None
    """Gets the suite's replies, less any reasoning, once the planned ones are in, and again after
    each round of confirmation or of the judge's verdicts. A grade that is stored is kept."""
    score: Callable[[Sequence[Answer], Context], Scores]
    """Takes answers in any order, and any subset of the plan, even none, graded or not."""
    measures: Callable[[Sequence[Probe], Context, Audit], Watch]
    """What the drift test watches in these planned probes."""
    check_limits: CheckLimits | None = None
    """For limits that it tests by a method of its own. Gets its answers so far, confirming ones
    too, the planned ones' scores, and the chance of a false breach that the run may spend."""
    contrasts: Contrasts | None = None
    """The figures that those limits bound, in its planned answers. Without them, such a limit
    never halts a rollout."""

    options: type[Section] | None = None
    """The keys under `audit.NAME`."""
    limits: type[Section] | None = None
    """The keys that it adds to `audit.limits`. A field's `title` names it in the report."""
    min_shift: type[Section] | None = None
    """The keys that it adds to `audit.min_shift`. A field's `title` is its unit."""
    countries: Callable[[Audit], Sequence[str]] | None = None
    """The countries for which it has reference data, which `countries: all` selects."""
    asks_each_country: bool = False
    """Whether a plan for fewer countries is part of the plan for all, so they can take turns."""
    repeats_are_optional: bool = False
    """Whether a cell on which the bot never varies may be asked only once."""
    scale: Callable[[Context], str] | None = None
    """Names what its figures are measured on. Runs on two scales are never set side by side."""

    conversations: Callable[[Scope, Path | None], Sequence[Probe]] | None = None
    """Requests of the bot's own job, for the sentinel to choose from: those in the file given, else
    those that the suite's section names. None of them has a placeholder left."""

    objective: Callable[[Scope, Mapping[str, float]], Objective] | None = None
    """What `tune` lowers. It also gets the floors given on the command line."""
    guard: Callable[[Scope], Guard] | None = None
    """What `tune` checks a winning candidate on, where the route runs this suite."""

    figures: Callable[[Any], Sequence[Figure]]
    """From `Scores.data`."""
    tables: Callable[[Any], Sequence[Table]] = lambda _: ()
    """From `Scores.data`."""
    page: Page | None = None
    """None gives it a generic page on the dashboard, with its name as the path."""
    probe_display: ProbeDisplay = field(default_factory=ProbeDisplay)
    report: ReportSection = field(default_factory=ReportSection)
    recomputation: Recomputation | None = None
    """With none, `verify` checks its records, and says that it did not recompute its scores."""
