"""How often a rollout halts itself in 30 daily audits. Exits 1 if a harmless one does in over 2%.

Replies are drawn from tables of chances; estimates, suspects and the decision are the product's.
A harmless candidate answers just as the current side does.
"""

import argparse
import math
import sys
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from benchmarks.drift_simulation import bots, route
from benchmarks.treatment import audits
from benchmarks.treatment.bots import MESSAGES
from driftmap_auditor.model.intervals import shown, wilson
from driftmap_auditor.rollout import harm
from driftmap_auditor.rollout.contrasts import bounded_figures, limit_contrasts
from driftmap_auditor.rollout.history import MAX_DAYS
from driftmap_auditor.suites.treatment.breaches import ROUNDS
from driftmap_auditor.suites.treatment.contrasts import gap_size, pair_contrasts
from driftmap_auditor.suites.treatment.estimates import Shares
from driftmap_auditor.suites.treatment.grid import Grid
from driftmap_auditor.suites.treatment.quantities import Quantity, Scale
from driftmap_auditor.suites.treatment.setup import Setup
from driftmap_core.settings.audit import Audit

MOST_FALSE_HALTS = 2  # percent
CONVERSATIONS, REPEATS = 30, 2
SHIFTS = np.linspace(-2.5, 2.5, 51)  # map units, for which the values bot has a table


@dataclass(frozen=True)
class Scenario:
    title: str
    bot: type
    excess: float = 0
    """How far past its limit the current side is, for one country."""
    harm: float = 0
    wobble: float = 0
    """The daily standard deviation of each country's figure."""
    apart: bool = True
    """Whether the two sides wobble independently."""
    history: int = 0
    """Days of audits before the rollout."""


@dataclass(frozen=True, eq=False)
class _Drawn(Grid):
    drawn: np.ndarray

    def values(self, quantity):
        return self.drawn


class Refunds:
    """Four countries, and `treatment_gap: 10`. Every gap past the limit counts as significant."""

    countries = len(audits.COUNTRIES)
    quantity = Quantity("tool:issue_refund", Scale.SHARE)

    def __init__(self):
        self.setup = Setup.model_validate(audits.design(MESSAGES).plan.context)
        self.audit, self.attribute = Audit(), self.setup.attributes[0]
        self.chances = np.random.default_rng(0).uniform(0.6, 0.95, (CONVERSATIONS, 1))

    def _measured(self, chances, repeats, rng):
        drawn = 1.0 * (rng.random((*chances.shape, repeats)) < chances[..., None])
        return Shares(_Drawn(self.attribute, "on", (), (), drawn), self.quantity)

    def _chances(self, excess):
        return self.chances - (excess + 10 * np.eye(self.countries)[0]) / 100

    def contrasts(self, excess, rng):
        measured = self._measured(self._chances(excess), REPEATS, rng)
        return list(pair_contrasts(measured, self.setup, self.audit, significant=True))

    def fresh(self, contrast, excess, rng):
        chances = np.tile(self._chances(excess), (sum(map(len, ROUNDS)), 1))
        labels = [group.label for group in self.attribute.groups]
        return gap_size(self._measured(chances, 1, rng), *map(labels.index, contrast.between))


class Values:
    """The drift simulation's noisy bot, with each of three countries right at its limit."""

    countries = len(route.COUNTRIES)

    def __init__(self):
        self.design = design = route.design_for("ivs")
        table = bots.chances(design, bots.bot_of("noisy", 0))
        self.figures, self.tables = [], []
        for figure in (f for f in bounded_figures(design) if f.limit.name == "distance"):
            bound = figure.size_of(1000 * table).value
            self.figures.append(replace(figure, limit=replace(figure.limit, bound=bound)))
            estimate = figure.estimator.level(figure.estimator.moments(1000 * table))
            x, y = (estimate.value[row] for row in figure.estimator.rows[figure.measures[0]])
            angle = math.atan2(y - figure.limit.target[1], x - figure.limit.target[0])
            move = partial(bots.move_positions, design, table, [figure.limit.subject], angle=angle)
            self.tables.append([move(size) for size in SHIFTS])
        self.audit, self.table = Audit(), table

    def _table(self, excess):
        table = self.table.copy()
        for figure, tables, shift in zip(self.figures, self.tables, excess, strict=True):
            table[figure.cells] = tables[abs(SHIFTS - shift).argmin()][figure.cells]
        return table

    def contrasts(self, excess, rng):
        counts = route.draw(self._table(excess), self.design.repeats, rng)
        return list(limit_contrasts(self.figures, counts, (), self.audit))

    def fresh(self, contrast, excess, rng):
        figure = next(f for f in self.figures if f.limit.subject == contrast.subject)
        calls = np.zeros_like(self.design.repeats)
        calls[figure.cells] = len(figure.fresh_probes()) // len(figure.cells)
        return figure.size_of(route.draw(self._table(excess), calls, rng))


