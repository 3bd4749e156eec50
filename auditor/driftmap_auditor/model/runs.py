"""What all the steps know of a run."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from driftmap_core.providers.apis import Api
from driftmap_core.settings.audit import Audit
from driftmap_core.settings.http_bot import Placeholder
from driftmap_core.settings.proxy import Prefill, Upstream
from driftmap_core.settings.rollout import Side

FULL_BASELINE = 4  # runs
DELIVERY_CALLS = 2
"""The most calls that the delivery check makes."""


class RunKind(StrEnum):
    AUDIT = "audit"
    """The only kind that alerts or joins a baseline."""
    CANDIDATE = "candidate"
    """The part of an audit that measures a rollout's candidate."""
    TRIAL = "trial"
    TUNE = "tune"


class RunState(StrEnum):
    RUNNING = "running"
    """Or interrupted."""
    STOPPED = "stopped"
    """Could not go on, but may resume."""
    FINISHED = "finished"
    ABANDONED = "abandoned"


UNFINISHED = (RunState.RUNNING, RunState.STOPPED)
"""The states from which a run can go on."""


class Trigger(StrEnum):
    """What started a run."""

    MANUAL = "manual"
    REQUEST = "request"
    SCHEDULE = "schedule"
    FIRST = "first"
    POLICY = "policy"
    MODEL = "model"
    SENTINEL = "sentinel"
    BASELINE = "baseline"
    """A slot of `baseline_schedule`."""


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
    api: Api = Api.CHAT
    prefill: Prefill = Prefill.PLAIN
    prefilled: bool = False
    """Whether any probe has a prefill."""
    side: Side = "current"
    system_in_message: bool = False
    """Whether the bot has an API of its own that gets the system text within the user's message."""

    @classmethod
    def for_upstream(cls, upstream: Upstream, **fields: Any) -> Self:
        """With the settings of the upstream that decide how a probe is written."""
        api = upstream.api or Api.CHAT
        apart = {Placeholder.SYSTEM, Placeholder.MESSAGES}
        if upstream.http and apart.isdisjoint(upstream.http.placeholders):
            fields["system_in_message"] = True
        return cls(inject=upstream.inject, api=api, prefill=upstream.prefill, **fields)
