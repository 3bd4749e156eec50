"""Policies, and how one is applied to a conversation."""

from driftmap_policies.conversation import apply_policy
from driftmap_policies.middleware import PolicyMiddleware
from driftmap_policies.policy import Policy, load_policy

__all__ = ["Policy", "PolicyMiddleware", "apply_policy", "load_policy"]
