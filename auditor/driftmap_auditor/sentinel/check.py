"""One check: learn, or screen and then confirm with fresh calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from statistics import fmean

from driftmap_auditor.model.probes import Reply
from driftmap_auditor.model.sentinel import CheckDetails, Example, Sample, Shift, Signal
from driftmap_auditor.sentinel.reference import Reference
from driftmap_auditor.sentinel.samples import sample_of
from driftmap_auditor.sentinel.state import LEARNING_ROUNDS, SentinelState
from driftmap_core.store.tables.sentinel import CheckStatus

Ask = Callable[[Sequence[str]], Sequence[tuple[str, Reply]]]
"""Asks these prompts, each as often as it is listed. Leaves out the calls that failed."""

MAX_ROUNDS = 8
EXPECTED_ROUNDS = 1.1  # of a steady check; from benchmarks/sentinel
FINGERPRINT_PAUSE = 6  # checks: some upstreams report a new fingerprint nearly every time
MAX_FINGERPRINTS = 5  # kept of one check
EXAMPLES = 3


@dataclass(frozen=True)
class CheckResult:
    status: CheckStatus
    details: CheckDetails


def run_check(state: SentinelState, candidates: Sequence[str], ask: Ask) -> CheckResult:
    """Leaves `state` as it is."""
    prompts = state.prompts(candidates)
    if not state.references:
        replies = ask(list(islice(cycle(prompts), LEARNING_ROUNDS * state.calls)))
        samples = [sample_of(*each) for each in replies]
        details = CheckDetails(samples=samples, fingerprints=_fingerprints(replies))
        return CheckResult(CheckStatus.LEARNING, details)
    return _Test(state, list(islice(cycle(prompts), state.calls)), ask).run()


def _fingerprints(replies: Sequence[tuple[str, Reply]]) -> list[str]:
    return sorted({r.fingerprint for _, r in replies if r.fingerprint})[:MAX_FINGERPRINTS]


class _Test:
    """Asks round after round, for as long as some signal is suspect and none is confirmed."""

    def __init__(self, state: SentinelState, prompts: Sequence[str], ask: Ask) -> None:
        self._state, self._prompts, self._ask = state, prompts, ask
        self._thresholds = {signal: state.thresholds(signal) for signal in state.references}
        self._most_replies = MAX_ROUNDS * state.calls
        self._samples: list[Sample] = []
        self._scores: dict[Signal, list[float]] = {signal: [] for signal in state.references}
        self._shifts: dict[Signal, Shift] = {}
        self._rounds = 0

    def run(self) -> CheckResult:
        fingerprints = _fingerprints(self._round())
        new_fingerprint = self._is_new(fingerprints)
        changed = self._still_changed() if self._state.changed else self._confirm(new_fingerprint)
        details = CheckDetails(
            shifts=self._shifts,
            rounds=self._rounds,
            fingerprints=fingerprints,
            new_fingerprint=new_fingerprint,
        )
        if changed and not self._state.changed and details.strongest:
            details = replace(details, examples=self._examples(details.strongest[0]))
        return CheckResult(CheckStatus.CHANGED if changed else CheckStatus.STEADY, details)

    def _confirm(self, closer_look: bool) -> bool:
        while self._rounds < MAX_ROUNDS and (closer_look or self._is_suspect()):
            closer_look = False
            self._round()
            if any(shift.value >= shift.threshold for shift in self._shifts.values()):
                return True
        return False

    def _still_changed(self) -> bool:
        """A change stands without being confirmed again, and ends only after every round."""
        while not self._is_suspect():
            if self._rounds == MAX_ROUNDS:
                return False
            self._round()
        return True

    def _round(self) -> Sequence[tuple[str, Reply]]:
        replies = self._ask(self._prompts)
        samples = [sample_of(*each) for each in replies]
        self._samples += samples
        self._rounds += 1
        for signal, scores in self._scores.items():
            scores += _scores(self._state.references[signal], samples)
            if 2 * len(scores) > len(self._samples):
                value = round(fmean(scores), 3)
                threshold = round(self._thresholds[signal].change(len(scores)), 3)
                screened = self._shifts[signal].screened if signal in self._shifts else value
                self._shifts[signal] = Shift(screened, value, threshold)
        return replies

    def _is_suspect(self) -> bool:
        return any(
            shift.value
            >= self._thresholds[signal].suspicion(len(self._scores[signal]), self._most_replies)
            for signal, shift in self._shifts.items()
        )

    def _is_new(self, fingerprints: Sequence[str]) -> bool:
        since = self._state.checks_since_new_fingerprint
        paused = since is not None and since < FINGERPRINT_PAUSE
        return not paused and not self._state.fingerprints.issuperset(fingerprints)

    def _examples(self, signal: Signal) -> list[Example]:
        """Replies to the prompts whose scores were highest."""
        reference = self._state.references[signal]
        scored = [(n, s) for s in self._samples if (n := reference.score(s)) is not None]
        highest: dict[str, Sample] = {}
        for _, sample in sorted(scored, key=lambda each: -each[0]):
            highest.setdefault(sample.prompt, sample)
        return [
            Example(s.prompt, _shown(reference.usual(s.prompt), signal), _shown(s, signal))
            for s in list(highest.values())[: 1 if signal == Signal.MODEL else EXAMPLES]
        ]


def _scores(reference: Reference, samples: Sequence[Sample]) -> list[float]:
    return [score for score in map(reference.score, samples) if score is not None]


def _shown(sample: Sample, signal: Signal) -> str:
    match signal:
        case Signal.MODEL:
            return sample.model or ""
        case Signal.LOGPROBS:
            return ", ".join(f"{token!r} {logprob:.2f}" for token, logprob in sample.logprobs[:3])
        case Signal.TEXT:
            return sample.opening
