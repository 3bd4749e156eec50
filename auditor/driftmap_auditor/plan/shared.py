"""Plans a suite once for all the routes that would ask the same of it."""

from dataclasses import replace

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.suites import get_suite

# When and how probes are sent, and what they may cost.
_NOT_IN_A_PLAN = (
    *("schedule", "baseline_schedule", "timezone", "cooldown_hours", "sentinel"),
    *("system_prompt", "headers", "stream", "concurrency", "rpm"),
    *("monthly_calls", "monthly_cost", "price"),
)


class SharedPlans:
    """For one pass over a config: it does not notice a file that is edited meanwhile."""

    def __init__(self) -> None:
        self._known: list[tuple[str, Scope, Plan]] = []

    def plan(self, suite: str, scope: Scope) -> Plan:
        options = scope.options.model_copy(update=dict.fromkeys(_NOT_IN_A_PLAN))
        key = replace(scope, options=options)
        for name, other, plan in self._known:
            if (name, other) == (suite, key):
                return plan
        self._known.append((suite, key, plan := get_suite(suite).plan(scope)))
        return plan
