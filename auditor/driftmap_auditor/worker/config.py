"""Reloads the config and its policies, keeping the last valid version after an error."""

import logging
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from sqlmodel import Session

from driftmap_auditor.store.rollouts import RolloutStatus, rollout_status
from driftmap_auditor.suites import check_options
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.file_versions import FileVersions, file_versions
from driftmap_core.schedules import Schedule
from driftmap_core.settings import Settings, config_path, load_settings
from driftmap_core.truncation import SETTLE_SECONDS, content_of, truncation
from driftmap_policies import Policy
from driftmap_policies.policy import policy_files, route_candidate, route_policy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Config:
    settings: Settings
    policies: dict[str, Policy | None]
    """By route."""
    loaded_at: datetime
    candidates: dict[str, Policy | None] = field(default_factory=dict)
    """By route, the policy that it is rolling out."""

    @classmethod
    def load(cls, path: Path | None) -> "Config":
        return cls.of(load_settings(path))

    @classmethod
    def of(cls, settings: Settings) -> "Config":
        settings.worker.require_variables("api_keys")
        for route in settings.routes.values():
            check_options(route.audit)
        policies = {name: route_policy(settings, name) for name in settings.routes}
        candidates = {name: route_candidate(settings, name) for name in settings.routes}
        return cls(settings, policies, now(), candidates)

    @property
    def schedules(self) -> dict[str, Schedule | None]:
        return {name: route.audit.audit_slots for name, route in self.settings.routes.items()}

    @cached_property
    def sentinel_schedules(self) -> dict[str, Schedule]:
        routes = self.settings.routes.items()
        return {name: slots for name, route in routes if (slots := route.audit.sentinel_slots)}

    def label(self, route: str) -> str:
        policy = self.policies[route]
        return policy.label if policy else "none"

    def rollout(self, session: Session, route: str) -> RolloutStatus | None:
        """With the last good candidate."""
        return rollout_status(session, self.settings, route, self.candidates.get(route))

    def is_equivalent(self, other: "Config") -> bool:
        return self.settings == other.settings and self._labels() == other._labels()

    def _labels(self) -> list[dict[str, str]]:
        both = self.policies, self.candidates
        return [{route: p.label for route, p in each.items() if p} for each in both]


class ConfigReloader:
    def __init__(self, path: Path | None) -> None:
        """Raises `ConfigError`: at the start there is no good config to fall back on."""
        self._path = config_path(path)
        self._read_versions: FileVersions = {}
        self.current = self._read()
        self.error: str | None = None
        self._polled_versions = self._read_versions
        self._polled_since = time.monotonic()  # at which those versions were first seen
        self._contents = {path: content_of(path) for path in self._read_versions}

    def poll(self) -> None:
        """Reads changed files once two polls in a row agree, so a half-written one is ignored.

        One that has lost its ending must rest for longer, since a route that is cut off would have
        its alerts resolved, and a policy would be audited.
        """
        versions = file_versions(self._read_versions)
        if versions != self._polled_versions:
            self._polled_versions, self._polled_since = versions, time.monotonic()
            return
        if versions == self._read_versions:
            return
        if time.monotonic() - self._polled_since < SETTLE_SECONDS and any(
            truncation(before, content_of(path)) for path, before in self._contents.items()
        ):
            return
        try:
            config = self._read()
        except ConfigError as error:
            if str(error) != self.error:
                self.error = str(error)
                log.error("The last good config stays in force: %s", self.error)
            return
        if file_versions(self._read_versions) == self._read_versions:
            self._contents = {path: content_of(path) for path in self._read_versions}
            self._apply(config)

    def _read(self) -> Config:
        """Each file's version is taken first, so an edit meanwhile is noticed."""
        self._read_versions = file_versions([self._path, *self._read_versions])
        settings = load_settings(self._path)
        own = {self._path: self._read_versions[self._path]}
        self._read_versions = own | file_versions(policy_files(settings))
        return Config.of(settings)

    def _apply(self, config: Config) -> None:
        if self.error is None and config.is_equivalent(self.current):
            return
        for key, value in _read_at_start(config.settings).items():
            if value != _read_at_start(self.current.settings)[key]:
                log.warning("The change to `%s` takes effect at the next start.", key)
        self.current, self.error = config, None
        log.info("Reloaded the config.")


def _read_at_start(settings: Settings) -> dict[str, object]:
    return {
        "database": settings.shown("database"),
        "worker.listen": settings.worker.shown("listen"),
    }
