"""Compares a rollout's two sides: which is better, and whether the candidate must be halted."""
