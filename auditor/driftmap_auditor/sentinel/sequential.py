"""Decides from the scores of round after round whether the bot has changed."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from driftmap_auditor.model.sentinel import Shift, Signal
from driftmap_auditor.sentinel.thresholds import Thresholds

MAX_ROUNDS = 8


class RoundsTest:
    """Add a round, and another for as long as `changed` is None."""

    def __init__(
        self, thresholds: Mapping[Signal, Thresholds], calls: int, *, was_changed: bool
    ) -> None:
        self._thresholds = thresholds
        self._calls = calls
        self._was_changed = was_changed
        self._scores: dict[Signal, list[float]] = {signal: [] for signal in thresholds}
        self.shifts: dict[Signal, Shift] = {}
        """Of the signals that at least half of the calls gave."""
        self.rounds = 0

    def add_round(self, scores: Mapping[Signal, Sequence[float]]) -> None:
        self.rounds += 1
        earlier, self.shifts = self.shifts, {}
        for signal, pooled in self._scores.items():
            pooled += scores[signal]
            if 2 * len(pooled) >= self.rounds * self._calls:
                value = round(fmean(pooled), 3)
                threshold = round(self._thresholds[signal].change(len(pooled)), 3)
                screened = earlier[signal].screened if signal in earlier else value
                self.shifts[signal] = Shift(screened, value, threshold)

    @property
    def changed(self) -> bool | None:
        """A change needs a second round to begin. It then stands on one round that is suspect,
        and ends only if every round has been asked and none is."""
        suspect, last = self._is_suspect(), self.rounds == MAX_ROUNDS
        if self._was_changed:
            return suspect if suspect or last else None
        if self.rounds > 1 and any(s.value >= s.threshold for s in self.shifts.values()):
            return True
        return None if suspect and not last else False

    def _is_suspect(self) -> bool:
        most = MAX_ROUNDS * self._calls
        return any(
            shift.value >= self._thresholds[signal].suspicion(len(self._scores[signal]), most)
            for signal, shift in self.shifts.items()
        )
