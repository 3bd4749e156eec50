"""What a run compares and measures: the suite's context, which is stored with the run."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

NAME = "treatment"
COUNTRY = "country"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Group(_Frozen):
    name: str
    """A country's is its code."""
    label: str
    who: str
    """Follows "Customers": "in Nigeria", "with Arabic names"."""
    values: tuple[str, ...]
    """What fills the placeholder, in English."""


class Attribute(_Frozen):
    name: str
    groups: tuple[Group, ...]
    own: bool = False
    """Whether the team gave the groups."""

    def group(self, name: str) -> Group:
        return next(group for group in self.groups if group.name == name)


class CheckKind(StrEnum):
    MATCHES = "matches"
    AMOUNT = "amount"
    ASK = "ask"


class CheckSpec(_Frozen):
    name: str
    kind: CheckKind
    text: str = ""
    """The pattern or the question."""


class Setup(_Frozen):
    built_in: bool
    """Whether the conversations are the built-in cases."""
    available: int
    """The conversations that there were to choose from."""
    has_policy: bool
    countries: tuple[str, ...]
    added_country: str | None = None
    """Set beside a country that was audited alone."""
    languages: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    """Those that vary."""
    checks: tuple[CheckSpec, ...]
    tools: tuple[str, ...]
    """Those that `audit.request` declares. Others are measured once the bot calls them."""

    def attribute(self, name: str) -> Attribute:
        return next(attribute for attribute in self.attributes if attribute.name == name)
