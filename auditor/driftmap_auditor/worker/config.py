"""Reloads the config and its policies, keeping the last valid version after an error."""

import logging
import threading
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from driftmap_auditor.suites import check_options
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.schedules import Schedule
from driftmap_core.settings import Settings, load_settings
from driftmap_policies import Policy
from driftmap_policies.policy import route_policy

NEED_RESTART = ("database", "worker")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Config:
    settings: Settings
    policies: dict[str, Policy | None]
    """By route."""
    loaded_at: datetime

    @classmethod
    def load(cls, path: Path | None) -> "Config":
        settings = load_settings(path)
        for route in settings.routes.values():
            check_options(route.audit)
        policies = {name: route_policy(settings, name) for name in settings.routes}
        return cls(settings, policies, now())

    @property
    def schedules(self) -> dict[str, Schedule | None]:
        return {name: route.audit.audit_slots for name, route in self.settings.routes.items()}

    def label(self, route: str) -> str:
        policy = self.policies[route]
        return policy.label if policy else "none"

    def is_equivalent(self, other: "Config") -> bool:
        routes = self.settings.routes
        return self.settings == other.settings and all(
            self.label(route) == other.label(route) for route in routes
        )


class ConfigReloader:
    def __init__(self, path: Path | None) -> None:
        """Raises `ConfigError`: at the start there is no good config to fall back on."""
        self.current = Config.load(path)
        self.error: str | None = None
        self._last_read: Config | str = self.current
        self._lock = threading.Lock()

    def poll(self) -> None:
        """Applies a change once two polls in a row read it, so a half-written file is ignored."""
        with self._lock:
            before, self._last_read = self._last_read, self._read()
            if isinstance(self._last_read, str):
                if self._last_read == before and self._last_read != self.error:
                    self.error = self._last_read
                    log.error("The last good config stays in force: %s", self.error)
            elif isinstance(before, Config) and self._last_read.is_equivalent(before):
                self._apply(self._last_read)

    def _read(self) -> Config | str:
        try:
            return Config.load(self.current.settings.path)
        except ConfigError as error:
            return str(error)

    def _apply(self, config: Config) -> None:
        if self.error is None and config.is_equivalent(self.current):
            return
        for key in NEED_RESTART:
            if config.settings.shown(key) != self.current.settings.shown(key):
                log.warning("The change to `%s` takes effect at the next start.", key)
        self.current, self.error = config, None
        log.info("Reloaded the config.")
