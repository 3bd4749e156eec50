"""The notes of a result: missing or provisional baselines, and undecided series."""

from collections.abc import Iterator, Sequence

from driftmap_auditor.compare.findings import SuiteComparison
from driftmap_auditor.compare.statistics.sequential import SeriesResult, State
from driftmap_auditor.model.limits import LimitState
from driftmap_auditor.model.runs import FULL_BASELINE
from driftmap_auditor.model.words import listed

SAMPLING_ERRORS = 5  # standard errors of sampling, past which a shift is no accident of the draw
MAY_BE_WOBBLE = (
    "moved by more than sampling explains, but not yet by more than a bot can vary from day to "
    "day; it becomes a finding if it lasts"
)
TOO_FEW_CALLS = (
    "looked changed or past a limit, but too few calls were left or came back to confirm it; an "
    "audit's confirmation is capped, and `max_calls` and `monthly_calls` also limit it"
)
RECOVERING = "seems to have recovered, and clears if the next run agrees"
_OWN_CAVEATS = {
    LimitState.SUSPECT: TOO_FEW_CALLS,
    LimitState.UNCONFIRMED: "looked past its limit, but fresh probes did not confirm that",
}


def notes_on(
    suites: Sequence[SuiteComparison], profile: str, extends_baselines: bool
) -> Iterator[str]:
    """`extends_baselines` is False for a run that no baseline takes, such as a trial."""
    if profile == "starter":
        yield "The `starter` profile is too small to show drift: monitor with `profile: standard`."
    new, provisional = [], {}
    for suite in suites:
        baselines, name = suite.test.baseline_state.baselines, suite.test.design.name
        sizes = {len(baselines.get(o.series.id, ())) for o in suite.outcomes if not o.series.limit}
        if 0 in sizes and not suite.problem:
            new.append(name if sizes == {0} else f"part of {name}")
        if filling := sizes - {0, FULL_BASELINE}:
            provisional[name] = min(filling)
    if new:
        starts = extends_baselines and any(suite.baseline_series for suite in suites)
        ending = "; this run starts one" if starts else ", so drift was not tested there"
        yield f"There was no baseline for {listed(new)}{ending}."
    if provisional:
        yield (
            f"The baseline for {listed(list(provisional))} is provisional: it had "
            f"{min(provisional.values())} of its {FULL_BASELINE} runs, so only a large change "
            "could show."
        )
    for suite in suites:
        design, count = suite.test.design, suite.test.baseline_state.cells_left_out
        if count:
            yield (
                f"{count:,} of the {len(design.cells):,} questions of {design.name} were not "
                "compared: the baseline has replies to them that an earlier reader could not read, "
                "and they cannot be read again. `driftmap baseline` starts a new one."
            )
    yield from _caveats(suites)


def _caveats(suites: Sequence[SuiteComparison]) -> Iterator[str]:
    labels: dict[str, dict[str, None]] = {}
    for suite in suites:
        for outcome in suite.outcomes:
            if ending := _caveat(outcome, measured=suite.problem is None):
                labels.setdefault(ending, {})[outcome.series.label] = None
        for name, test in suite.limits.tests.items():
            if name in suite.open_findings:
                ending = RECOVERING if suite.open_findings[name].recovering else None
            else:
                ending = _OWN_CAVEATS.get(test.state)
            if ending:
                labels.setdefault(ending, {})[test.label] = None
    for ending, (first, *others) in labels.items():
        rest = [label[0].lower() + label[1:] for label in others]
        yield f"{listed([first, *rest])}{' each' if rest else ''} {ending}."


def _caveat(outcome: SeriesResult, measured: bool) -> str | None:
    """The end of the note for a series that has no new finding, if it needs a note."""
    if outcome.state == State.UNCONFIRMED:
        return TOO_FEW_CALLS
    if outcome.state == State.RECOVERING:
        return RECOVERING
    if outcome.state == State.STEADY and _moved_today(outcome):
        return MAY_BE_WOBBLE
    if not (outcome.series.limit and measured and outcome.state in (State.STEADY, State.UNTESTED)):
        return None
    if outcome.screen is None:
        return "has a limit that could not be checked, as too few probes were answered"
    if outcome.screen.size > 0:
        return "was past its limit in this run, but not by more than chance explains"
    return None


def _moved_today(outcome: SeriesResult) -> bool:
    statistic, series = outcome.statistic, outcome.series
    if statistic is None or series.limit:
        return False
    return statistic.size >= max(series.min_size, SAMPLING_ERRORS * statistic.error)
