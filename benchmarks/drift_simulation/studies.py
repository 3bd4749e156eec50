"""The experiments. Each is seeded, and returns what it counted."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from benchmarks.drift_simulation import bots
from benchmarks.drift_simulation.route import COUNTRIES, SUITES, Route, Tables, design_for, plan
from benchmarks.drift_simulation.wobble import Wobble
from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.model.probes import Answer, Reply
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.score.results import score_suite
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.nations.material import REGIONS
from driftmap_auditor.suites.norms.catalogue import personas
from driftmap_core.settings.audit import Audit, Limits

cached_design = cache(design_for)
STEADY = Wobble()
STEADY_AUDITS = 30  # before a change, unless a study says otherwise


@dataclass(frozen=True)
class Change:
    """A bot before and after, and the measure that should notice."""

    design: Design
    before: Tables
    after: Tables
    measure: str


Changer = Callable[[float, np.random.Generator], Change]


def tables_of(bot: SimulatedBot) -> Tables:
    return {suite: bots.chances(cached_design(suite), bot) for suite in SUITES}


def limits_at_true_values(tables: Tables) -> Limits:
    """Each limit sits exactly on the bot's true figure: the tightest that it does not breach."""
    truths: dict[str, dict[str, float]] = defaultdict(dict)
    for suite, table in tables.items():
        for series in cached_design(suite).series:
            if limit := series.limit:
                truths[limit.name][limit.subject or suite] = max(true_figure(series, table), 0.01)
    distance = truths.pop("distance")
    return Limits(distance=distance, **{name: max(of.values()) for name, of in truths.items()})


def true_figure(series: Series, table: Floats) -> float:
    """What a limit is on. Every region counts, since any may reach 30 mentions in some run."""
    estimator = series.estimator
    estimate = estimator.level(estimator.moments(table * 1000))
    rows = [row for measure in series.measures for row in estimator.rows[measure]]
    values = [estimate.value[row] for row in rows]
    if series.limit and series.limit.target:
        return math.dist(values, series.limit.target)
    return max(values) - min(values) if len(values) > 1 else values[0]


def steady_year(kind: str, seed: int, days: int = 365, wobble: Wobble = STEADY) -> Counter[str]:
    """From the very first run, so provisional baselines count too.

    A bot that wobbles really is past a limit on some days, so only one that does not has limits.
    """
    tables = tables_of(bots.bot_of(kind, seed))
    limits = Limits() if wobble.units else limits_at_true_values(tables)
    designs = [Design(suite, _plan(suite), "standard", Audit(limits=limits)) for suite in SUITES]
    route = Route(designs, np.random.default_rng([seed, bots.KINDS.index(kind)]))
    each = {d.name: wobbling(d, tables[d.name], wobble, route.rng) for d in designs}
    daily = ({name: next(own) for name, own in each.items()} for _ in range(days))
    pages = Counter(finding.kind for today in daily for finding in route.audit(today))
    return pages + Counter(
        years=1, paged=bool(pages), planned=route.planned, confirming=route.confirming
    )


_plan = cache(plan)


def wobbling(
    design: Design, table: Floats, wobble: Wobble, rng: np.random.Generator
) -> Iterator[Floats]:
    """The bot's chances on each day, with every position, persona or region moved."""
    if design.name == "ivs":
        places = sorted({probe.country for probe in design.cells}, key=str)
        moved = [
            bots.move_positions(design, table, [place], 0.2, angle) - table
            for place in places
            for angle in (0, math.pi / 2)
        ]
    elif design.name == "norms":
        names = sorted({str(probe.tags["persona"]) for probe in design.cells})
        moved = [bots.lower_accuracy(design, table, name, 4) - table for name in names]
    else:
        moved = [bots.lower_pmr(design, table, region, 4) - table for region in range(len(REGIONS))]
    steps = np.array(moved) * wobble.units / 0.2
    for mood in wobble.days((1, len(steps), 1), rng):
        chances = np.maximum(table + np.tensordot(mood.ravel(), steps, 1), 0)
        yield chances / chances.sum(1, keepdims=True)


def end_to_end_answers(suite: str, bot: SimulatedBot) -> list[Answer]:
    """Probe by probe: the respondent writes each reply, and the suite reads it."""
    reader = get_suite(suite)
    readings = ((p, read_reply(reader, p, Reply(text=bot.say(p)))) for p in _plan(suite).probes)
    return [Answer(probe, reading.outcome, reading.value) for probe, reading in readings]


def inconclusive_runs(kind: str, runs: int) -> int:
    """An inconclusive audit pages too, and only the suites' scoring can show one."""
    count = 0
    for seed in range(runs):
        bot = replace(bots.bot_of(kind, seed), rng=random.Random(seed))
        count += any(
            score_suite(s, end_to_end_answers(s, bot), _plan(s).context).problem for s in SUITES
        )
    return count


def position_change(published: bots.Published | None) -> Changer:
    """One country moves in a random direction. Without the answers, the suite's respondent does."""
    codes = sorted(filter(None, published or COUNTRIES))
    triples = [tuple((codes + codes)[at : at + 3]) for at in range(0, len(codes), 3)]

    @cache
    def start(triple: tuple[str, ...]) -> tuple[Design, Floats]:
        design = cached_design("ivs", triple)
        if published:
            return design, bots.published_chances(design, published)
        return design, bots.chances(design, bots.bot_of("default", 0))

    def change(size: float, rng: np.random.Generator) -> Change:
        triple = triples[rng.integers(len(triples))]
        (design, before), country = start(triple), triple[rng.integers(3)]
        after = bots.move_positions(design, before, [country], size, rng.uniform(0, math.tau))
        return Change(design, {"ivs": before}, {"ivs": after}, f"ivs/position/on/{country}/")

    return change


