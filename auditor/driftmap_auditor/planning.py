"""The import path of release 0.1.0. New code imports `driftmap_auditor.plan.audits`."""

from driftmap_auditor.plan.audits import AuditPlan, Request, plan_audit

__all__ = ["AuditPlan", "Request", "plan_audit"]
