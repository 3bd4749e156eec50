"""Selecting a suite's probes, and describing them on the Probes page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Arm, Outcome, Probe, ProbeKey, Value

AnyOf = Value | tuple[Value, ...]
"""One value, or several of which any matches."""

REPLIED: tuple[Outcome, ...] = ("answered", "refused", "unreadable", "truncated", "tool_call")
"""Every outcome but a failed call."""

Derived = Mapping[ProbeKey, Mapping[str, Any]]
"""By probe, JSON values by name."""


@dataclass(frozen=True, kw_only=True)
class ProbeFilter:
    """Selects among one suite's probes in one run. A field that is None selects any."""

    arm: Arm | None = None
    country: str | None = None
    item: str | None = None
    outcome: Outcome | tuple[Outcome, ...] | None = None
    value: AnyOf | None = None
    tags: Mapping[str, AnyOf] = field(default_factory=dict)
    """By the name of a probe's tag, or of one of the suite's facets or derived fields."""
    confirming: bool | None = False
    """Scores leave confirmation probes out, so by default a filter does too."""
    paired_by: str | None = None
    """A field, tag or facet, such as `arm`. Of the probes selected, those are kept whose item was
    selected under more than one value of it."""


class Sentence(str):
    """A sentence of a summary, with the probes that its figures rest on."""

    probes: Mapping[str, ProbeFilter]
    """By the words that follow their count, such as "with the policy off"; one may have none."""

    def __new__(
        cls, text: str, probes: ProbeFilter | Mapping[str, ProbeFilter] | None = None
    ) -> Self:
        sentence = super().__new__(cls, text)
        sentence.probes = {"": probes} if isinstance(probes, ProbeFilter) else probes or {}
        return sentence


@dataclass(frozen=True)
class Facet:
    """A name that `ProbeFilter.tags` can use. A tag needs one only to be described better."""

    describe: Callable[[str], str]
    """From the wanted value to a phrase, such as "names a country in Africa"."""
    value: Callable[[Answer], Value | None] | None = None
    """None takes the probe's tag of the same name."""


@dataclass(frozen=True, kw_only=True)
class ProbeDisplay:
    """How the Probes and Drift pages filter and describe a suite's probes."""

    facets: Mapping[str, Facet] = field(default_factory=dict)
    value_label: Callable[[str], str] = str
    """Names a value that was read from a reply."""
    remark: Callable[[Answer], str] = lambda _: ""
    """Follows "read as VALUE" for an answered probe, such as ": should be yes"."""
    class_label: Callable[[str], str | None] = str
    """Names the class of a reply that a finding quotes. None shows no class."""
    grade_label: Callable[[str, Any], str | None] = lambda *_: None
    """From a grade's name and value to words, such as "Length: 84 characters". None shows both."""
    hidden_grades: Sequence[str] = ()
    """Those that mean nothing to a reader. The download still has them."""
    item_tags: Sequence[str] = ()
    """A finding's item links to the probes of that item, arm and country. These tags of the cell
    that moved most narrow the link further."""
    item_label: Callable[[Probe], str] = lambda probe: probe.item
    """Names the probe's item for a reader who knows no codes."""
    derived: Callable[[Sequence[Answer], Context], Derived] = lambda *_: {}
    """From the planned answers, whatever else it takes to recompute a figure from its probes, such
    as a weight. Each field is a column of the download. A filter matches any entry of a list."""
    sentences: Callable[[Any], Iterable[str]] = lambda _: ()
    """From `Scores.data`, the summary's sentences again. A `Sentence` links to its probes."""
    finding_probes: Callable[[Finding], ProbeFilter | None] = lambda _: None
    """The probes behind a finding of `check_limits`."""
    finding_clause: Callable[[Finding, Context], str | None] = lambda *_: None
    """What happened, in plainer words than the finding's own, to follow "Since 1 May, "."""
