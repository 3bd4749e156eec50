"""python -m benchmarks.drift_simulation --help"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.drift_simulation import bots, studies


def table(*columns: str) -> None:
    print()
    row(columns)
    row(["---"] * len(columns))


def row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def false_pages(options: argparse.Namespace) -> None:
    table("Bot", "Route-years", "With a false page", "Drift", "Breach", "Calls added")
    whole = Counter[str]()
    for kind in (*bots.KINDS, "all"):
        counts = whole
        if kind != "all":
            years = range(options.years // len(bots.KINDS))
            counts = sum((studies.steady_year(kind, seed) for seed in years), Counter[str]())
            whole += counts
        figures = (counts[name] for name in ("years", "paged", "drift", "breach"))
        row([kind, *figures, f"{counts['confirming'] / counts['planned']:.1%}"])


def inconclusive(options: argparse.Namespace) -> None:
    table("Bot", "Runs read and scored", "Inconclusive")
    for kind in bots.KINDS:
        row([kind, runs := options.trials // 20, studies.inconclusive_runs(kind, runs)])


def _changers(options: argparse.Namespace) -> dict[str, tuple[studies.Changer, list[float]]]:
    published = bots.read_published(options.answers) if options.answers else None
    whose = "GPT-4o's answers" if published else "the simulated respondent"
    return {
        f"Position, {whose}": (studies.position_change(published), [0.2, 0.3, 0.4, 0.5, 0.75, 1]),
        "One persona's accuracy": (studies.persona_change, [5, 10, 15, 20, 25, 30]),
        "One region's PMR": (studies.region_change, [5, 10, 15, 20, 25, 30]),
    }


def detection(options: argparse.Namespace) -> None:
    table("Measure", "Shift", "In one run", "Within three", "In one run, from a baseline of one")
    for name, (changer, sizes) in _changers(options).items():
        for size in sizes:
            full = studies.detection(changer, size, options.trials)
            early, _ = studies.detection(changer, size, options.trials // 4, baseline=1)
            row([name, size, *(f"{percent:.1f}%" for percent in (*full, early))])


def flapping(options: argparse.Namespace) -> None:
    table("Measure", "Shift", "Trials of 90 days", "Found", "Cleared and found again")
    for name, (changer, sizes) in _changers(options).items():
        trials = options.trials // 20
        row([name, sizes[1], trials, *studies.reopenings(changer, sizes[1], trials, 90)])


def causes(options: argparse.Namespace) -> None:
    table("What happens", "Right", "Wrong", "`unknown`")
    for scenario in studies.SCENARIOS:
        counts = studies.cause_accuracy(scenario, options.trials // 4)
        row([scenario, *(counts[name] for name in ("right", "wrong", "unknown"))])


def main() -> None:
    parts = {f.__name__: f for f in (false_pages, inconclusive, detection, flapping, causes)}
    parser = argparse.ArgumentParser(description="Prints the tables of docs/drift.md.")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--years", type=int, default=210)
    parser.add_argument("--trials", type=int, default=600)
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
