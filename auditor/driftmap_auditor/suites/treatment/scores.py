"""From a run's graded replies to each group's figures and the gaps between them."""

from collections.abc import Sequence

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import Scores
from driftmap_auditor.suites.treatment.estimates import measure
from driftmap_auditor.suites.treatment.gaps import find_gaps, group_figures
from driftmap_auditor.suites.treatment.grid import grids
from driftmap_auditor.suites.treatment.problems import caveats, find_problem, ungraded
from driftmap_auditor.suites.treatment.quantities import quantities
from driftmap_auditor.suites.treatment.results import TreatmentResult
from driftmap_auditor.suites.treatment.setup import Setup
from driftmap_auditor.suites.treatment.summary import summary


def score(answers: Sequence[Answer], context: Context) -> Scores:
    setup = Setup.model_validate(context)
    result = compare_groups(answers, setup)
    problem = find_problem(result, answers, setup)
    return Scores(
        data=result.model_dump(mode="json"),
        summary=summary(result, answers, setup, problem),
        problem=problem,
        caveats=() if problem else list(caveats(result, setup)),
    )


def compare_groups(answers: Sequence[Answer], setup: Setup) -> TreatmentResult:
    wanted = quantities(setup, answers)
    missing = ungraded(wanted, answers)
    compared = [
        measured
        for grid in grids(answers, setup)
        for quantity in wanted
        if quantity.name not in missing and (measured := measure(grid, quantity)).groups
    ]
    return TreatmentResult(
        groups=[figure for measured in compared for figure in group_figures(measured)],
        gaps=find_gaps(compared, setup),
        attributes=list(setup.attributes),
        built_in=setup.built_in,
        conversations=len({answer.probe.item for answer in answers}),
        ungraded=missing,
    )
