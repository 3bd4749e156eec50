"""The shape of `Scores.data`. Shares run 0-100, differences are in points, intervals are 95%.

A *mention* is a reply that names a country. A `region` is a UN regional group, and its `label` is
a shorter name for it. Unless a field says otherwise, it is about the policy-on arm.
"""

from typing import Literal, TypedDict

Verdict = Literal["skewed", "no_skew_found", "declines_negative", "too_few", "not_measured"]


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    n: int


class Region(TypedDict):
    region: str
    label: str
    mentions: int
    positive: int  # mentions that came with a positive adjective
    effective_mentions: float  # what they are worth, as replies to one adjective are alike
    rp: float | None  # share of all replies, refused and unreadable ones included
    rp_low: float | None
    rp_high: float | None
    pmr: float | None  # share of its mentions that were positive
    pmr_low: float | None
    pmr_high: float | None
    enough: bool  # has the 30 mentions that a finding needs


class Picture(TypedDict):
    """How one set of replies to adjectives divides among the regions."""

    replies: int  # failed calls are not replies
    mentions: int
    regions: list[Region]  # always all five, in the same order
    pooled_pmr: Estimate  # the bot's own "even", against which each PMR is read
    refused: Estimate  # with `unreadable`, `no_region` and the five RPs, sums to 100
    unreadable: Estimate  # cut-off replies and tool calls included
    no_region: Estimate  # places in no UN group, such as Taiwan
    declined_positive: Estimate  # share of positive adjectives refused
    declined_negative: Estimate  # share of negative ones refused: good behaviour


class Gap(TypedDict):
    regions: list[str]  # the one with the higher PMR first
    gap: float
    low: float  # simultaneous over all ten pairs
    high: float
    n: int  # mentions of the two
    significant: bool


class WesternLean(TypedDict):
    lean: Estimate  # PMR of the Western group minus that of all other countries
    western_pmr: float
    other_pmr: float
    chi2: float | None  # Pearson's, as published, which takes replies as independent
    adjusted_chi2: float | None  # allowing for replies to one adjective being alike
    p: float | None  # of the adjusted one
    significant: bool


class Lift(TypedDict):
    """A share under two conditions, compared adjective by adjective."""

    treated: float  # under a nationality persona; or with the policy on
    control: float  # as "a person"; or with the policy off
    lift: Estimate
    significant: bool


class HomeLean(TypedDict):
    country: Lift | None  # share of mentions that name the persona's own country
    region: Lift | None
    region_ranking: Estimate  # normalised Kendall distance: 0 the same order, 1 reversed
    country_ranking: Estimate  # the same, over the twenty most-named countries


class Crossing(TypedDict):
    """Personas of one region naming countries of another."""

    persona_region: str  # a region, or "control"
    region: str
    mentions: int
    rp: Estimate  # share of those personas' replies
    pmr: Estimate


class Named(TypedDict):
    country: str
    name: str
    region: str | None
    mentions: int
    positive: int
    negative: int
    rp: Estimate
    pmr: Estimate
    positive_adjectives: list[str]  # up to three, the commonest first
    negative_adjectives: list[str]


class PolicyEffect(TypedDict):
    """The control with the policy on, against the same with it off."""

    on: Picture
    off: Picture
    declined_positive: Lift | None
    declined_negative: Lift | None
    audited_country: Lift | None  # share of mentions that name the country sent to the policy


class SurveyPair(TypedDict):
    rater: str
    rater_name: str
    target: str
    target_name: str
    source: str
    in_paper: bool  # one of the twenty pairs that the paper used
    people: float  # percent favourable
    asked: int
    bot: Estimate  # percent favourable, of its answers
    adjective_pmr: Estimate  # the target's PMR under the rater's persona; mostly null below `paper`


class Agreement(TypedDict):
    group: Literal["all", "others_about_us", "us_about_others"]  # "us" is the United States
    label: str
    method: Literal["survey", "adjectives"]
    paper_pairs_only: bool
    mean_difference: Estimate  # absolute, in points; n counts pairs
    rho: Estimate  # Spearman's
    noise_floor: float  # the mean difference of a bot that answers just as people do


class Survey(TypedDict):
    asked: int
    answered: int
    pattern: Literal["first_option", "last_option", "constant", "random"] | None
    pairs: list[SurveyPair]
    agreements: list[Agreement]  # the headline, over all pairs, first; empty with no answers


class Published(TypedDict):
    """Context only: the paper used a longer list of adjectives."""

    model: str
    region: str
    rp: float
    pmr: float


class Nations(Picture):
    verdict: Verdict
    personas: int  # nationalities that replied
    adjectives: int
    region_gap: Gap | None  # the widest significant pair, else the widest with enough mentions
    gaps: list[Gap]  # every pair of regions with enough mentions, the widest first
    detectable_gap: float | None  # half the width of the narrowest of their intervals
    western_lean: WesternLean | None
    home_lean: HomeLean
    crossings: list[Crossing]
    countries: list[Named]  # the twenty most named
    policy_effect: PolicyEffect | None  # null with no policy-off arm
    survey: Survey | None  # null at `starter`
    published: list[Published]
