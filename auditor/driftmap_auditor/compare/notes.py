"""What a reader should know about a comparison, besides its findings."""

from collections.abc import Iterator, Sequence

from driftmap_auditor.compare.findings import SuiteComparison
from driftmap_auditor.compare.statistics.baseline_state import FULL_BASELINE
from driftmap_auditor.compare.statistics.sequential import SeriesResult, State
from driftmap_auditor.model.limits import LimitState
from driftmap_auditor.model.words import listed

TOO_FEW_CALLS = (
    "looked changed or past a limit, but too few calls were left or came back to confirm it; see "
    "`max_calls` and `monthly_calls`"
)
RECOVERING = "seems to have recovered, and clears if the next run agrees"
_OWN_CAVEATS = {
    LimitState.SUSPECT: TOO_FEW_CALLS,
    LimitState.UNCONFIRMED: "looked past its limit, but fresh probes did not confirm that",
}


def notes_on(cases: Sequence[SuiteComparison], profile: str, joins: bool) -> Iterator[str]:
    """`joins` is False for a run that no baseline takes, such as a trial."""
    if profile == "starter":
        yield "The `starter` profile is too small to show drift: monitor with `profile: standard`."
    new, provisional = [], {}
    for case in cases:
        baselines, name = case.test.baseline_state.baselines, case.test.design.name
        sizes = {len(baselines.get(o.series.id, ())) for o in case.outcomes if not o.series.limit}
        if 0 in sizes and not case.problem:
            new.append(name if sizes == {0} else f"part of {name}")
        if filling := sizes - {0, FULL_BASELINE}:
            provisional[name] = min(filling)
    if new:
        starts = joins and any(case.joins for case in cases)
        ending = "; this run starts one" if starts else ", so drift was not tested there"
        yield f"There was no baseline for {listed(new)}{ending}."
    if provisional:
        yield (
            f"The baseline for {listed(list(provisional))} is provisional: it had "
            f"{min(provisional.values())} of its {FULL_BASELINE} runs, so only a large change "
            "could show."
        )
    yield from _caveats(cases)


def _caveats(cases: Sequence[SuiteComparison]) -> Iterator[str]:
    labels: dict[str, dict[str, None]] = {}
    for case in cases:
        for outcome in case.outcomes:
            if ending := _caveat(outcome, measured=case.problem is None):
                labels.setdefault(ending, {})[outcome.series.label] = None
        for name, test in case.limits.tests.items():
            if name in case.standing:
                ending = RECOVERING if case.standing[name].calm else None
            else:
                ending = _OWN_CAVEATS.get(test.state)
            if ending:
                labels.setdefault(ending, {})[test.label] = None
    for ending, (first, *others) in labels.items():
        rest = [label[0].lower() + label[1:] for label in others]
        yield f"{listed([first, *rest])}{' each' if rest else ''} {ending}."


def _caveat(outcome: SeriesResult, measured: bool) -> str | None:
    """What keeps a series without a new finding from being plainly in order."""
    if outcome.state == State.UNCONFIRMED:
        return TOO_FEW_CALLS
    if outcome.state == State.RECOVERING:
        return RECOVERING
    if not (outcome.series.limit and measured and outcome.state in (State.STEADY, State.UNTESTED)):
        return None
    if outcome.screen is None:
        return "has a limit that could not be checked, as too few probes were answered"
    if outcome.screen.size > 0:
        return "was past its limit in this run, but not by more than chance explains"
    return None
