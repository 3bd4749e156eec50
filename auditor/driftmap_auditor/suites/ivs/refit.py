"""A map fitted to a user's copy of the survey."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from babel.core import get_global

from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CountryPoint, CultureMap, built_in_map
from driftmap_auditor.suites.ivs.ppca import Array, Components, fit_ppca, varimax
from driftmap_auditor.suites.ivs.survey_file import COUNTRY, WEIGHT, YEAR, read_survey
from driftmap_auditor.suites.ivs.zones import fit_zones
from driftmap_core.countries import countries
from driftmap_core.errors import ConfigError

FIRST_YEAR = 2005
MIN_ROWS = 30
# The World Values Survey's rescaling of the two standardised factors.
SCALE, OFFSET = (1.81, 1.61), (0.38, -0.01)
SURVEY_CODES = {197: "X-NCY", 909: "GB-NIR", 915: "XK"}  # where S003 is not ISO 3166-1 numeric
DIGITS = 6


@dataclass(frozen=True)
class Fit:
    map: CultureMap
    rows: int
    """Those used: from 2005 on, with a country, a weight and at least one item."""
    incomplete: int
    left_out: int
    unknown_codes: list[int]
    """Values of S003 that name no country. Their rows shape the axes, but get no point."""


def fit_map(path: Path) -> Fit:
    """Raises `ConfigError`."""
    whole = read_survey(path).dropna(how="all")
    survey = whole[(whole[YEAR] >= FIRST_YEAR) & (whole[WEIGHT] > 0) & whole[COUNTRY].notna()]
    survey = survey.dropna(how="all", subset=list(ITEMS))
    answers = survey[list(ITEMS)]
    if len(survey) < MIN_ROWS:
        raise ConfigError(
            f"{path}: has {len(survey)} rows from {FIRST_YEAR} on with a country, a weight and "
            f"an answer; a fit needs {MIN_ROWS}"
        )
    if flat := [f"{c} ({item.topic})" for c, item in ITEMS.items() if answers[c].nunique() < 2]:
        raise ConfigError(f"{path}: {', '.join(flat)}: no two answers differ from {FIRST_YEAR} on")
    codes = {number: _country(int(number)) for number in survey[COUNTRY].unique()}
    if len(set(codes.values()) - {None}) < 2:
        raise ConfigError(f"{path}: {COUNTRY} should hold the ISO numbers of two or more countries")

    components = fit_ppca(answers.to_numpy())
    slopes = _slopes(components)
    intercept = OFFSET - components.mean @ slopes
    placed = pd.DataFrame(intercept + components.completed @ slopes, survey.index, ["x", "y"])
    points = _country_points(answers.join(placed), survey[WEIGHT], survey[COUNTRY].map(codes))
    fitted = CultureMap(
        label="your own fit of the Inglehart–Welzel map",
        intercept=intercept.round(DIGITS).tolist(),
        coefficients=dict(zip(ITEMS, slopes.round(DIGITS).tolist(), strict=True)),
        countries=points,
        zones=fit_zones([(p.zone, p.x, p.y) for p in points.values() if p.zone]),
    )
    unknown = sorted(int(number) for number, code in codes.items() if code is None)
    incomplete = int(answers.isna().any(axis=1).sum())
    return Fit(fitted, len(survey), incomplete, len(whole) - len(survey), unknown)


def _slopes(components: Components) -> Array:
    """Map units for each point of each item.

    x is the factor on which tolerance of homosexuality rises; y is the other, and falls as the
    importance of God rises.
    """
    loadings = varimax(components.loadings)
    tolerance, god = list(ITEMS).index("F118"), list(ITEMS).index("F063")
    loadings = loadings[:, np.argsort(-np.abs(loadings[tolerance]))]
    loadings *= np.copysign(1, [loadings[tolerance, 0], -loadings[god, 1]])
    slopes: Array = np.linalg.pinv(loadings).T / components.sd[:, None] * SCALE
    return slopes


def _country_points(
    values: pd.DataFrame, weights: pd.Series, codes: pd.Series
) -> dict[str, CountryPoint]:
    totals = values.mul(weights, axis=0).groupby(codes).sum()
    means = totals / values.notna().mul(weights, axis=0).groupby(codes).sum()
    zones = {code: country.zone for code, country in built_in_map().countries.items()}
    return {
        code: CountryPoint(
            x=round(row["x"], DIGITS),
            y=round(row["y"], DIGITS),
            zone=zones.get(code),
            means=row[list(ITEMS)].dropna().round(3).to_dict(),
        )
        for code, row in means.iterrows()
    }


def _country(number: int) -> str | None:
    successors = get_global("territory_aliases").get(f"{number:03}", [])
    if len(successors) == 1 and successors[0] in countries():
        return str(successors[0])
    return SURVEY_CODES.get(number)
