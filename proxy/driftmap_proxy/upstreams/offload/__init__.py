"""Serves the large requests that must be decoded whole in a child process.

A thread would not do: decoding JSON, and much of what litellm does, holds the interpreter's lock.
"""

from driftmap_proxy.upstreams.offload.upstream import ChildProcess, OffloadingUpstream

__all__ = ["ChildProcess", "OffloadingUpstream"]
