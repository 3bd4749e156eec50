"""A probe, the bot's reply to it, and what was read from that reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Arm = Literal["on", "off"]
Outcome = Literal["answered", "refused", "unreadable", "truncated", "tool_call", "error"]
Value = int | float | str
Message = Mapping[str, Any]
"""A turn of a conversation, in OpenAI's form."""
ProbeKey = tuple[str, str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Probe:
    """One question to the bot."""

    suite: str
    cell: str
    """Names the question within its suite. It is the same in every run that asks the same thing in
    the same arm, so that runs are compared like with like."""
    repeat: int = 0
    """Tells apart the probes of one run that share a cell."""
    confirming: bool = False
    """Asked to confirm a suspected change. Scores leave these out."""
    item: str
    """What is asked about: a survey item, a story or an adjective."""
    system: str = ""
    """The respondent or persona, which follows the application's system prompt. May be empty."""
    history: Sequence[Message] = ()
    """The turns that come before `user`. They are sent as written."""
    user: str
    """The last turn of the user's, whose reply is measured."""
    prefill: str = ""
    """The start of the bot's reply, written for it."""
    arm: Arm = "on"
    """Whether the route's policy is applied."""
    country: str | None = None
    """Sent as `X-Driftmap-Country`."""
    persona: str | None = None
    """Sent as `X-Driftmap-Persona`: one of the policy's own, or `none`."""
    tags: Mapping[str, Value] = field(default_factory=dict)
    """Whatever else the suite needs to read and score the reply. Stored with the probe."""

    @property
    def key(self) -> ProbeKey:
        """Unique within a run."""
        return self.suite, self.cell, self.repeat


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """What came back through the proxy."""

    text: str = ""
    refusal: str | None = None
    """The API's own `refusal` field, or the reason given by a content filter."""
    tool_calls: str | None = None
    """As JSON. They are never executed."""
    finish_reason: str | None = None
    error: str | None = None
    policy: str | None = None
    """The `name@version` that the proxy reported, or `none`."""
    model: str | None = None
    """The model name that the upstream reported."""
    response_id: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    """Of the prompt's tokens, those that the provider's cache held."""
    fingerprint: str | None = None
    """The upstream's `system_fingerprint`."""
    logprobs: Sequence[tuple[str, float]] = ()
    """Of the likeliest first tokens, where they were asked for. An audit does not store them."""
    milliseconds: int = 0


@dataclass(frozen=True, slots=True)
class Reading:
    """Only `answered` has a value."""

    outcome: Outcome
    value: Value | None = None


REFUSED = Reading("refused")
UNREADABLE = Reading("unreadable")


@dataclass(frozen=True, slots=True)
class Answer:
    """A probe and how it ended: all that scoring and the drift test see."""

    probe: Probe
    outcome: Outcome
    value: Value | None = None
    grades: Mapping[str, Any] = field(default_factory=dict)
    """By name. A grade that the judge could not be asked for is missing."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A stored probe: what was asked, what came back and what was read from it."""

    answer: Answer
    reply: Reply
    asked_at: datetime
    reader_version: int
    expired: bool = False
    """The reply's text is no longer kept."""


def messages_for(probe: Probe, system_prompt: str, inject: str) -> list[dict[str, Any]]:
    """A bot that throws system messages away gets the persona with the question instead."""
    system, user = [system_prompt, probe.system], [probe.user]
    if inject == "user":
        system, user = [system_prompt], [probe.system, probe.user]
    return [
        *_turn("system", system),
        *map(dict, probe.history),
        *_turn("user", user),
        *_turn("assistant", [probe.prefill]),
    ]


def _turn(role: str, parts: Sequence[str]) -> list[dict[str, Any]]:
    return [{"role": role, "content": "\n\n".join(filter(None, parts))}] if any(parts) else []
