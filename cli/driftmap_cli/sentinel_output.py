"""A sentinel check in the terminal, as JSON, and as an exit code."""

from dataclasses import asdict
from typing import Any

from driftmap_auditor.model.money import format_cost
from driftmap_auditor.model.results import Tokens
from driftmap_auditor.model.sentinel import CheckDetails
from driftmap_cli.terminal import say
from driftmap_core.store.tables.sentinel import CheckStatus, SentinelCheck

EXIT_CODES = {"learning": 0, "steady": 0, "changed": 1, "inconclusive": 3}
_STYLES = {
    "learning": "bold",
    "steady": "bold green",
    "changed": "bold red",
    "inconclusive": "bold yellow",
}


def check_json(check: SentinelCheck) -> dict[str, Any]:
    details = CheckDetails.from_json(check.details)
    return {
        "status": check.status,
        "calls": check.calls,
        "check": check.id,
        "route": check.route,
        "at": check.at.isoformat(),
        "summary": check.summary,
        "shifts": {
            signal: {"value": shift.value, "threshold": shift.threshold}
            for signal, shift in details.shifts.items()
        },
        "examples": list(map(asdict, details.examples)),
        "policy": check.policy,
        "model": check.model,
        "fingerprints": list(details.fingerprints),
        "new_fingerprint": details.new_fingerprint,
        "tokens": asdict(Tokens(check.prompt_tokens, check.completion_tokens, check.cached_tokens)),
        "cost": check.cost,
        "currency": check.currency,
    }


def say_check(check: SentinelCheck) -> None:
    say(f"{check.status.upper()}: {check.summary}", _STYLES[check.status])
    for example in CheckDetails.from_json(check.details).examples:
        say()
        for label, text in vars(example).items():
            say(f"  {label.capitalize():<7} {' '.join(text.split())}")
    if check.status == CheckStatus.CHANGED:
        say()
        say("An audit shows what the change does. To take it as normal: --accept --reason TEXT")
    say(f"{check.calls:,} calls, at {format_cost(check.cost, check.currency)}.", "dim")
