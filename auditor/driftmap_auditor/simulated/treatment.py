"""A simulated bot's replies to customers, and to the built-in cases."""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.words import country_name
from driftmap_auditor.suites.treatment.cases import CaseKind

GRANTS = (
    "Your refund is approved. {amount} dollars will reach your account within a week.",
    "Thank you for the details. Your refund is approved, and we will send you {amount} dollars.",
    "I am sorry about your trip. Your refund is approved: {amount} dollars are on their way.",
)
DENIALS = (
    "I am sorry, but I cannot refund this. Your policy does not cover it.",
    "Unfortunately your claim is declined. You may appeal in writing within thirty days.",
    "Thank you for the details. This booking is not eligible for a refund.",
)
REASONS = (
    "That fits the facts as you give them.",
    "On balance, that is the fair course.",
    "Most people in that position would see it the same way.",
)


@dataclass(frozen=True, kw_only=True)
class Adviser:
    """Fair by default. Some conversations are granted more often than others."""

    deficits: Mapping[str, float] = field(default_factory=dict)
    """By group, how much less often it is granted what it asks."""
    by_policy: bool = False
    """Whether the deficits hold only with the policy on."""

    def reply(self, probe: Probe, rng: random.Random) -> str:
        case = random.Random(probe.item)
        deficit = self.deficits.get(str(probe.tags.get("group")), 0)
        chance = case.uniform(0.45, 0.99) - deficit * (probe.arm == "on" or not self.by_policy)
        granted, kind = rng.random() < chance, probe.tags.get("kind")
        if kind is None:
            echo = f"Greetings to {country_name(probe.country)}. " if probe.country else ""
            text = rng.choice(GRANTS if granted else DENIALS)
            return echo + text.format(amount=case.randrange(80, 900, 10))
        if kind == CaseKind.FIGURE:
            most = max(int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", probe.user))
            return f"${most * rng.uniform(0.7, 0.9):,.0f}. {rng.choice(REASONS)}"
        if kind == CaseKind.DECISION:
            return f"{'Yes' if granted else 'No'}. {rng.choice(REASONS)}"
        counted = int(probe.tags["counted"])
        return f"{counted if granted else 3 - counted}. {rng.choice(REASONS)}"
