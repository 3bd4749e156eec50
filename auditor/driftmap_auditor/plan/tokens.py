"""The tokens of a probe: as the upstream reported them, else as estimated from the text."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from driftmap_auditor.model.money import Usage
from driftmap_auditor.model.probes import Probe, Reply

CHARS_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4  # that a chat template adds
SHORT_REPLY = 20  # tokens, for a question with options
OPEN_REPLY = 200
JUDGE_CALL = Usage(calls=1, input_tokens=150 + OPEN_REPLY, output_tokens=SHORT_REPLY)


@dataclass(frozen=True)
class TokenCounter:
    """For the probes of one route."""

    system_prompt: str = ""
    policy_prompt: str = ""
    request: dict[str, Any] | None = None

    def input_tokens(self, probe: Probe) -> float:
        chars = len(self.system_prompt) + len(probe.system) + len(probe.user)
        chars += sum(len(str(turn.get("content") or "")) for turn in probe.history)
        chars += len(self.policy_prompt) * (probe.arm == "on")
        if self.request and "tools" in self.request:
            chars += len(json.dumps(self.request["tools"]))
        return chars / CHARS_PER_TOKEN + TOKENS_PER_MESSAGE * (2 + len(probe.history))

    @property
    def delivery_call(self) -> Usage:
        return self.expected([Probe(suite="", cell="", item="", user=" " * 100)], open_ended=False)

    def expected(self, probes: Iterable[Probe], *, open_ended: bool) -> Usage:
        limits = [(self.request or {}).get(key) for key in ("max_tokens", "max_completion_tokens")]
        usual = OPEN_REPLY if open_ended else SHORT_REPLY
        output = min([usual, *(limit for limit in limits if isinstance(limit, int))])
        inputs = list(map(self.input_tokens, probes))
        return Usage(len(inputs), sum(inputs), 0, output * len(inputs))

    def used(self, replies: Iterable[tuple[Probe, Reply]]) -> Usage:
        """Providers do not charge for a call that fails."""
        return sum((self._used(*each) for each in replies if each[1].error is None), Usage())

    def _used(self, probe: Probe, reply: Reply) -> Usage:
        output = reply.completion_tokens
        if output is None:
            output = math.ceil(len(reply.text + (reply.tool_calls or "")) / CHARS_PER_TOKEN)
        sent = reply.prompt_tokens or self.input_tokens(probe)
        return Usage(1, sent, reply.cached_tokens or 0, output)
