"""What an audit is to cover, and the probes that a suite plans for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from driftmap_auditor.model.probes import Probe
from driftmap_core.settings.audit import Audit, Profile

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
    """The route's `audit:` section. A suite reads its own with `options.subsection`."""
    language: str | None = None
    """A `Language.reference` that replaces every language in the options."""


@dataclass(frozen=True)
class Plan:
    """The same scope always gives the same plan."""

    probes: Sequence[Probe]
    context: Context = field(default_factory=dict)
    """JSON stored with the run: with the answers, it is all that scoring may use."""

    judge_calls: int = 0
    """The most questions that grading these probes puts to the judge."""
    waiting: Sequence[Probe] = ()
    """Set by the auditor: probes left to another audit, whose series are kept but not tested."""
    earlier: "Plan | None" = None
    """The plan that an earlier release made. A route whose baselines hold its probes keeps it."""
