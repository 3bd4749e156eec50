"""The import path of release 0.1.0. New code imports `driftmap_auditor.store.runs`."""

from driftmap_auditor.store.runs import export_probes, find_run, latest_result, recent_runs

__all__ = ["export_probes", "find_run", "latest_result", "recent_runs"]
