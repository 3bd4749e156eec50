"""Asking probes through the proxy, as any client would."""

from driftmap_auditor.ask.bot import Bot, Endpoint, Save, StoppedError
from driftmap_auditor.ask.proxied import ProxiedBot

__all__ = ["Bot", "Endpoint", "ProxiedBot", "Save", "StoppedError"]
