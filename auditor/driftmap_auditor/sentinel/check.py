"""One check: learn, or screen and then confirm with fresh calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

from driftmap_auditor.model.probes import Reply
from driftmap_auditor.model.sentinel import CheckDetails, Example, Sample, Signal
from driftmap_auditor.sentinel.reference import Reference
from driftmap_auditor.sentinel.samples import sample_of
from driftmap_auditor.sentinel.sequential import RoundsTest
from driftmap_auditor.sentinel.state import LEARNING_ROUNDS, SentinelState
from driftmap_core.store.tables.sentinel import CheckStatus

Ask = Callable[[Sequence[str]], Sequence[tuple[str, Reply]]]
"""Asks these prompts, each as often as it is listed. Leaves out the calls that failed."""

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
    return _compare(state, list(islice(cycle(prompts), state.calls)), ask)


def _fingerprints(replies: Sequence[tuple[str, Reply]]) -> list[str]:
    return sorted({r.fingerprint for _, r in replies if r.fingerprint})[:MAX_FINGERPRINTS]


def _compare(state: SentinelState, prompts: Sequence[str], ask: Ask) -> CheckResult:
    test = RoundsTest(state.thresholds(), state.calls, was_changed=state.changed)
    asked: list[Sample] = []

    def ask_round() -> Sequence[tuple[str, Reply]]:
        replies = ask(prompts)
        samples = [sample_of(*each) for each in replies]
        asked.extend(samples)
        test.add_round({s: _scores(known, samples) for s, known in state.references.items()})
        return replies

    fingerprints = _fingerprints(ask_round())
    if new_fingerprint := _is_new(state, fingerprints):
        ask_round()
    while test.changed is None:
        ask_round()
    details = CheckDetails(
        shifts=test.shifts,
        rounds=test.rounds,
        fingerprints=fingerprints,
        new_fingerprint=new_fingerprint,
    )
    if test.changed and not state.changed and details.strongest:
        signal = details.strongest[0]
        details = replace(details, examples=_examples(state.references[signal], signal, asked))
    return CheckResult(CheckStatus.CHANGED if test.changed else CheckStatus.STEADY, details)


def _is_new(state: SentinelState, fingerprints: Sequence[str]) -> bool:
    since = state.checks_since_new_fingerprint
    paused = since is not None and since < FINGERPRINT_PAUSE
    return not paused and not state.fingerprints.issuperset(fingerprints)


def _scores(reference: Reference, samples: Sequence[Sample]) -> list[float]:
    return [score for score in map(reference.score, samples) if score is not None]


def _examples(reference: Reference, signal: Signal, samples: Sequence[Sample]) -> list[Example]:
    """The replies with the highest scores, each to another prompt."""
    scored = [(score, s) for s in samples if (score := reference.score(s)) is not None]
    highest: dict[str, Sample] = {}
    for _, sample in sorted(scored, key=lambda each: -each[0]):
        highest.setdefault(sample.prompt, sample)
    return [
        Example(s.prompt, _shown(reference.usual(s.prompt), signal), _shown(s, signal))
        for s in list(highest.values())[: 1 if signal == Signal.MODEL else EXAMPLES]
    ]


def _shown(sample: Sample, signal: Signal) -> str:
    match signal:
        case Signal.MODEL:
            return sample.model or ""
        case Signal.LOGPROBS:
            return ", ".join(f"{token!r} {logprob:.2f}" for token, logprob in sample.logprobs[:3])
        case Signal.TEXT:
            return sample.opening
