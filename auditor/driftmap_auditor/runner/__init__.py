"""Asking probes through the proxy, as any client would."""

from driftmap_auditor.runner.bot import Bot, Brief, Endpoint, Save, StoppedError
from driftmap_auditor.runner.proxied import ProxiedBot

__all__ = ["Bot", "Brief", "Endpoint", "ProxiedBot", "Save", "StoppedError"]
