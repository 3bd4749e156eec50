"""The import path of release 0.1.0. New code imports `driftmap_auditor.pipeline.audit`."""

from driftmap_auditor.pipeline.audit import Auditor, BusyError

__all__ = ["Auditor", "BusyError"]
