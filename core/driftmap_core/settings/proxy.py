"""Settings of the request path: upstreams, client keys and the proxy's limits."""

import re
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from driftmap_core.providers.apis import Api
from driftmap_core.schema import AnyCase, FilePath, OneOrMore, Section
from driftmap_core.settings.http_bot import HttpBot
from driftmap_core.settings.values import BaseUrl, HeaderName, HeaderValue, HttpUrl


class Prefill(StrEnum):
    """How a chat request says that its last turn, the assistant's, is to be continued."""

    PLAIN = "plain"
    PREFIX = "prefix"
    CONTINUE = "continue"


def _origin(typed: str) -> str:
    origin = typed.strip().lower().removesuffix("/")
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^\s/?#*@]+", origin):
        raise ValueError("should be an origin with no path, such as https://app.example.com")
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin)  # as browsers send it


class Upstream(Section):
    """The bot behind a route. Give `url`, `local`, or `model` alone for litellm to translate."""

    url: HttpUrl | None = None
    """Base URL, such as `https://bot.internal/v1`. With `http`, the address that is posted to."""
    api: AnyCase[Api] | None = None
    """The only API that the bot speaks. Probes use it, and other clients are translated. Unset,
    each API is relayed, and probes use chat."""
    http: HttpBot | None = None
    """For a bot with an API of its own."""
    model: str | None = None
    """The model to ask for. Unset, the client's `model` passes through."""
    api_key: HeaderValue | None = Field(None, repr=False)
    """Sent as a bearer token, and in the Messages API as `x-api-key` too. Unset, the client's own
    credentials pass through."""
    local: str | None = None
    """A Hugging Face model, or a folder that holds one, served from a child process."""
    inject: AnyCase[Literal["system", "user"]] = "system"
    """`user` is for a bot that throws system messages away."""
    prefill: AnyCase[Prefill] = Prefill.PLAIN
    """How a prefilled chat probe is marked: `prefix` for Mistral, `continue` for vLLM."""
    headers: dict[HeaderName, HeaderValue] = Field({}, repr=False)
    """Extra headers for every request to the upstream."""
    query: dict[str, str] = Field({}, repr=False)
    """Extra query parameters, such as Azure's `api-version`."""
    ca_file: FilePath | None = None
    """A PEM file with the CAs to trust for this upstream, in place of the system's."""
    api_base: BaseUrl | None = None
    """Where litellm sends a translated request, if not to the provider's usual address."""

    @model_validator(mode="after")
    def _strip_base_url(self) -> Self:
        """With `http` a last slash is kept, since some frameworks require it."""
        if not self.given("http") and isinstance(url := self.__dict__.get("url"), str):
            self.__dict__["url"] = url.rstrip("/")
        return self

    def check(self) -> None:
        if self.given("http") and not self.given("url"):
            raise self.error("http", "`http` needs `url`, the address to post to")
        if not any(map(self.given, ("url", "model", "local"))):
            raise self.error("url", "an upstream needs `url`, `model` or `local`")
        if self.given("local") and (self.given("url") or self.given("model")):
            raise self.error("local", "`local` goes without `url` and `model`")
        if self.given("api_base") and (self.given("url") or self.given("local")):
            raise self.error("api_base", "`api_base` is for litellm, and goes with `model` alone")
        if self.given("prefill") and self.shown("api") in (Api.MESSAGES, Api.RESPONSES):
            raise self.error("prefill", "`prefill` is for the chat API only")
        if self.given("api") and self.given("http"):
            raise self.error("api", "`api` goes without `http`, which describes the bot's own API")
        if self.given("api") and not (self.given("url") or self.given("local")):
            raise self.error("api", "`api` needs `url`; with `model` alone, litellm knows the API")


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
    """What the proxy accepts of a request, and when it gives up on an upstream."""

    max_body_mb: PositiveFloat = 64
    """Largest request body."""
    max_buffered_mb: PositiveFloat = 256
    """Most memory in one process for request bodies of over 64 KB. Further ones wait for it."""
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
    allow_no_keys: bool = False
    """Lets a reload remove the last of `keys`, so that anyone may call. A restart always may."""
    cors_origins: OneOrMore[Annotated[str, AfterValidator(_origin)]] = []
    """The origins whose web pages may call the proxy, such as `https://app.example.com`."""