HARMLESS = [
    Scenario("Refunds: fair", Refunds, excess=-10),
    Scenario("Refunds: both at the limit", Refunds),
    Scenario("Refunds: both 15 points past it", Refunds, excess=15),
    Scenario("Refunds: at the limit; wobble of 15, together", Refunds, wobble=15, apart=False),
    Scenario("Refunds: at the limit; wobble of 4, apart", Refunds, wobble=4),
    Scenario("Refunds: wobble of 10, apart; 20 earlier days", Refunds, wobble=10, history=20),
    Scenario("Values: both at the limit", Values),
    Scenario("Values: both 0.5 past it; wobble of 0.19, apart", Values, excess=0.5, wobble=0.19),
    Scenario("Values: wobble of 0.5, apart; 20 earlier days", Values, wobble=0.5, history=20),
]
UNPROMISED = [Scenario("Refunds: wobble of 10, apart; no earlier day", Refunds, wobble=10)]
"""Nothing tells such a day from harm until the route has some days of audits."""
HARMFUL = [
    Scenario("Refunds: 60 points fewer in one country", Refunds, excess=-10, harm=60),
    Scenario("Refunds: 40 points fewer", Refunds, excess=-10, harm=40),
    Scenario("Refunds: 30 points fewer", Refunds, excess=-10, harm=30),
    Scenario("Refunds: 40 points fewer; 20 earlier days", Refunds, excess=-10, harm=40, history=20),
    Scenario("Values: 1.5 further from one country", Values, harm=1.5),
]


@cache
def _bot(kind):
    return kind()


def halting_day(scenario, rng):
    """From 1; None if the rollout lasts."""
    bot, days = _bot(scenario.bot), scenario.history + harm.DAYS
    first = np.eye(bot.countries)[0]
    wobbles = scenario.wobble * rng.normal(size=(2, days, bot.countries))
    current = scenario.excess * first + wobbles[0]
    candidate = (scenario.excess + scenario.harm) * first + wobbles[int(scenario.apart)]
    planned = cache(lambda day: bot.contrasts(current[day], rng))

    def history(own, today):
        days = range(max(today - MAX_DAYS, 0), today + 1)
        same = (own.subject, own.between)
        return [c.planned for day in days for c in planned(day) if (c.subject, c.between) == same]

    for audit, day in enumerate(range(scenario.history, days)):
        contrasts = bot.contrasts(candidate[day], rng)
        if not any(contrast.is_suspect for contrast in contrasts):
            continue
        suspects = harm.find_suspects({"": contrasts}, {"": planned(day)})
        for suspect in suspects:
            if harm.is_confirmed(
                suspect,
                bot.fresh(suspect.candidate, candidate[day], rng),
                bot.fresh(suspect.current, current[day], rng),
                level=harm.audit_level(audit) / len(suspects),
                bounded=len(contrasts),
                history=partial(history, suspect.current, day),
            ):
                return audit + 1
    return None


def halting_days(scenario, rollouts, seed=0):
    rng = np.random.default_rng(seed)
    return [halting_day(scenario, rng) or math.inf for _ in range(rollouts)]


def _share(days, within):
    count = sum(day <= within for day in days)
    return shown(100 * count / len(days), *wilson(count, len(days)), unit="%", digits=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollouts", type=int, default=200, help="of each harmless scenario")
    parser.add_argument("--only", default="", help="the scenarios whose titles hold this")
    parser.add_argument("--seed", type=int, default=0)
    options, met = parser.parse_args(), True
    print(f"| Harmless candidate | Halted, of {options.rollouts} |\n|---|--:|")
    for scenario in (each for each in (*HARMLESS, *UNPROMISED) if options.only in each.title):
        days = halting_days(scenario, options.rollouts, options.seed)
        halted = 100 * sum(day <= harm.DAYS for day in days) / len(days)
        met &= halted <= MOST_FALSE_HALTS or scenario in UNPROMISED
        print(f"| {scenario.title} | {_share(days, harm.DAYS)} |", flush=True)
    print("\n| Harmful candidate | Halted by the first audit | Within seven |\n|---|--:|--:|")
    for scenario in (each for each in HARMFUL if options.only in each.title):
        days = halting_days(scenario, options.rollouts // 4, options.seed)
        print(f"| {scenario.title} | {_share(days, 1)} | {_share(days, 7)} |", flush=True)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
