"""Benchmarks of rollouts: false halts in simulation, and the split in real proxies."""
