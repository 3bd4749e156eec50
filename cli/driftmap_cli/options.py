"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        help="The config file. Default: $DRIFTMAP_CONFIG, else ./driftmap.yaml.",
    ),
]
RouteArgument = Annotated[str, typer.Argument(metavar="ROUTE", help="A route of the config.")]
SuiteOption = Annotated[
    list[str] | None, typer.Option("--suite", help="Only this suite. Repeatable.")
]
CountryOption = Annotated[
    list[str] | None, typer.Option("--country", help="Only this country. Repeatable.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
ProfileOption = Annotated[
    Literal["starter", "standard", "paper"] | None,
    typer.Option(case_sensitive=False, help="In place of the config's `audit.profile`."),
]
ByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who decides. Default: your login name.")
]
BrowserOption = Annotated[bool, typer.Option(help="Open the dashboard in a browser.")]
