"""The list of commands, and how a failure becomes a message and an exit code."""

import errno
import os
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

import typer

from driftmap_cli.children import CHILD_FLAG
from driftmap_cli.commands import (
    alerts,
    audit,
    baseline,
    check,
    compare,
    conversations,
    dashboard,
    demo,
    export,
    init,
    policy,
    report,
    reread,
    rollout,
    runs,
    sentinel,
    serve,
    tune,
    up,
    verify,
    worker,
)
from driftmap_cli.commands.map import fit
from driftmap_core.errors import DriftmapError, UnreachableError

INTERNAL_ERROR = DriftmapError.exit_code
CLOSED_PIPE = 141  # as a shell reports SIGPIPE
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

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

conversations_app = typer.Typer(no_args_is_help=True, help="Work with the bot's conversations.")
conversations_app.command()(conversations.draft)
app.add_typer(conversations_app, name="conversations")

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
app.command()(sentinel.sentinel)
app.command()(rollout.rollout)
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
    """Exit code 1 is a finding about the bot, so no failure may end with it."""
    try:
        _run()
    except BrokenPipeError:
        _discard_output()
        sys.exit(CLOSED_PIPE)
    except DriftmapError as error:
        _fail(f"driftmap: {error}", error.exit_code, to_parent=CHILD_FLAG in sys.argv)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            _discard_output()
            where = error.filename or "the output"
            _fail(f"driftmap: cannot write {where}: {error.strerror}", UnreachableError.exit_code)
        message = "driftmap: this is a fault of ours, not a finding about your bot."
        _fail(traceback.format_exc() + message, INTERNAL_ERROR)


def _run() -> None:
    try:
        app(prog_name="driftmap")
    except SystemExit as end:
        # Typer turns a closed pipe, and any EOFError, into an exit with code 1.
        if isinstance(error := end.__context__, BrokenPipeError | typer.Abort):
            raise error from error.__cause__
        if sys.stdout:
            sys.stdout.flush()
        raise


def _discard_output() -> None:
    """Or Python would complain of what it cannot flush as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, code: int, *, to_parent: bool = False) -> NoReturn:
    from driftmap_cli.terminal import note, say

    with suppress(OSError):
        (say if to_parent else note)(message)
    sys.exit(code)
