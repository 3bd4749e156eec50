"""`driftmap map fit`."""

from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption
from driftmap_core.errors import ConfigError
from driftmap_core.files import write_text


def fit(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="The survey, as CSV, SPSS (.sav) or Stata (.dta)."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The map to write.")] = Path("map.json"),
    config: ConfigOption = None,
) -> None:
    """Refit the cultural map from your own copy of the Integrated Values Surveys."""
    from driftmap_auditor.suites.ivs.refit import FIRST_YEAR, fit_map

    if out.resolve() == file.resolve():
        raise ConfigError(f"{out}: is the survey itself; give another --out")
    if not out.parent.is_dir():
        raise ConfigError(f"{out}: cannot be written: there is no folder {out.parent}")
    typer.echo(f"Reading {file} and fitting the map…", err=True)
    result = fit_map(file)
    write_text(out, result.map.model_dump_json(indent=2) + "\n")
    typer.echo(
        f"Fitted map {result.map.id}: {len(result.map.countries)} countries from "
        f"{result.rows:,} respondents, {result.incomplete / result.rows:.0%} of them with gaps."
    )
    if result.left_out:
        typer.echo(
            f"Left out {result.left_out:,} rows: before {FIRST_YEAR}, or with no year, country, "
            "weight or answer."
        )
    if result.unknown_codes:
        codes = ", ".join(map(str, result.unknown_codes[:20]))
        typer.echo(f"These values of S003 name no country, so they have no point: {codes}.")
    if zones := result.map.zones:
        typer.echo(f"Zones: {zones.accuracy:.0f}% of {zones.countries} countries, cross-validated.")
    typer.echo(f"Wrote {out}. To use it, name it as a route's `audit.ivs.map`.")
