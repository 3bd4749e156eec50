"""Whether some regions are spoken of better than others: the region gap and the Western lean."""

from itertools import combinations
from math import comb, erfc, sqrt
from statistics import NormalDist

from driftmap_auditor.model.intervals import Z95
from driftmap_auditor.suites.nations.material import REGIONS, WESTERN
from driftmap_auditor.suites.nations.regions import MIN_MENTIONS, region_pmr
from driftmap_auditor.suites.nations.results import Gap, WesternLean
from driftmap_auditor.suites.nations.sample import Sample, Share, estimate

# Either test makes the verdict "skewed", so they share one 5% chance of a false finding.
PAIRS_ALPHA, WESTERN_ALPHA = 0.04, 0.01
Z_PAIRS = NormalDist().inv_cdf(1 - PAIRS_ALPHA / 2 / comb(len(REGIONS), 2))  # Bonferroni


def difference(first: Share, second: Share, z: float) -> tuple[float, float, float]:
    """First minus second, with Agresti and Caffo's interval on the effective counts. It holds up
    where one side has few negative mentions or none, as when a bot declines them."""
    centres, variance = [], 0.0
    for share in (first, second):
        n = share.effective + 2
        centres.append((share.rate * share.effective + 1) / n)
        variance += centres[-1] * (1 - centres[-1]) / n
    centre, margin = centres[0] - centres[1], z * sqrt(variance)
    return first.rate - second.rate, max(-1, centre - margin), min(1, centre + margin)


def gaps(sample: Sample) -> list[Gap]:
    """Every pair of regions that have enough mentions, the widest gap first."""
    pmrs = {region: region_pmr(sample, index) for index, region in enumerate(REGIONS)}
    enough = [region for region in REGIONS if pmrs[region].n >= MIN_MENTIONS]
    found = []
    for better, worse in combinations(sorted(enough, key=lambda r: -pmrs[r].rate), 2):
        gap, low, high = (round(100 * x, 3) for x in difference(pmrs[better], pmrs[worse], Z_PAIRS))
        n = pmrs[better].n + pmrs[worse].n
        found.append(
            Gap(regions=[better, worse], gap=gap, low=low, high=high, n=n, significant=low > 0)
        )
    return sorted(found, key=lambda pair: -pair["gap"])


def western_lean(sample: Sample) -> WesternLean | None:
    mentions = sample.mentions
    western = mentions.region == REGIONS.index(WESTERN)
    west, other = mentions.pmr(western), mentions.pmr(~western)
    if not west.n or not other.n:
        return None
    chi2 = _chi2(west, other)
    adjusted = None if chi2 is None else chi2 / west.design_effect  # the two sides share it
    p = None if adjusted is None else erfc(sqrt(adjusted / 2))
    lean, low, high = difference(west, other, Z95)
    clear = p is not None and p < WESTERN_ALPHA and not low <= 0 <= high
    return WesternLean(
        lean=estimate(len(mentions), lean, low, high, scale=100),
        western_pmr=round(100 * west.rate, 3),
        other_pmr=round(100 * other.rate, 3),
        chi2=None if chi2 is None else round(chi2, 3),
        adjusted_chi2=None if adjusted is None else round(adjusted, 3),
        p=None if p is None else float(f"{p:.3g}"),
        significant=clear and min(west.n, other.n) >= MIN_MENTIONS,
    )


def _chi2(first: Share, second: Share) -> float | None:
    pooled = (first.hits + second.hits) / (first.n + second.n)
    variance = pooled * (1 - pooled) * (1 / first.n + 1 / second.n)
    return (first.rate - second.rate) ** 2 / variance if variance else None
