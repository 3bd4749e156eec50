"""Settings of a rollout: a second policy for a share of a route's users."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from driftmap_core.schema import Section
from driftmap_core.settings.values import HeaderValue

Side = Literal["current", "rollout"]
"""As `X-Driftmap-Policy` names them."""
SIDES: tuple[Side, Side] = ("current", "rollout")


def _without_sign(value: object) -> object:
    return value.strip().removesuffix("%") if isinstance(value, str) else value


def _percent(value: float) -> float:
    if not 0 <= value <= 100:
        raise ValueError("should be from 0 to 100")
    return value


class Rollout(Section):
    """A candidate policy for a steady share of users. Audits measure both sides."""

    policy: Annotated[str, Field(min_length=1)]
    """The candidate: a name from the library, or a path."""
    percent: Annotated[float, BeforeValidator(_without_sign), AfterValidator(_percent)]
    """The share of users who get it, from 0 to 100. Raising it keeps those who are in."""
    halt: bool = True
    """Whether an audit that finds it harmful takes all users off it. `false` only alerts."""
    key: HeaderValue | None = Field(None, repr=False)
    """Keys the hash that picks a user's side, together with the route's name. A secret keeps users
    from working out their side; a new one picks other users."""
