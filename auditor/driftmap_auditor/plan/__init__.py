"""The first step: which probes a run asks."""
