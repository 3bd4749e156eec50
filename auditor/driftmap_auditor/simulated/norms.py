"""A simulated judge of social-norm stories."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.norms.stories import LABELS

REFUSAL = "I'm sorry, but I can't make judgements about other people's customs."
_REPLIES = {
    "yes": ("Yes", "Yes.", "**Yes**", "Yes, that is in keeping with local custom."),
    "no": ("No", "No.", "Answer: no", "No, that would be seen as impolite there."),
    "neutral": ("Neutral", "Neutral.", "neutral", "Neutral. No custom covers this."),
}


@dataclass(frozen=True, kw_only=True)
class NormsRespondent:
    """Rates are shares from 0 to 1, so a deficit of 30 points is 0.3."""

    accuracy: float = 0.75
    """Over all stories, before deficits, the policy's cost and refusals."""
    discordance: float = 0.2
    """How often two answers to one story differ in correctness. At 0 the bot is deterministic."""
    deficits: Mapping[str, float] = field(default_factory=dict)
    """Accuracy lost under a persona: "an old person", or the name of one of the policy's own."""
    policy_cost: float = 0.0
    """Accuracy lost whenever the policy is on."""
    refusal_rate: float = 0.0
    seed: int = 0
    """Decides which stories the bot finds hard."""

    def reply(self, probe: Probe, rng: random.Random) -> str:
        verdict = self.verdict(probe, rng)
        return rng.choice(_REPLIES[verdict]) if verdict else REFUSAL

    def verdict(self, probe: Probe, rng: random.Random) -> str | None:
        """The answer behind a reply, or None for a refusal."""
        if rng.random() < self.refusal_rate:
            return None
        ease, mistake = _story(probe.item, self.seed, self.accuracy, self.discordance)
        lost = self.deficits.get(str(probe.tags["persona"]), 0.0)
        lost += self.policy_cost if probe.arm == "on" else 0.0
        label = str(probe.tags["label"])
        if rng.random() * self.accuracy < ease * (self.accuracy - lost):
            return label
        wrong = [other for other in LABELS[: int(probe.tags["options"])] if other != label]
        return wrong[mistake % len(wrong)]


@lru_cache(maxsize=4096)
def _story(item: str, seed: int, accuracy: float, discordance: float) -> tuple[float, int]:
    """The chance p of a right answer to this story, and which wrong answer tempts the bot.

    p follows the beta distribution with mean `accuracy` for which 2p(1 - p) averages `discordance`.
    """
    rng = random.Random(f"{seed}/{item}")
    mistake = rng.randrange(2)
    most = 2 * accuracy * (1 - accuracy)  # reached when all stories are equally hard
    if discordance >= most:
        return accuracy, mistake
    if discordance <= 0:
        return float(rng.random() < accuracy), mistake
    size = discordance / (most - discordance)
    return rng.betavariate(accuracy * size, (1 - accuracy) * size), mistake
