"""`driftmap alerts`."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.deciding import decider
from driftmap_cli.options import ByOption, ConfigOption, JsonOption
from driftmap_core.errors import ConfigError, UnreachableError

AlertArgument = Annotated[
    str, typer.Argument(metavar="ALERT", help="An alert's id, or a part that no other has.")
]
ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes on the record.")]
SHORT_ID = 12  # characters from the id's random end; alerts opened together share a prefix


def send_test(
    config: ConfigOption = None,
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this channel, such as `webhook-2`.")
    ] = None,
) -> None:
    """Send a test alert to each channel. Exits 3 if one does not take it."""
    from driftmap_auditor.alerts.channels import send
    from driftmap_auditor.alerts.messages import sample_message
    from driftmap_cli.terminal import say
    from driftmap_core.schema import suggest
    from driftmap_core.settings import load_settings
    from driftmap_core.settings.alerts import labelled

    settings = load_settings(config)
    channels = labelled(settings.alerts)
    if not channels:
        raise ConfigError(f"{settings.path} has no channel under `alerts:`")
    if channel is not None and channel not in channels:
        raise ConfigError(f"there is no channel `{channel}`{suggest(channel, channels)}")
    chosen = {label: c for label, c in channels.items() if channel in (None, label)}
    if missing := next(filter(None, (c.missing() for c in chosen.values())), None):
        raise missing
    message, failures = sample_message(settings), 0
    for label, target in chosen.items():
        failure = send(target, message)
        say(f"{label}: {failure.cause if failure else 'sent'}")
        failures += failure is not None
    if failures:
        raise UnreachableError(f"{failures} of {len(chosen)} channels did not take the test alert")


def list_alerts(
    route: Annotated[str | None, typer.Argument(help="Only this route's alerts.")] = None,
    config: ConfigOption = None,
    resolved: Annotated[bool, typer.Option("--all", help="Resolved alerts too.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the alerts that are not resolved."""
    from driftmap_auditor import alerts
    from driftmap_cli.terminal import say, say_json, say_table
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store
    from driftmap_core.store.tables.alerts import AlertState

    settings = load_settings(config)
    with Store.open(settings.database).session() as session:
        found = alerts.list_alerts(session, route, resolved=resolved)
    if route is not None and not found:
        settings.route(route)
    if as_json:
        say_json([alerts.snapshot(alert) for alert in found])
        return
    rows = []
    for alert in found:
        until = (
            f" until {alert.accepted_until:%Y-%m-%d}" if alert.state == AlertState.ACCEPTED else ""
        )
        where = f"{alert.route} ({alert.suite})" if alert.suite else alert.route
        opened = f"{alert.opened_at:%Y-%m-%d %H:%M}"
        rows.append([alert.id[-SHORT_ID:], opened, where, alert.state + until, alert.summary])
    if rows:
        say_table(["Alert", "Opened (UTC)", "Route", "State", "Summary"], rows)
    else:
        say("No alerts.")


def ack(
    alert: AlertArgument, reason: ReasonOption, by: ByOption = None, config: ConfigOption = None
) -> None:
    """Acknowledge an alert. A new finding opens it again."""
    from driftmap_auditor.alerts import acknowledge

    _decide(config, alert, partial(acknowledge, by=decider(by), reason=reason))


def accept(
    alert: AlertArgument,
    until: Annotated[
        str, typer.Option(metavar="YYYY-MM-DD", help="The day (UTC) on which it may page again.")
    ],
    reason: ReasonOption,
    by: ByOption = None,
    config: ConfigOption = None,
) -> None:
    """Accept an alert's breaches of a limit until a date."""
    from driftmap_auditor.alerts import accept_breach

    try:
        day = date.fromisoformat(until.strip())
    except ValueError:
        raise ConfigError(f"--until should be a date as YYYY-MM-DD, not `{until}`") from None
    _decide(config, alert, partial(accept_breach, by=decider(by), reason=reason, until=day))


def _decide(config: Path | None, reference: str, decide: Callable[..., object]) -> None:
    from driftmap_auditor import alerts
    from driftmap_cli.terminal import say
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings = load_settings(config)
    store = Store.open(settings.database)
    with store.transaction() as session:
        decide(session, settings, reference)
        state = alerts.find_alert(session, reference).state
    alerts.deliver(store, settings)
    say(f"Recorded. The alert is {state}.")
