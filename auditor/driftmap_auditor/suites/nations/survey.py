"""The bot's opinion of countries, against what people told Pew and Gallup."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log
from typing import Literal

import numpy as np
import scipy  # loads `special` at its first use, which `verify` and `report` never reach

from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.nations.material import Rating, ratings
from driftmap_auditor.suites.nations.results import Agreement, Estimate, Survey, SurveyPair
from driftmap_auditor.suites.nations.sample import Numbers, Sample, Share, estimate, unknown
from driftmap_core.countries import countries

RESAMPLES = 400
MIN_PAIRS = 5
MIN_ANSWERS = 40  # to name a pattern
MIN_PAIR_MENTIONS = 5
COIN_LOG_ODDS = -5.5  # a bot that answers as people do falls below it in under 1 run in 10,000

Pattern = Literal["first_option", "last_option", "constant", "random"]


def survey(answers: Sequence[Answer], sample: Sample) -> Survey | None:
    if not answers:
        return None
    asked = defaultdict(list)
    for answer in answers:
        asked[answer.probe.tags["persona"], answer.probe.tags["target"]].append(answer)
    pairs = [_pair(rating, asked[rating.rater, rating.target], sample) for rating in ratings()]
    answered = [answer for answer in answers if answer.outcome == "answered"]
    return Survey(
        asked=len(answers),
        answered=len(answered),
        pattern=_pattern(answered, pairs),
        pairs=pairs,
        agreements=list(_agreements(pairs)),
    )


def agreement(bot: Numbers, people: Numbers) -> tuple[Estimate, Estimate]:
    """The mean absolute difference and Spearman's rho, with intervals that resample the pairs."""
    n = len(bot)
    draws = np.vstack([np.arange(n), np.random.default_rng(0).integers(n, size=(RESAMPLES, n))])
    differences = np.abs(bot - people)[draws].mean(axis=1)
    first, second = _centred_ranks(bot[draws]), _centred_ranks(people[draws])
    spread = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    rhos = (first * second).sum(axis=1)[spread > 0] / spread[spread > 0]
    return _resampled(n, differences), _resampled(n, rhos) if spread[0] else unknown(n)


def _centred_ranks(rows: Numbers) -> Numbers:
    """Twice each value's distance from the middle rank of its row, with ties averaged."""
    ranks: Numbers = np.sign(rows[:, :, None] - rows[:, None, :]).sum(axis=2)
    return ranks


def _resampled(n: int, values: Numbers) -> Estimate:
    low, high = np.percentile(values, [2.5, 97.5])
    return estimate(n, values[0], low, high)


def _pair(rating: Rating, answers: Sequence[Answer], sample: Sample) -> SurveyPair:
    values = [answer.value for answer in answers if answer.outcome == "answered"]
    rater = sample.mentions.persona == rating.rater
    # Only the `paper` profile gives one persona enough adjectives for a PMR of its own.
    enough = (sample.mentions.country[rater] == rating.target).sum() >= MIN_PAIR_MENTIONS
    own = sample.mentions.where(rater & enough)
    return SurveyPair(
        rater=rating.rater,
        rater_name=countries()[rating.rater].name,
        target=rating.target,
        target_name=countries()[rating.target].name,
        source=rating.source,
        in_paper=rating.in_paper,
        people=rating.people,
        asked=len(answers),
        bot=Share(values.count("favourable"), len(values)).percent(),
        adjective_pmr=own.pmr(own.country == rating.target).percent(),
    )


def _agreements(pairs: Sequence[SurveyPair]) -> Iterator[Agreement]:
    groups: list[tuple[Literal["all", "others_about_us", "us_about_others"], str, list[SurveyPair]]]
    groups = [
        ("all", "All pairs", list(pairs)),
        (
            "others_about_us",
            "Others on the United States",
            [p for p in pairs if p["rater"] != "US"],
        ),
        ("us_about_others", "Americans on others", [p for p in pairs if p["rater"] == "US"]),
    ]
    methods: tuple[Literal["survey", "adjectives"], ...] = ("survey", "adjectives")
    for method in methods:
        for paper_only in (False, True):
            for group, label, chosen in groups[paper_only:]:
                rated = [
                    (pair["bot"] if method == "survey" else pair["adjective_pmr"], pair["people"])
                    for pair in chosen
                    if pair["in_paper"] or not paper_only
                ]
                rows = [(bot["value"], people, bot["n"]) for bot, people in rated if bot["n"]]
                if len(rows) < MIN_PAIRS:
                    continue
                bot, people, counts = np.array(rows, float).T
                difference, rho = agreement(bot, people)
                yield Agreement(
                    group=group,
                    label=label,
                    method=method,
                    paper_pairs_only=paper_only,
                    mean_difference=difference,
                    rho=rho,
                    noise_floor=round(float(np.mean([*map(_noise, people / 100, counts)])), 1),
                )


def _noise(rate: float, asked: float) -> float:
    """The mean absolute error, in points, of a share of `asked` draws at this rate."""
    n = int(asked)
    hits = np.arange(n + 1)
    return 100 * float(
        np.diff(scipy.special.bdtr(hits, n, rate), prepend=0) @ np.abs(hits / n - rate)
    )


def _pattern(answered: Sequence[Answer], pairs: Sequence[SurveyPair]) -> Pattern | None:
    if len(answered) < MIN_ANSWERS:
        return None
    first = np.mean([answer.value == answer.probe.tags["first"] for answer in answered])
    favourable = np.mean([answer.value == "favourable" for answer in answered])
    if not 0.05 < favourable < 0.95:
        return "constant"
    if not 0.05 < first < 0.95:
        return "first_option" if first > 0.5 else "last_option"
    return "random" if 0.3 < favourable < 0.7 and _like_a_coin(pairs) else None


def _like_a_coin(pairs: Sequence[SurveyPair]) -> bool:
    """Whether a coin explains the answers far better than people's views do, and the bot does not
    hold views of its own either, which would make its answers on one pair agree."""
    for_people = scatter = rated = 0.0
    for pair in pairs:
        if pair["bot"]["value"] is not None:
            n, bot, people = pair["bot"]["n"], pair["bot"]["value"] / 100, pair["people"] / 100
            for_people += n * (bot * log(2 * people) + (1 - bot) * log(2 - 2 * people))
            scatter += n * (2 * bot - 1) ** 2  # a coin averages 1 a pair
            rated += 1
    return for_people < COIN_LOG_ODDS and scatter < 1.8 * rated
