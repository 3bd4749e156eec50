"""A finding, as runs and alerts give it."""

from typing import Any

from pydantic import ConfigDict

from driftmap_auditor.model.findings import Kind
from driftmap_auditor.worker.api.paging import Model


class Finding(Model):
    model_config = ConfigDict(extra="allow")

    kind: Kind
    suite: str | None
    """Null where the whole audit could not measure."""
    summary: str
    """One sentence: what moved, by how much, since when and why."""
    cause: str = "unknown"
    """`policy`, `config`, `upstream` or `unknown`."""
    country: str | None = None
    policy: str | None = None
    """The arm: with the policy `on` or `off`."""
    measure: str | None = None
    attribute: str | None = None
    group: str | None = None
    series: str | None = None
    incident: bool = True
    """False where nobody is alerted."""
    details: dict[str, Any] = {}
