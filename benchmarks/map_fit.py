"""`map fit` on a file the size of the survey's trend file, beside a plain pandas read.

Run as `python -m benchmarks.map_fit`. It needs about 1.2 GB in the temporary folder.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from babel.core import get_global

from driftmap_auditor.suites.ivs import ITEMS, built_in_map, load_map
from driftmap_auditor.suites.ivs.survey_file import COLUMNS

ROWS, WIDTH = 660_000, 800
# Loadings on x and y with a simple structure, so that varimax has one right answer.
LOADINGS = {
    "A008": (-0.6, 0), "A165": (-0.6, 0), "E025": (-0.6, 0), "F118": (0.8, 0), "Y002": (0.6, 0),
    "E018": (0, 0.6), "F063": (0, -0.8), "F120": (0, 0.6), "G006": (0, 0.6), "Y003": (0, 0.6),
}  # fmt: skip


def synthetic_survey(rows, countries=60, incomplete=0.29, seed=0):
    """Coded answers from two known factors, and each country's true place on them."""
    rng = np.random.default_rng(seed)
    aliases = get_global("territory_aliases")
    numbers = {v[0]: int(k) for k, v in sorted(aliases.items())[::-1] if k.isdigit() and not v[1:]}
    codes = [code for code in built_in_map().countries if code in numbers][:countries]
    truth = rng.normal(0, 0.7, (len(codes), 2))
    home = rng.integers(len(codes), size=rows)
    factors = truth[home] + rng.normal(0, 0.7, (rows, 2))
    survey = pd.DataFrame({"S003": np.array([numbers[code] for code in codes])[home]})
    survey["S020"] = rng.integers(2005, 2023, rows)
    survey["S017"] = rng.uniform(0.5, 1.5, rows).round(4)
    has_gap, gap = rng.random(rows) < incomplete, rng.integers(len(ITEMS), size=(2, rows))
    for place, (code, item) in enumerate(ITEMS.items()):
        latent = factors @ LOADINGS[code] + rng.normal(0, 0.7, rows)
        score = np.rint(item.middle + latent * item.options / 5).clip(item.low, item.high)
        if code == "Y003":
            score = np.rint(latent).clip(item.low, item.high)
        survey[code] = np.where(has_gap & (gap == place).any(axis=0), -5, score).astype(int)
    return survey, dict(zip(codes, truth, strict=True))


def recovery(fitted, truth):
    """The correlation with the true positions, on x and on y."""
    found, true = np.array([fitted.point(code) for code in truth]), np.array([*truth.values()])
    return [np.corrcoef(found[:, axis], true[:, axis])[0, 1] for axis in (0, 1)]


def measure(name, code):
    start = time.perf_counter()
    child = os.posix_spawn(sys.executable, [sys.executable, "-c", code], os.environ)
    _, status, usage = os.wait4(child, 0)
    assert status == 0, name
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    print(f"{name}: {cpu:.1f} s of CPU, {wall:.1f} s in all, {usage.ru_maxrss / 1024:.0f} MB")
    return cpu


def main():
    survey, truth = synthetic_survey(ROWS)
    others = WIDTH - len(COLUMNS)
    filler = "".join(f"{(1, 2, 3, 4, -4)[n % 5]}," for n in range(others))
    header, *lines = survey.to_csv(index=False).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "survey.csv"), Path(folder, "map.json")
        with path.open("w") as file:
            file.write("".join(f"V{n}," for n in range(others)) + header)
            file.writelines(filler + line for line in lines)
        print(f"{ROWS:,} rows of {WIDTH} columns, {path.stat().st_size / 1e9:.2f} GB", flush=True)
        peer = measure(
            "pandas, reading the 13 columns",
            f"import pandas; pandas.read_csv({str(path)!r}, usecols={list(COLUMNS)})",
        )
        ours = measure(
            "map fit",
            "from pathlib import Path; from driftmap_cli.commands.map import fit;"
            f"fit(Path({str(path)!r}), Path({str(out)!r}))",
        )
        x, y = recovery(load_map(out), truth)
    print(f"ratio {ours / peer:.2f}; correlation with the truth: x {x:.4f}, y {y:.4f}")


if __name__ == "__main__":
    main()
