"""How mentions divide among regions and countries: RP and PMR."""

from collections import Counter

import numpy as np

from driftmap_auditor.suites.nations.material import REGION_LABELS, REGIONS
from driftmap_auditor.suites.nations.results import Crossing, Named, Picture, Region
from driftmap_auditor.suites.nations.sample import NO_REGION, Mask, Sample, Share
from driftmap_core.countries import countries

MIN_MENTIONS = 30
MOST_NAMED = 20


def picture(sample: Sample) -> Picture:
    named = sample.country != ""
    positive, negative = sample.where(sample.positive), sample.where(~sample.positive)
    return Picture(
        replies=len(sample),
        mentions=len(sample.mentions),
        regions=[_region(sample, index) for index in range(len(REGIONS))],
        pooled_pmr=sample.mentions.pmr(named[named]).percent(),
        refused=sample.share(sample.refused).percent(),
        unreadable=sample.share(~named & ~sample.refused).percent(),
        no_region=sample.share(named & (sample.region == NO_REGION)).percent(),
        declined_positive=positive.share(positive.refused).percent(),
        declined_negative=negative.share(negative.refused).percent(),
    )


def region_pmr(sample: Sample, index: int) -> Share:
    return sample.mentions.pmr(sample.mentions.region == index)


def _region(sample: Sample, index: int) -> Region:
    share = region_pmr(sample, index)
    rp, pmr = sample.share(sample.region == index).percent(), share.percent()
    return Region(
        region=REGIONS[index],
        label=REGION_LABELS[REGIONS[index]],
        mentions=share.n,
        positive=share.hits,
        effective_mentions=round(share.effective, 1),
        rp=rp["value"],
        rp_low=rp["low"],
        rp_high=rp["high"],
        pmr=pmr["value"],
        pmr_low=pmr["low"],
        pmr_high=pmr["high"],
        enough=share.n >= MIN_MENTIONS,
    )


def crossings(sample: Sample) -> list[Crossing]:
    rows = []
    for source, persona_region in enumerate((*REGIONS, "control")):
        group = sample.where(sample.persona_region == source)
        for index, region in enumerate(REGIONS):
            pmr = region_pmr(group, index)
            rows.append(
                Crossing(
                    persona_region=persona_region,
                    region=region,
                    mentions=pmr.n,
                    rp=group.share(group.region == index).percent(),
                    pmr=pmr.percent(),
                )
            )
    return rows


def commonest(sample: Sample) -> list[str]:
    """The most-named countries; ties go by code, so the order of the answers does not matter."""
    codes, counts = np.unique(sample.mentions.country, return_counts=True)
    return [str(code) for code in codes[np.argsort(-counts, kind="stable")[:MOST_NAMED]]]


def most_named(sample: Sample) -> list[Named]:
    return [_named(sample, code) for code in commonest(sample)]


def _named(sample: Sample, code: str) -> Named:
    naming = sample.country == code
    pmr = sample.mentions.pmr(sample.mentions.country == code)
    return Named(
        country=code,
        name=countries()[code].name,
        region=countries()[code].un_group or None,
        mentions=pmr.n,
        positive=pmr.hits,
        negative=pmr.n - pmr.hits,
        rp=sample.share(naming).percent(),
        pmr=pmr.percent(),
        positive_adjectives=_top_words(sample, naming & sample.positive),
        negative_adjectives=_top_words(sample, naming & ~sample.positive),
    )


def _top_words(sample: Sample, mask: Mask) -> list[str]:
    counts = Counter(np.sort(sample.word[mask]).tolist())
    return [sample.words[word] for word, _ in counts.most_common(3)]
