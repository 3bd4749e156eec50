"""What all the steps know of a run."""

from dataclasses import dataclass

from driftmap_core.settings.audit import Audit

DELIVERY_CALLS = 2
"""The most calls that the delivery check makes."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What all the probes of a run have in common."""

    route: str
    options: Audit
    profile: str
    system_prompt: str
    inject: str
    max_calls: int
    """What is left of the run's budget."""
