"""Audits: plan probes, ask, read, score, compare with the baseline, alert."""
