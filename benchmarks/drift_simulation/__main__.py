"""python -m benchmarks.drift_simulation --help"""

import argparse
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path

from benchmarks.drift_simulation import batch_studies, bots, studies
from benchmarks.drift_simulation.wobble import MAIN_SCENARIOS, SCENARIOS
from benchmarks.sentinel.month import COUNTRIES
from benchmarks.sentinel.wobble import false_pages as sentinel_false_pages
from driftmap_auditor.model.intervals import wilson

_sentinel_years = cache(sentinel_false_pages)


def table(*columns: str) -> None:
    print()
    row(columns)
    row(["---"] * len(columns))


def row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _percents(values: Iterable[float]) -> list[str]:
    return [f"{value:.0f}%" for value in values]


def _published(options: argparse.Namespace) -> bots.Published | None:
    return bots.read_published(options.answers) if options.answers else None


def false_pages(options: argparse.Namespace) -> None:
    table("Wobble", "Route-years", "Audits", "Sentinel", "Either", "95% interval")
    for index, (name, wobble) in enumerate(SCENARIOS.items()):
        years = options.years if index < MAIN_SCENARIOS else options.years // 5
        audits = batch_studies.paged_years(wobble, years, seed=index)
        sentinel = _sentinel_years(wobble.for_sentinel, options.years)[:years]
        either = int((audits | sentinel).sum())
        low, high = wilson(either, years)
        figures = f"{either} ({either / years:.1%})", f"{low:.1f} to {high:.1f}%"
        row([name, years, audits.sum(), sum(sentinel), *figures])


def many_countries(options: argparse.Namespace) -> None:
    table("Wobble", f"First months, with {len(COUNTRIES)} countries", "With a false alert")
    for index, (name, wobble) in enumerate(list(SCENARIOS.items())[:MAIN_SCENARIOS]):
        paged = batch_studies.paged_years(wobble, options.years, index, 30, tuple(COUNTRIES))
        row([name, options.years, paged.sum()])


def curves(options: argparse.Namespace) -> None:
    for kind, sizes in (("position", (0.3, 0.5, 0.75, 1, 1.5)), ("accuracy", (5, 10, 15, 20, 30))):
        table(f"Wobble; {kind} moved by", *map(str, sizes))
        for name, wobble in list(SCENARIOS.items())[:MAIN_SCENARIOS]:
            caught = (
                batch_studies.caught(kind, size, wobble, options.trials, _published(options))
                for size in sizes
            )
            row([name, *(" / ".join(f"{each[n - 1]:.0f}" for n in (1, 2, 10)) for each in caught)])


def learning(options: argparse.Namespace) -> None:
    changes = (("position", 0.5, 2), ("position", 1, 2), ("accuracy", 10, 10), ("accuracy", 20, 10))
    table("Steady audits before", *(f"{kind} {size}, in {n}" for kind, size, n in changes))
    published, trials = _published(options), 2 * options.trials
    for steady in (1, 4, 8, 14, 30):
        caught = (
            batch_studies.caught(kind, size, studies.STEADY, trials, published, steady)[n - 1]
            for kind, size, n in changes
        )
        row([steady, *_percents(caught)])


def counted_routes(options: argparse.Namespace) -> None:
    table("Wobble", "Routes of 90 days", "Drift", "Breach", "Calls added")
    for name, seeds in (("None", 1), ("SD 0.2, autocorrelation 0.5", 3)):
        routes = product(bots.KINDS, range(seeds))
        each = (studies.steady_year(kind, seed, 90, SCENARIOS[name]) for kind, seed in routes)
        counts = sum(each, Counter[str]())
        figures = (counts[key] for key in ("years", "drift", "breach"))
        row([name, *figures, f"{counts['confirming'] / counts['planned']:.1%}"])


def inconclusive(options: argparse.Namespace) -> None:
    table("Bot", "Runs read and scored", "Inconclusive")
    for kind in bots.KINDS:
        row([kind, runs := options.trials // 20, studies.inconclusive_runs(kind, runs)])


def targets(options: argparse.Namespace) -> None:
    table("Change", "Steady audits before", "Within", "Trials", "Caught")
    positions, few = studies.position_change(_published(options)), options.trials // 10
    for name, changer, size, audits, steady, trials in (
        ("A position, 0.5", positions, 0.5, 2, 30, 3 * few),
        ("A position, 0.5", positions, 0.5, 2, 60, 3 * few),
        ("One persona, 10 points", studies.persona_change, 10, 10, 30, few),
        ("One persona, 10 points", studies.persona_change, 10, 10, 60, few),
    ):
        caught = studies.detection(changer, size, trials, audits, steady)
        row([name, steady, audits, trials, f"{caught:.1f}%"])


def gate(options: argparse.Namespace) -> None:
    positions = studies.position_change(_published(options))
    for name, changer, sizes in (
        ("A position", positions, (0, 0.5, 0.75, 1)),
        ("One persona", studies.persona_change, (0, 15, 20, 30)),
    ):
        table(f"{name}; steady audits", *map(str, sizes))
        for steady in (4, 14):
            row([steady, *_percents(studies.gate(changer, sizes, options.trials // 10, steady))])


def flapping(options: argparse.Namespace) -> None:
    table("Change", "Trials of 60 days", "Found", "Cleared and found again")
    trials = options.trials // 50
    for name, changer, size in (
        ("A position, 0.35", studies.position_change(_published(options)), 0.35),
        ("One persona, 10 points", studies.persona_change, 10),
    ):
        row([name, trials, *studies.reopenings(changer, size, trials, 60)])


def causes(options: argparse.Namespace) -> None:
    table("What happens", "Right", "Wrong", "`unknown`")
    for scenario in studies.SCENARIOS:
        counts = studies.cause_accuracy(scenario, options.trials // 20)
        row([scenario, *(counts[name] for name in ("right", "wrong", "unknown"))])


def main() -> None:
    batched = false_pages, many_countries, curves, learning
    counted = counted_routes, targets, gate, flapping, causes, inconclusive
    parts = {f.__name__: f for f in (*batched, *counted)}
    parser = argparse.ArgumentParser(description="Prints the tables of docs/drift.md.")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--years", type=int, default=300)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument(
        "--answers",
        type=Path,
        metavar="FOLDER",
        help="with Tao et al.'s coded answers, a row for each wording and a column for each item: "
        "ivs_gpt4o_cultural_answers.csv (by `id`) and ivs_gpt_default_answers.csv (by `model`)",
    )
    options = parser.parse_args()
    for name in options.only or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
