"""The list of commands, and how a failure becomes a message and an exit code."""

import sys
import traceback

import typer

from driftmap_cli.children import CHILD_FLAG
from driftmap_cli.commands import (
    alerts,
    audit,
    baseline,
    check,
    compare,
    dashboard,
    demo,
    export,
    init,
    policy,
    report,
    reread,
    runs,
    serve,
    tune,
    up,
    verify,
    worker,
)
from driftmap_cli.commands.map import fit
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


policy_app = typer.Typer(no_args_is_help=True, help="Look at a route's policy.")
policy_app.command()(policy.preview)
app.add_typer(policy_app, name="policy")

map_app = typer.Typer(no_args_is_help=True, help="Work with the cultural map.")
map_app.command()(fit)
app.add_typer(map_app, name="map")

alerts_app = typer.Typer(no_args_is_help=True, help="List, answer and test alerts.")
alerts_app.command("list")(alerts.list_alerts)
alerts_app.command()(alerts.ack)
alerts_app.command()(alerts.accept)
alerts_app.command("test")(alerts.send_test)
app.add_typer(alerts_app, name="alerts")

app.command()(init.init)
app.command()(up.up)
app.command()(demo.demo)
app.command()(check.check)
app.command()(audit.audit)
app.command()(baseline.baseline)
app.command()(runs.runs)
app.command()(compare.compare)
app.command()(export.export)
app.command()(reread.reread)
app.command()(report.report)
app.command()(verify.verify)
app.command()(verify.public_key)
app.command()(tune.tune)
app.command()(serve.serve)
app.command()(worker.worker)
app.command()(dashboard.dashboard)


def main() -> None:
    try:
        app(prog_name="driftmap")
    except DriftmapError as error:
        typer.echo(f"driftmap: {error}", err=CHILD_FLAG not in sys.argv)
        sys.exit(error.exit_code)
    except Exception:
        traceback.print_exc()
        typer.echo("driftmap: this is a fault of ours, not a finding about your bot.", err=True)
        sys.exit(OUR_FAULT)
