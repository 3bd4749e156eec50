"""A bot with an API of its own, which `upstream.http` describes."""

from driftmap_proxy.upstreams.http.sessions import Sessions
from driftmap_proxy.upstreams.http.upstream import HttpUpstream

__all__ = ["HttpUpstream", "Sessions"]
