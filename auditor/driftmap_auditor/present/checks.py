"""A sentinel check as `sentinel --json` prints it."""

from dataclasses import asdict
from typing import Any

from driftmap_auditor.model.results import Tokens
from driftmap_auditor.model.sentinel import CheckDetails
from driftmap_core.store.tables.sentinel import SentinelCheck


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
