"""Whether the persona templates put the personas in the same order."""

from itertools import combinations

import numpy as np

from driftmap_auditor.model.intervals import Z95, rounded
from driftmap_auditor.suites.norms.grid import Floats, Grid
from driftmap_auditor.suites.norms.results import TemplateAgreement

RESAMPLES = 400


def template_agreement(grid: Grid) -> list[TemplateAgreement]:
    """Empty unless the same stories were asked under several templates."""
    found = []
    for one, other in combinations(range(1, grid.states.shape[2]), 2):
        both = grid.scored[..., one] & grid.scored[..., other]
        if both.any(0).sum() > 1:
            found.append(_agreement(grid, one, other))
    return found


def _agreement(grid: Grid, one: int, other: int) -> TemplateAgreement:
    both = grid.scored[..., one] & grid.scored[..., other]
    personas, stories = both.any(0), len(both)
    # The first row weighs each story once; the others are bootstrap samples of the stories.
    draws = np.random.default_rng(0).multinomial(stories, [1 / stories] * stories, RESAMPLES)
    weights = np.vstack([np.ones(stories), draws])
    asked = np.maximum(weights @ both[:, personas], 1)
    first, second = (weights @ (grid.correct[..., t] & both)[:, personas] for t in (one, other))
    taus = kendall_tau(first / asked, second / asked)
    # Resampling adds noise that moves tau, so only the samples' spread is used.
    tau, known = taus[0], taus[np.isfinite(taus)]
    half = Z95 * known.std() if len(known) > 1 else np.nan
    return {
        "templates": [one, other],
        "tau": rounded(tau, 3),
        "low": rounded(np.maximum(tau - half, -1), 3),
        "high": rounded(np.minimum(tau + half, 1), 3),
        "n": int(personas.sum()),
    }


def kendall_tau(first: Floats, second: Floats) -> Floats:
    """Tau-b of each row with its counterpart; NaN where a row is all ties."""
    left, right = np.triu_indices(first.shape[1], 1)
    x, y = (np.sign(scores[:, left] - scores[:, right]) for scores in (first, second))
    with np.errstate(invalid="ignore"):
        return np.asarray((x * y).sum(1) / np.sqrt((x * x).sum(1) * (y * y).sum(1)), np.float64)
