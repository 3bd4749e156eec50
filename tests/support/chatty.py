"""A bot that answers any prompt, for the sentinel: in process, or as a `ScriptedBot` script."""

import math
import random
from dataclasses import dataclass, field

from driftmap_auditor.model.probes import Reply
from tests.support.bot import completion

WORDS = ["we", "can", "help", "with", "that", "your", "claim", "today", "yes", "sorry", "not", "it"]


@dataclass(kw_only=True)
class ChattyBot:
    """Its replies depend on the prompt and `version`, and on chance if it has several of each."""

    version: int = 1
    variants: int = 1
    model: str = "chatty"
    fingerprint: str | None = None
    policy: str | None = None
    confidence: float | None = None
    """The probability of its first token, if it gives log probabilities."""
    calls: int = 0
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    def say(self, prompt):
        rng = random.Random(f"{prompt} {self.version} {self.rng.randrange(self.variants)}")
        return " ".join(rng.choices(WORDS, k=9))

    def reply(self, prompt):
        sure = self.confidence
        return Reply(
            text=self.say(prompt),
            model=self.model,
            fingerprint=self.fingerprint,
            policy=self.policy,
            logprobs=(("a", math.log(sure)), ("b", math.log(1 - sure))) if sure else (),
            prompt_tokens=1000,
            completion_tokens=10,
        )

    def answer(self, prompts):
        return [(prompt, self.reply(prompt)) for prompt in prompts]

    def ask(self, probes, save):
        self.calls += len(probes)
        save([(probe, self.reply(probe.user)) for probe in probes])

    def script(self, request):
        """Leaves the suites' probes and the delivery check to the scripted bot."""
        if request.probe or "DM-" in request.text("system"):
            return None
        reply = self.reply(request.body["messages"][-1]["content"])
        body = completion(reply.text, model="scripted-1") | {"system_fingerprint": self.fingerprint}
        if reply.logprobs and request.body.get("logprobs"):
            top = [{"token": token, "logprob": value} for token, value in reply.logprobs]
            body["choices"][0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        return body
