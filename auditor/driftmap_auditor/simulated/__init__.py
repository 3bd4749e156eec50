"""Simulated respondents whose values and biases are known, for the demo and for checking the
statistics. Each has `reply(probe, rng) -> str`."""
