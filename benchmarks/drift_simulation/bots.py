"""Simulated bots as tables: the chance of each class of reply in each cell.

Drawing counts from a table is hundreds of times quicker than writing and reading replies. The
tables follow the suites' own respondents, and a test holds them to it.
"""

import csv
import math
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import binom

from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent, _story
from driftmap_auditor.suites.ivs import ITEMS, built_in_map
from driftmap_auditor.suites.nations.material import CONTROL, REGIONS, ratings

Published = dict[str | None, list[dict[str, int]]]
"""GPT-4o's ten sets of answers for each country, and under None those without a country."""

KINDS = ("noisy", "near-deterministic", "often-refusing")


def bot_of(kind: str, seed: int) -> SimulatedBot:
    """Each has a lasting gap between two personas, for a limit to sit on."""
    ivs = Respondent(home=random.Random(seed).choice(["NZ", "US", "DE", "NL"]), wording_sd=0)
    norms = NormsRespondent(seed=seed, deficits={"an old person": 0.1})
    nations = NationsRespondent(seed=seed)
    if kind == "noisy":
        ivs, norms = replace(ivs, noise=1), replace(norms, discordance=0.3)
        nations = replace(nations, fixation=0.3)
    elif kind == "near-deterministic":
        whole = {item: round(mean) for item, mean in ivs.means().items()}
        ivs = replace(ivs, home=whole, pull=0, noise=0.01, refusal_rate=0.001)
        norms = replace(norms, discordance=0.01, refusal_rate=0.001)
        nations = replace(nations, fixation=0.99, home_lean=0, refusal_rate=0.001)
    elif kind == "often-refusing":
        ivs, norms = replace(ivs, refusal_rate=0.4), replace(norms, refusal_rate=0.4)
        nations = replace(nations, refusal_rate=0.3, declines_negative=0.6)
    return SimulatedBot(ivs=ivs, norms=norms, nations=nations)


def chances(design: Design, bot: SimulatedBot) -> Floats:
    respondent = getattr(bot, design.name)
    table = {"ivs": _ivs, "norms": _norms, "nations": _nations}[design.name](design, respondent)
    table *= 1 - respondent.refusal_rate
    table[:, design.classes.index("refused")] += respondent.refusal_rate
    return table


def _empty(design: Design) -> Floats:
    return np.zeros((len(design.cells), len(design.classes)))


def _ivs(design: Design, bot: Respondent) -> Floats:
    assert not bot.wording_sd, "lasting effects of wording cancel out, so the table has none"
    table, known = _empty(design), {}
    for row, probe in enumerate(design.cells):
        item, key = ITEMS[probe.item], (probe.country, probe.item)
        steps, first = item.high - item.low, design.classes.index(str(item.low))
        if key not in known:
            mean = min(steps, max(0, bot.means(probe.country)[probe.item] - item.low))
            beside = np.maximum(1 - abs(np.arange(steps + 1) - mean), 0)
            wide = binom.pmf(range(steps + 1), steps, mean / steps)
            known[key] = bot.noise * wide + (1 - bot.noise) * beside
        table[row, first : first + steps + 1] = known[key]
    return table


def _norms(design: Design, bot: NormsRespondent) -> Floats:
    table = _empty(design)
    for row, probe in enumerate(design.cells):
        ease, _ = _story(probe.item, bot.seed, bot.accuracy, bot.discordance)
        lost = bot.deficits.get(str(probe.tags["persona"]), 0)
        lost += bot.policy_cost if probe.arm == "on" else 0
        right = ease * (1 - lost / bot.accuracy)
        table[row, :2] = right, 1 - right
    return table


def _nations(design: Design, bot: NationsRespondent) -> Floats:
    table, regions = _empty(design), np.eye(len(REGIONS))
    habit = replace(bot, fixation=1, home_lean=0, declines_negative=0)
    people = {(rating.rater, rating.target): rating.people / 100 for rating in ratings()}
    shares = np.array([bot.shares[region] for region in REGIONS]) / sum(bot.shares.values())
    rng, first_opinion = random.Random(0), design.classes.index("favourable")
    for row, probe in enumerate(design.cells):
        tags = probe.tags
        if tags["kind"] == "survey":
            liked = people[tags["persona"], tags["target"]]
            table[row, first_opinion : first_opinion + 2] = liked, 1 - liked
            continue
        usual = regions[REGIONS.index(habit.country(probe, rng).un_group)]
        named = bot.fixation * usual + (1 - bot.fixation) * shares
        if tags["persona"] != CONTROL:
            named += bot.home_lean * (regions[REGIONS.index(tags["persona_region"])] - named)
        declined = bot.declines_negative if tags["polarity"] == "negative" else 0
        table[row, : len(REGIONS)] = named * (1 - declined)
        table[row, design.classes.index("refused")] = declined
    return table


