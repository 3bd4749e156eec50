"""`driftmap.yaml`."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt, PrivateAttr, ValidationInfo

from driftmap_core.errors import ConfigError
from driftmap_core.schema import FilePath, OneOrMore, Section, load, suggest
from driftmap_core.settings.alerts import Channel, labelled
from driftmap_core.settings.audit import Audit
from driftmap_core.settings.dashboard import Dashboard
from driftmap_core.settings.proxy import ClientKey, ProxyLimits, Upstream
from driftmap_core.settings.rollout import Rollout
from driftmap_core.settings.values import Address, BaseUrl, HeaderValue, Listen

ANY_ROUTE = "*"


def _database_url(url: str, info: ValidationInfo) -> str:
    scheme, _, rest = url.strip().partition("://")
    if scheme.lower() == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:"):
        folder = (info.context or {}).get("folder", Path.cwd())
        return f"sqlite:///{folder / rest[1:]}"
    if scheme.lower() in ("postgres", "postgresql", "postgresql+psycopg"):
        return f"postgresql+psycopg://{rest}"
    raise ValueError("should be sqlite:///FILE or postgresql://…")


def parse_public_key(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", key := text.strip().lower()):
        raise ValueError("should be the 64 hex digits that `driftmap public-key` prints")
    return key


class Route(Section):
    """A name that clients send as `model`. The route `"*"` takes any other name."""

    upstream: Upstream
    policy: str | None = None
    """A name from the library, or a path. Unset, nothing is added."""
    rollout: Rollout | None = None
    relay: OneOrMore[str] = ["embeddings", "moderations"]
    """On the route `"*"`, the other paths under `/v1/` that are relayed untouched."""
    audit: Audit = Audit()


class Worker(Section):
    """The process that runs scheduled audits and sends alerts."""

    listen: Listen | None = None
    """Host and port of its health check, audit gauges and management API."""
    api_keys: dict[Annotated[HeaderValue, Field(max_length=100)], HeaderValue] = Field(
        {}, repr=False
    )
    """Bearer keys of the management API, by the name that their actions are recorded under.
    Without any, the API is off."""

    def check(self) -> None:
        if self.shown("api_keys") and not self.given("listen"):
            raise self.error("api_keys", "`api_keys` needs `listen`, the API's address")


class Retention(Section):
    """How long the store keeps what it does not keep for ever."""

    traffic_days: PositiveInt = 7
    """Days for the row of each live request."""
    hourly_days: PositiveInt = 400
    """Days for the hourly totals of live traffic."""
    replies_days: PositiveInt | None = None
    """Days for the text of probes' replies. Unset, for ever."""


class Settings(Section):
    """The whole file."""

    database: Annotated[str, AfterValidator(_database_url)] = Field(
        "sqlite:///driftmap.db", validate_default=True, repr=False
    )
    """`sqlite:///FILE`, or `postgresql://…` for more than one machine."""
    listen: Listen = Address("127.0.0.1", 8080)
    """The proxy's host and port. Beyond loopback it needs `keys`."""
    signing_key: FilePath = Field(Path("driftmap.key"), validate_default=True)
    """The file with the key that signs the record; made on first use."""
    trusted_keys: OneOrMore[Annotated[str, AfterValidator(parse_public_key)]] = []
    """Other public keys that may have signed the record: a replaced key's, another machine's."""
    audit_key: HeaderValue | None = Field(None, repr=False)
    """Marks probes, and alone may switch a policy off."""
    proxy_url: BaseUrl | None = None
    """Where audits go. Unset, `up` audits its own proxy, and others start a private one."""
    routes: Annotated[dict[str, Route], Field(min_length=1)]
    keys: dict[str, ClientKey] = {}
    proxy: ProxyLimits = ProxyLimits()
    dashboard: Dashboard = Dashboard()
    worker: Worker = Worker()
    retention: Retention = Retention()
    alerts: list[Channel] = []

    _path: Path = PrivateAttr(default=Path("driftmap.yaml"))

    @property
    def path(self) -> Path:
        """The file that these settings came from."""
        return self._path

    def route(self, name: str) -> Route:
        if name not in self.routes:
            raise ConfigError(f"{self.path} has no route `{name}`{suggest(name, self.routes)}")
        return self.routes[name]

    def check(self) -> None:
        labelled(self.alerts)
        self._require_distinct_api_keys()
        if self.given("proxy_url") and not self.given("audit_key"):
            raise self.error("proxy_url", "`proxy_url` needs `audit_key`, shared with that proxy")
        for name, route in self.routes.items():
            if route.given("audit"):
                route.audit.locate(f"routes.{name}.audit")
            if (
                route.audit.given("judge")
                and (judge := route.audit.shown("judge")) not in self.routes
            ):
                raise route.audit.error("judge", f"no route `{judge}`{suggest(judge, self.routes)}")
        for key in self.keys.values():
            for name in key.routes or ():
                if name not in self.routes:
                    raise key.error("routes", f"no route `{name}`{suggest(name, self.routes)}")

    def _require_distinct_api_keys(self) -> None:
        if not isinstance(api_keys := self.worker.shown("api_keys"), dict):
            return  # this process lacks a variable, so it serves no API
        taken = {key.shown("key"): f"keys.{name}" for name, key in self.keys.items()}
        taken[self.shown("audit_key")] = "audit_key"
        for name, secret in api_keys.items():
            if secret in taken:
                message = f"the API key `{name}` is the same as `{taken[secret]}`; give it its own"
                raise self.worker.error("api_keys", message)
            taken[secret] = f"worker.api_keys.{name}"


def config_path(given: Path | None = None) -> Path:
    return given or Path(os.environ.get("DRIFTMAP_CONFIG") or "driftmap.yaml")


def load_settings(path: Path | None = None) -> Settings:
    """Read `path`, else `$DRIFTMAP_CONFIG`, else `./driftmap.yaml`. Raises `ConfigError`."""
    path = config_path(path)
    if not path.exists():
        raise ConfigError(f"{path}: no such file; `driftmap init` writes one")
    settings = load(Settings, path, environment=True)
    settings._path = path.absolute()
    return settings
