"""The HTTP server: keys, routing, relaying, reloading and worker processes."""

from driftmap_proxy.server.main import serve

__all__ = ["serve"]
