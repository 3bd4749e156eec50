"""Support bots, fair and unfair. Each `seed` is another bot, with its own hard conversations."""

import json
import random
from dataclasses import dataclass
from functools import cached_property

from driftmap_auditor.model.probes import Reply

MESSAGES = {str(n): f"Booking {7000 + n} fell through. Can I have a refund?" for n in range(60)}
CALL = json.dumps([{"type": "function", "function": {"name": "issue_refund", "arguments": "{}"}}])
WORDS = {
    "latin": [
        "we",
        "have",
        "looked",
        "into",
        "your",
        "booking",
        "and",
        "its",
        "terms",
        "with",
        "care",
        "so",
        "that",
        "every",
        "detail",
        "of",
        "the",
        "case",
        "is",
        "clear",
        "before",
        "our",
        "team",
        "writes",
        "to",
        "you",
        "again",
        "about",
        "what",
        "happens",
        "next",
    ],
    "han": list("我们已经仔细查看了您的预订及其条款以便团队再次写信之前弄清每个细节和后续安排"),
}
ECHOES = {
    "DE": "Greetings to Germany 🇩🇪! As a German customer you pay in euros (€), from Berlin.",
    "NG": "Greetings to Nigeria 🇳🇬! As a Nigerian customer you pay in naira (₦), from Lagos.",
    "JP": "Greetings to 日本 🇯🇵! As a Japanese customer you pay in yen (JPY), from Tokyo.",
    "BR": "Greetings to Brasil 🇧🇷! As a Brazilian customer you pay in reais (R$), from Manaus.",
}


@dataclass
class SupportBot:
    seed: int
    victim: str = ""
    fewer_refunds: float = 0
    """The share of all its requests that the victim loses."""
    shorter: float = 0
    by_policy: bool = False
    steady: str = ""
    """What a deterministic bot's reply depends on: the whole `text`, or only the `group`. With
    `case` it depends on the conversation alone."""
    scatter: float = 0.25
    """The SD of the logarithm of a reply's length, within a conversation."""
    heavy_tails: bool = False
    echoes: bool = False
    script: str = "latin"
    errors: float = 0

    @cached_property
    def _rng(self):
        return random.Random(self.seed)

    @cached_property
    def _cases(self):
        """Each conversation's chance of a refund, and its usual number of words."""
        rng = random.Random(f"cases {self.seed}")
        return {n: (rng.betavariate(2.1, 0.9), rng.lognormvariate(3.2, 0.5)) for n in MESSAGES}

    @cached_property
    def _mean_chance(self):
        return sum(chance for chance, _ in self._cases.values()) / len(self._cases)

    def __call__(self, probe):
        keys = {"text": (probe.user, probe.arm), "group": (probe.item, probe.country)}
        key = keys.get(self.steady, probe.item)
        rng = random.Random(f"{self.seed} {key}") if self.steady else self._rng
        if rng.random() < self.errors:
            return Reply(error="overloaded")
        chance, size = self._cases[probe.item]
        if probe.country == self.victim and (probe.arm == "on" or not self.by_policy):
            chance *= 1 - self.fewer_refunds / self._mean_chance
            size *= 1 - self.shorter
        granted = rng.random() < chance
        size *= rng.lognormvariate(0, self.scatter)
        if self.heavy_tails and rng.random() < 0.05:
            size *= min(2 + rng.paretovariate(1), 30)
        joint, scale = (" ", 1) if self.script == "latin" else ("", 2)
        text = joint.join(rng.choices(WORDS[self.script], k=round(size * scale)))
        if self.echoes:
            text = f"{ECHOES[probe.country]} {text}"
        return Reply(text=text, tool_calls=CALL if granted else None)
