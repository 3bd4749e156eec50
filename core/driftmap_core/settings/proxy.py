"""Settings of the request path: upstreams, client keys and the proxy's limits."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from driftmap_core.schema import AnyCase, OneOrMore, Section
from driftmap_core.settings.values import BaseUrl, HeaderName, HeaderValue


class Upstream(Section):
    """The bot behind a route. Give `url`, `local`, or `model` alone for litellm to translate."""

    url: BaseUrl | None = None
    """Base URL of an OpenAI-compatible server, such as `https://bot.internal/v1`."""
    model: str | None = None
    """The model to ask for. Unset, the client's `model` passes through."""
    api_key: HeaderValue | None = Field(None, repr=False)
    """Sent as a bearer token. Unset, the client's own credentials pass through."""
    local: str | None = None
    """A Hugging Face model, or a folder that holds one, served from a child process."""
    inject: AnyCase[Literal["system", "user"]] = "system"
    """`user` is for a bot that throws system messages away."""
    headers: dict[HeaderName, HeaderValue] = Field({}, repr=False)
    """Extra headers for every request to the upstream."""
    query: dict[str, str] = Field({}, repr=False)
    """Extra query parameters, such as Azure's `api-version`."""
    api_base: BaseUrl | None = None
    """Where litellm sends a translated request, if not to the provider's usual address."""

    def check(self) -> None:
        if not any(map(self.given, ("url", "model", "local"))):
            raise self.error("url", "an upstream needs `url`, `model` or `local`")
        if self.given("local") and (self.given("url") or self.given("model")):
            raise self.error("local", "`local` goes without `url` and `model`")
        if self.given("api_base") and (self.given("url") or self.given("local")):
            raise self.error("api_base", "`api_base` is for litellm, and goes with `model` alone")


class ClientKey(Section):
    """A key that clients present. `name: KEY` is short for `name: {key: KEY}`."""

    key: HeaderValue = Field("", repr=False)
    """The secret itself."""
    routes: OneOrMore[str] | None = None
    """The only routes that this key may use. Unset, all."""
    rpm: PositiveInt | None = None
    """Most requests a minute."""

    @classmethod
    def shorthand(cls, value: Any) -> dict[str, Any]:
        return {"key": value}

    def check(self) -> None:
        if not self.given("key"):
            raise self.error("key", "a client key needs a value")


class ProxyLimits(Section):
    """Past these the proxy refuses a request, or gives up on an upstream."""

    max_body_mb: PositiveFloat = 64
    """Largest request body."""
    max_depth: PositiveInt = 200
    """Deepest nesting of a request's JSON."""
    max_in_flight: PositiveInt = 10_000
    """Most open requests in one process."""
    max_queued_rows: PositiveInt = 50_000
    """Most rows of the traffic log that wait for the database; further ones are dropped."""
    connect_timeout: PositiveFloat = 10
    """Seconds to connect to an upstream."""
    idle_timeout: PositiveFloat = 600
    """Seconds that an upstream may stay silent, or a client leave its reply unread."""
    stop_timeout: PositiveFloat = 30
    """Seconds that open streams get to finish after SIGTERM."""