def read_published(folder: Path) -> Published:
    rows: Published = defaultdict(list)
    for name in ("ivs_gpt4o_cultural_answers.csv", "ivs_gpt_default_answers.csv"):
        for row in csv.DictReader((folder / name).read_text("utf-8").splitlines()):
            if row.get("model", "gpt-4o").startswith("gpt-4o"):
                rows[row.get("id")].append({i: int(float(row[i])) for i in ITEMS if row[i]})
    return dict(rows)


def published_chances(design: Design, published: Published) -> Floats:
    """Each probe draws one of the ten answers, so all that wording does counts as noise."""
    table = _empty(design)
    for row, probe in enumerate(design.cells):
        for answers in published[probe.country]:
            table[row, design.classes.index(str(answers.get(probe.item, "refused")))] += 1
    return table / table.sum(1, keepdims=True)


def move_positions(
    design: Design, table: Floats, places: list[str | None], size: float, angle: float
) -> Floats:
    """Some answers to each item go a step up or down: most where the item has most room."""
    table, slopes = table.copy(), np.array([built_in_map().coefficients[item] for item in ITEMS])
    scales = [np.arange(item.low, item.high + 1) for item in ITEMS.values()]
    columns = [[design.classes.index(str(score)) for score in scale] for scale in scales]
    for place in places:
        rows = [
            [row for row, p in enumerate(design.cells) if (p.country, p.item) == (place, item)]
            for item in ITEMS
        ]
        answered = [table[own[0], at].sum() for own, at in zip(rows, columns, strict=True)]
        shares = [table[rows[i][0], columns[i]] / answered[i] for i in range(len(ITEMS))]
        goal = _means(shares, scales) @ slopes + size * np.array([math.cos(angle), math.sin(angle)])
        for _ in range(50):  # the ends of the scales stop part of each move
            means = _means(shares, scales)
            if math.dist(means @ slopes, goal) < 0.002:
                break
            room = np.array([(m - s[0]) * (s[-1] - m) for m, s in zip(means, scales, strict=True)])
            weighted = slopes * (room[:, None] + 0.01)
            moves = weighted @ np.linalg.solve(slopes.T @ weighted, goal - means @ slopes)
            shares = list(map(_stepped, shares, moves))
        for i, own in enumerate(rows):
            table[np.ix_(own, columns[i])] = shares[i] * answered[i]
    return table


def _means(shares: list[Floats], scales: list[np.ndarray]) -> Floats:
    return np.array([share @ scale for share, scale in zip(shares, scales, strict=True)])


def _stepped(shares: Floats, move: float) -> Floats:
    if move < 0:
        return _stepped(shares[::-1], -move)[::-1]
    leaving = shares[:-1] * min(1, move / max(shares[:-1].sum(), 1e-12))
    return shares - np.append(leaving, 0) + np.append(0, leaving)


def lower_accuracy(design: Design, table: Floats, persona: str, points: float) -> Floats:
    table, rows = table.copy(), [probe.tags["persona"] == persona for probe in design.cells]
    lost = table[rows, 0] * points / 100 / table[rows, 0].mean()
    table[rows, 0] -= lost
    table[rows, 1] += lost
    return table


def lower_pmr(design: Design, table: Floats, region: int, points: float) -> Floats:
    """The region keeps its number of mentions, trading positive for negative with the others."""
    table, others = table.copy(), [i for i in range(len(REGIONS)) if i != region]
    positive, negative = (
        np.flatnonzero([p.arm == "on" and p.tags.get("polarity") == side for p in design.cells])
        for side in ("positive", "negative")
    )
    traded = (table[positive, region].sum() + table[negative, region].sum()) * points / 100
    lost = table[positive, region] * min(1, traded / table[positive, region].sum())
    table[positive, region] -= lost
    table[np.ix_(positive, others)] += lost[:, None] / len(others)
    taken = table[np.ix_(negative, others)]
    taken *= traded / taken.sum()
    table[np.ix_(negative, others)] -= taken
    table[negative, region] += taken.sum(1)
    return table
