"""The `dashboard:` section."""

from typing import Annotated, Any

from pydantic import Field, IPvAnyNetwork

from driftmap_core.schema import OneOrMore, Section, lowered
from driftmap_core.settings.values import Address, BaseUrl, HeaderName, HeaderValue, Listen

CHOICES = "`access: {oidc: …}`, `access: {header: …}` or `access: none`"


class Oidc(Section):
    """Sign-in through an OpenID Connect provider."""

    issuer: BaseUrl
    """The provider's address, without `/.well-known/openid-configuration`."""
    client_id: str
    """Register the dashboard's `url`, followed by `/oauth2callback`, as its redirect URI."""
    client_secret: HeaderValue = Field(repr=False)
    """From the provider."""
    cookie_secret: Annotated[str, Field(min_length=32)] | None = Field(None, repr=False)
    """Signs the sign-in cookie; replicas share it. Unset, a restart signs everyone out."""
    scope: str = "openid email profile"
    """The scopes to ask for."""
    prompt: str = ""
    """Such as `select_account`, which some providers reject. Unset, the provider decides."""
    name_claim: str = "email"
    """The claim, of the ID token or else of userinfo, that says who someone is."""
    groups_claim: str = "groups"
    """The claim that lists their groups."""


class LoginHeader(Section):
    """A login proxy in front of the dashboard says who each reader is."""

    name: HeaderName
    """The header with the reader's name, such as `X-Forwarded-Email`."""
    groups: HeaderName | None = None
    """The header with their groups, separated by commas."""
    proxies: OneOrMore[IPvAnyNetwork] = Field(["127.0.0.0/8", "::1"], validate_default=True)
    """The addresses or networks of the login proxy. Connections from elsewhere are refused."""

    @classmethod
    def shorthand(cls, value: Any) -> dict[str, Any]:
        return {"name": value}


class Access(Section):
    """How readers are told apart: exactly one of `oidc`, `header` and `none`."""

    oidc: Oidc | None = None
    header: LoginHeader | None = None
    none: bool = False
    """No sign-in: whoever reaches the port may read and act. Written as `access: none`."""

    @classmethod
    def shorthand(cls, value: Any) -> dict[str, Any]:
        if lowered(value) != "none":
            raise ValueError(f"should be {CHOICES}")
        return {"none": True}

    def check(self) -> None:
        if sum(map(bool, (self.oidc, self.header, self.none))) != 1:
            raise self.error("none", f"choose exactly one of {CHOICES}")


class Dashboard(Section):
    """Where the dashboard listens, and who may use it."""

    listen: Listen = Address("127.0.0.1", 8501)
    """Host and port. Beyond loopback it needs `access`."""
    url: BaseUrl | None = None
    """The dashboard's address as its readers see it, for links in alerts and for sign-in."""
    access: Access | None = None
    viewers: OneOrMore[str] = ["*"]
    """Who may read, once signed in: names, `*@example.com`, `group:NAME`, or `*` for anyone."""
    reviewers: OneOrMore[str] = []
    """Who may also act, in the same form. With no sign-in everyone may, unless this is `[]`."""

    @property
    def public_url(self) -> str:
        return self.url or self.listen.url

    @property
    def has_sign_in(self) -> bool:
        return self.access is not None and not self.access.none

    def check(self) -> None:
        for key in ("viewers", "reviewers"):
            if self.given(key) and self.shown(key) and not self.has_sign_in:
                raise self.error(
                    key, f"`{key}` needs a sign-in: set `oidc` or `header` in `access`"
                )

    def require_access_choice(self) -> None:
        """Raises `ConfigError` rather than let the record be opened to a network by accident."""
        if self.access is None and not self.listen.is_loopback:
            raise self.error(
                "listen",
                f"the dashboard would listen on {self.listen}, beyond this machine, with no "
                f"sign-in; under `dashboard:` choose {CHOICES}",
            )
        if self.access and self.access.oidc and not (self.url or self.listen.is_loopback):
            raise self.error("access", "`oidc` needs `dashboard.url`, to send readers back to")
