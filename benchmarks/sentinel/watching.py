"""Checks made through the product's own decision code, with the state in memory."""

from driftmap_auditor.sentinel.check import run_check
from driftmap_auditor.sentinel.state import SentinelState

CALLS = 24


def check(state, candidates, ask):
    """Makes a check and adds it to the state."""
    result = run_check(state, candidates, ask)
    state.add(result.status, result.details)
    return result


def learn(candidates, ask):
    state = SentinelState(CALLS)
    while not state.references:
        check(state, candidates, ask)
    return state


def calls(result):
    return CALLS * result.details.rounds
