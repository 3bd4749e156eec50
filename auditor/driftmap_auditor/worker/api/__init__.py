"""The management API: routes, runs and alerts, for other systems."""

from driftmap_auditor.worker.api.app import PREFIX, management_api

__all__ = ["PREFIX", "management_api"]
