"""Benchmarks of the sentinel and of what watching a route costs. See docs/sentinel.md."""
