"""The list of commands, and how a failure becomes a message and an exit code."""

import sys
import traceback

import typer

from driftmap_cli.commands import dashboard, serve
from driftmap_core.errors import DriftmapError

OUR_FAULT = 4

app = typer.Typer(
    name="driftmap",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def driftmap() -> None:
    """Apply a cultural policy to a chatbot, and watch what it and the model behind it do."""


app.command()(serve.serve)
app.command()(dashboard.dashboard)


def main() -> None:
    try:
        app(prog_name="driftmap")
    except DriftmapError as error:
        typer.echo(f"driftmap: {error}", err=True)
        sys.exit(error.exit_code)
    except Exception:
        traceback.print_exc()
        typer.echo("driftmap: this is a fault of ours, not a finding about your bot.", err=True)
        sys.exit(OUR_FAULT)
