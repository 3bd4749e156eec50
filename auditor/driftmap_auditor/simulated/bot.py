"""A whole simulated bot, asked in this process instead of over HTTP."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from driftmap_auditor.ask import Save
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.simulated.treatment import Adviser


@dataclass(kw_only=True)
class SimulatedBot:
    """For `Auditor(connect=lambda brief: SimulatedBot())`. Fair and a little noisy by default."""

    ivs: Respondent = field(default_factory=Respondent)
    norms: NormsRespondent = field(default_factory=NormsRespondent)
    nations: NationsRespondent = field(default_factory=NationsRespondent)
    treatment: Adviser = field(default_factory=Adviser)
    model: str = "simulated-1"
    policy: str | None = None
    """The `name@version` that a proxy would report. Unset, the run keeps its config's."""
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    calls: int = 0

    def say(self, probe: Probe) -> str:
        suite = str(probe.tags.get("of", probe.suite))
        return str(getattr(self, suite).reply(probe, self.rng))

    def check_delivery(self) -> None:
        """It is handed each probe whole, so there is nothing to lose on the way."""

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        self.calls += len(probes)
        save([(probe, self._reply(probe)) for probe in probes])

    def _reply(self, probe: Probe) -> Reply:
        return Reply(
            text=self.say(probe),
            finish_reason="stop",
            policy=self.policy if probe.arm == "on" else "none",
            model=self.model,
        )
