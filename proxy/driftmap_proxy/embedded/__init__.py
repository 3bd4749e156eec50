"""`upstream: {local: …}`: a Hugging Face model, served on loopback by a child process."""

from driftmap_proxy.embedded.process import DEFAULT_MODEL, EmbeddedModel, cost_notice

__all__ = ["DEFAULT_MODEL", "EmbeddedModel", "cost_notice"]
