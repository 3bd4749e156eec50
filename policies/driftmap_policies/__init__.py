"""Policies, and how one is applied to a conversation."""

from driftmap_policies.policy import Policy, load_policy

__all__ = ["Policy", "load_policy"]