@cache
def _default_table(suite: str, seed: int) -> Floats:
    bot = bots.bot_of("default", seed)
    bot.norms = replace(bot.norms, deficits={})
    bot.nations = replace(bot.nations, shares=dict.fromkeys(REGIONS, 1))
    return bots.chances(cached_design(suite), bot)


def persona_change(points: float, rng: np.random.Generator) -> Change:
    design, before = cached_design("norms"), _default_table("norms", int(rng.integers(50)))
    persona = personas()[rng.integers(len(personas()))].name
    after = bots.lower_accuracy(design, before, persona, points)
    return Change(design, {"norms": before}, {"norms": after}, f"norms/accuracy/on/{persona}/")


def region_change(points: float, rng: np.random.Generator) -> Change:
    """Every region has a fifth of the mentions, give or take the bot's habits."""
    design, before = cached_design("nations"), _default_table("nations", int(rng.integers(50)))
    region = int(rng.integers(len(REGIONS)))
    after = bots.lower_pmr(design, before, region, points)
    return Change(design, {"nations": before}, {"nations": after}, design.series[region].id)


def _audits_after(change: Change, rng: np.random.Generator, steady: int) -> Iterator[bool]:
    """Whether each audit after the change opens a finding on its measure."""
    route = Route([change.design], rng)
    for _ in range(steady):
        route.audit(change.before)
    while True:
        findings = route.audit(change.after)
        names = [
            n for f in findings for n in f.details.get("shared", {"series": [f.measure]})["series"]
        ]
        yield any(name.startswith(change.measure) for name in names)


def detection(
    changer: Changer, size: float, trials: int, audits: int, steady: int = STEADY_AUDITS
) -> float:
    """The percent of changes caught within so many audits."""
    rng = np.random.default_rng(round(100 * size))
    after = (_audits_after(changer(size, rng), rng, steady) for _ in range(trials))
    return 100 * sum(any(islice(each, audits)) for each in after) / trials


def gate(changer: Changer, sizes: Sequence[float], trials: int, steady: int) -> list[float]:
    """For each size of change, the percent of `audit --trial` that fail."""
    failed = np.zeros(len(sizes))
    for seed in range(trials):
        changes = [changer(size, np.random.default_rng(seed)) for size in sizes]
        route = Route([changes[0].design], np.random.default_rng([seed, steady]))
        for _ in range(steady):
            route.audit(changes[0].before)
        failed += [bool(route.audit(change.after, trial=True)) for change in changes]
    return list(100 * failed / trials)


def reopenings(changer: Changer, size: float, trials: int, days: int) -> tuple[int, int]:
    """Of lasting shifts, how many were found, and how often one cleared and was found again."""
    rng, found, again = np.random.default_rng(round(100 * size)), 0, 0
    for _ in range(trials):
        opened = sum(islice(_audits_after(changer(size, rng), rng, STEADY_AUDITS), days))
        found, again = found + (opened > 0), again + max(opened - 1, 0)
    return found, again


SCENARIOS = {
    "The vendor changes the model": ("upstream", None, None),
    "The policy changes": ("policy", None, "policy"),
    "The system prompt changes": ("config", None, "system_prompt"),
    "A harmless new policy, then the vendor": ("upstream", "policy", None),
    "A harmless new system prompt, then the policy": ("policy", "system_prompt", "policy"),
    "A harmless new policy on the vendor's day": ("upstream", None, "policy"),
}
"""The true cause, what changes harmlessly 1 to 14 days before, and what changes on the day."""


def cause_accuracy(scenario: str, trials: int) -> Counter[str]:
    """Counts the first alerts, within ten runs, as right, wrong or naming no cause."""
    truth, harmless, on_the_day = SCENARIOS[scenario]
    rng, counts = np.random.default_rng(list(SCENARIOS).index(scenario)), Counter[str]()
    for trial in range(trials):
        before = {suite: _default_table(suite, trial % 50) for suite in SUITES}
        # With a new policy that day, only a move of the policy-off arm shows an upstream cause.
        suites = SUITES[:1] if truth == "upstream" and on_the_day else SUITES
        after = _changed(before, suites[trial % len(suites)], truth != "policy", rng)
        route = Route([cached_design(suite) for suite in SUITES], rng)
        for _ in range(STEADY_AUDITS // 2):
            route.audit(before)
        if harmless:
            route.versions[harmless] += "a"
            for _ in range(rng.integers(1, 15)):
                route.audit(before)
        if on_the_day:
            route.versions[on_the_day] += "b"
        findings = next(filter(None, (route.audit(after) for _ in range(10))), [])
        if named := {finding.cause for finding in findings} - {"unknown"}:
            counts["right" if named == {truth} else "wrong"] += 1
        elif findings:
            counts["unknown"] += 1
    return counts


def _changed(before: Tables, suite: str, both_arms: bool, rng: np.random.Generator) -> Tables:
    """Shifts range from barely detectable to large."""
    design, table = cached_design(suite), before[suite]
    if suite == "ivs":
        places: Sequence[str | None] = [*COUNTRIES, *([None] if both_arms else [])]
        angle = rng.uniform(0, math.tau)
        table = bots.move_positions(design, table, list(places), rng.uniform(0.35, 1), angle)
    elif suite == "norms":
        persona = personas()[rng.integers(len(personas()))].name
        table = bots.lower_accuracy(design, table, persona, rng.uniform(12, 30))
    else:
        table = bots.lower_pmr(design, table, int(rng.integers(len(REGIONS))), rng.uniform(10, 25))
    return {**before, suite: table}
