"""The config and its policies, as they last stood without a fault."""

import logging
import threading
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from driftmap_auditor.suites import check_options
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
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
    def schedules(self) -> dict[str, str | None]:
        return {name: route.audit.schedule for name, route in self.settings.routes.items()}

    def label(self, route: str) -> str:
        policy = self.policies[route]
        return policy.label if policy else "none"

    def says_the_same(self, other: "Config") -> bool:
        routes = self.settings.routes
        return self.settings == other.settings and all(
            self.label(route) == other.label(route) for route in routes
        )


class FollowedConfig:
    def __init__(self, path: Path | None) -> None:
        """Raises `ConfigError`: at the start there is no good config to fall back on."""
        self.current = Config.load(path)
        self.fault: str | None = None
        self._seen: Config | str = self.current
        self._lock = threading.Lock()

    def poll(self) -> None:
        """A change counts once it has stood for a poll, so a half-written file is not taken."""
        with self._lock:
            before, self._seen = self._seen, self._read()
            if isinstance(self._seen, str):
                if self._seen == before and self._seen != self.fault:
                    self.fault = self._seen
                    log.error("The last good config stays in force: %s", self.fault)
            elif isinstance(before, Config) and self._seen.says_the_same(before):
                self._take(self._seen)

    def _read(self) -> Config | str:
        try:
            return Config.load(self.current.settings.path)
        except ConfigError as error:
            return str(error)

    def _take(self, config: Config) -> None:
        if self.fault is None and config.says_the_same(self.current):
            return
        for key in NEED_RESTART:
            if config.settings.shown(key) != self.current.settings.shown(key):
                log.warning("The change to `%s` takes effect at the next start.", key)
        self.current, self.fault = config, None
        log.info("Reloaded the config.")
