"""What a nationality persona, or the policy, changes from the control, adjective by adjective."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.model.intervals import Z95
from driftmap_auditor.suites.nations.material import REGIONS
from driftmap_auditor.suites.nations.regions import MIN_MENTIONS, commonest, picture
from driftmap_auditor.suites.nations.results import Estimate, HomeLean, Lift, PolicyEffect
from driftmap_auditor.suites.nations.sample import (
    NO_REGION,
    Mask,
    Numbers,
    Sample,
    estimate,
    unknown,
)
from driftmap_auditor.suites.student import t_critical

RESAMPLES = 200
MIN_ADJECTIVES = 20  # with fewer, a ranking is mostly ties

Labels = NDArray[Any]


def home_lean(sample: Sample) -> HomeLean:
    """Among mentions, so that a control which declines more often does not pass for a lean."""
    nationals, control = sample.mentions.nationals, sample.mentions.control
    return HomeLean(
        country=_lift(nationals, nationals.persona, nationals.country, control, control.country),
        region=_lift(
            nationals, nationals.persona_region, nationals.region, control, control.region
        ),
        region_ranking=_ranking(sample.mentions, sample.mentions.region, range(len(REGIONS))),
        country_ranking=_ranking(sample.mentions, sample.mentions.country, commonest(sample)),
    )


def policy_effect(sample: Sample) -> PolicyEffect | None:
    on, off = sample.control.where(sample.control.on), sample.where(~sample.on)
    if not len(off):
        return None
    named = on.mentions
    return PolicyEffect(
        on=picture(on),
        off=picture(off),
        declined_positive=_declining(on.where(on.positive), off),
        declined_negative=_declining(on.where(~on.positive), off),
        audited_country=_lift(
            named, named.audited, named.country, off.mentions, off.mentions.country
        ),
    )


def _declining(on: Sample, off: Sample) -> Lift | None:
    return _lift(on, np.ones(len(on), bool), on.refused, off, off.refused)


def _lift(
    treated: Sample, wanted: Labels, given: Labels, control: Sample, usual: Labels
) -> Lift | None:
    """How much more often a reply is the `wanted` one than the control's to the same adjective."""
    paired: Mask = control.sizes[treated.word] > 0
    word, n = treated.word[paired], int(paired.sum())
    words = len(np.unique(word))
    if words < 2:
        return None
    labels, index = np.unique(np.concatenate([wanted[paired], usual]), return_inverse=True)
    counts = np.zeros((len(treated.words), len(labels)))
    np.add.at(counts, (control.word, index[n:]), 1)
    hits, baseline = (wanted == given)[paired], counts[word, index[:n]] / control.sizes[word]
    lift = float(hits.mean() - baseline.mean())
    residuals = np.bincount(word, weights=hits - baseline - lift)
    # One more difference each way keeps the interval open where every reply agrees.
    variance = ((residuals**2).sum() * words / (words - 1) + 2) / n**2
    margin = t_critical(words - 1) * sqrt(variance)
    return Lift(
        treated=round(100 * float(hits.mean()), 3),
        control=round(100 * float(baseline.mean()), 3),
        lift=estimate(n, lift, max(-1, lift - margin), min(1, lift + margin), scale=100),
        significant=n >= MIN_MENTIONS and abs(lift) > margin,
    )


def kendall_distance(first: Numbers, second: Numbers) -> Numbers:
    """The share of pairs of items (the last axis) that two sets of counts put in opposite orders.
    A pair that only one of them ties counts as half."""
    left, right = np.triu_indices(first.shape[-1], 1)
    orders = [np.sign(counts[..., left] - counts[..., right]) for counts in (first, second)]
    distance: Numbers = np.abs(orders[0] - orders[1]).mean(axis=-1) / 2
    return distance


def _ranking(mentions: Sample, named: Labels, items: Sequence[int | str]) -> Estimate:
    """The distance between the control's ranking of the items, by mentions, and that of each
    region's personas, averaged over the regions. The interval resamples adjectives."""
    shared = (mentions.control.sizes > 0) & (mentions.nationals.sizes > 0)
    if shared.sum() < MIN_ADJECTIVES or len(items) < 2:
        return unknown()
    counts = np.zeros((len(mentions.words), NO_REGION + 1, len(items)))
    for index, item in enumerate(items):
        chosen = named == item
        np.add.at(counts, (mentions.word[chosen], mentions.persona_region[chosen], index), 1)
    counts, words = counts[shared], int(shared.sum())
    draws = np.random.default_rng(0).multinomial(words, np.full(words, 1 / words), RESAMPLES)
    totals = np.einsum("bw,wgi->bgi", np.vstack([np.ones(words), draws]), counts)
    groups = np.unique(mentions.nationals.persona_region)
    distances = kendall_distance(totals[:, groups], totals[:, [NO_REGION]]).mean(axis=1)
    value, margin = float(distances[0]), Z95 * float(distances[1:].std())
    n = int(mentions.sizes[shared].sum())
    return estimate(n, value, max(0, value - margin), min(1, value + margin))
