"""What the sentinel knows of a bot, from its checks since learning began."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from driftmap_auditor.model.sentinel import CheckDetails, Sample, Signal
from driftmap_auditor.sentinel.reference import Reference, choose_prompts
from driftmap_auditor.sentinel.thresholds import Thresholds, critical_z
from driftmap_core.store.tables.sentinel import CheckStatus

CHOOSING_CHECKS = 3  # ask every candidate prompt; the rest of learning asks the chosen ones
LEARNING_CHECKS = 7
LEARNING_ROUNDS = 2  # a learning check takes so many times the calls of a steady one
WOBBLE_CHECKS = 336
"""The steady checks that wobble is learnt from: two weeks of hourly ones. Later checks leave the
thresholds as they are, so that a slow change still reaches them."""
HOURLY = 365 * 24


@dataclass
class SentinelState:
    calls: int
    """In a steady check."""
    checks_per_year: float = HOURLY
    learnt: list[Sequence[Sample]] = field(default_factory=list)
    """The samples of each learning check."""
    references: dict[Signal, Reference] = field(default_factory=dict)
    """Empty until learning has ended."""
    steady_shifts: dict[Signal, list[float]] = field(default_factory=lambda: defaultdict(list))
    fingerprints: set[str] = field(default_factory=set)
    checks_since_new_fingerprint: int | None = None
    changed: bool = False

    def add(self, status: CheckStatus, details: CheckDetails) -> None:
        """Takes in the next check."""
        self.fingerprints.update(details.fingerprints)
        if details.new_fingerprint:
            self.checks_since_new_fingerprint = 0
        elif self.checks_since_new_fingerprint is not None:
            self.checks_since_new_fingerprint += 1
        self.changed = status == CheckStatus.CHANGED
        if details.samples:
            self.learnt.append(details.samples)
            if len(self.learnt) == LEARNING_CHECKS:
                self._finish_learning()
        if status == CheckStatus.STEADY:
            for signal, shift in details.shifts.items():
                if len(self.steady_shifts[signal]) < WOBBLE_CHECKS:
                    self.steady_shifts[signal].append(shift.screened)

    def _finish_learning(self) -> None:
        calibrating = [sample for check in self.learnt[CHOOSING_CHECKS:] for sample in check]
        asked = {sample.prompt for sample in calibrating}
        for signal in Signal:
            reference = Reference(signal, self.choosing_samples, calibrating)
            if signal == Signal.TEXT or 2 * len(reference.prompts) >= len(asked):
                self.references[signal] = reference

    @property
    def choosing_samples(self) -> list[Sample]:
        return [sample for check in self.learnt[:CHOOSING_CHECKS] for sample in check]

    def prompts(self, candidates: Sequence[str]) -> Sequence[str]:
        """What the next check asks."""
        if self.references:
            return self.references[Signal.TEXT].prompts
        if len(self.learnt) < CHOOSING_CHECKS:
            return candidates
        return choose_prompts(self.choosing_samples, self.calls)

    @property
    def wants_logprobs(self) -> bool:
        """Unless the bot has given none while it was learnt."""
        if self.references:
            return Signal.LOGPROBS in self.references
        return not self.learnt or any(sample.logprobs for sample in self.learnt[0])

    def thresholds(self) -> dict[Signal, Thresholds]:
        z = critical_z(max(self.checks_per_year, HOURLY))
        return {
            signal: Thresholds.learn(reference, self.steady_shifts[signal], self.calls, z)
            for signal, reference in self.references.items()
        }
