"""The report: one HTML file that needs no network and prints well."""

from driftmap_auditor.present.report.page import render

__all__ = ["render"]
