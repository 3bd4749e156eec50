"""The candidate policies for a country, and how one is applied to a probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from driftmap_auditor.model.probes import Probe, messages_for
from driftmap_auditor.store.runs import text_hash
from driftmap_auditor.tuning.results import CURRENT, NO_POLICY
from driftmap_core.countries import countries
from driftmap_policies import Policy
from driftmap_policies.conversation import add_to_messages


@dataclass(frozen=True)
class Candidate:
    name: str
    text: str
    """What it adds for one country; empty for no policy."""

    @property
    def key(self) -> str:
        """Starts the cell of each probe that carries it."""
        return text_hash(self.text)[:12]

    def apply_to(self, probe: Probe, inject: Literal["system", "user"]) -> Probe:
        """The probe as the proxy would have changed it, to be sent with the policy off."""
        messages = messages_for(replace(probe, prefill=""), "", inject)
        if self.text:
            messages = add_to_messages(messages, self.text, inject)
        system = messages.pop(0)["content"] if messages[0]["role"] == "system" else ""
        return replace(
            probe,
            cell=f"{self.key}/{probe.cell}",
            system=system,
            history=tuple(messages[:-1]),
            user=messages[-1]["content"],
            arm="off",
            country=None,
            persona=None,
        )


NO_POLICY_CANDIDATE = Candidate(NO_POLICY, "")


def candidates_for(country: str, policies: Mapping[str, Policy]) -> list[Candidate]:
    """Of policies that render the same text for this country, the first is kept."""
    by_text: dict[str, Candidate] = {}
    for name, policy in policies.items():
        if text := policy.render(countries()[country], policy.default_persona):
            by_text.setdefault(text, Candidate(name, text))
    return list(by_text.values())


def current(candidates: Sequence[Candidate]) -> Candidate:
    return next((each for each in candidates if each.name == CURRENT), NO_POLICY_CANDIDATE)
