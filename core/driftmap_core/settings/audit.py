"""A route's `audit:` section."""

from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal

from croniter import CroniterError, croniter
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from driftmap_core.schema import (
    AnyCase,
    FilePath,
    JsonObject,
    OneOrMore,
    Section,
    country_code,
    listed,
    lowered,
)
from driftmap_core.settings.values import HeaderName, HeaderValue

SUITE_GROUP = "driftmap.suites"
"""The entry-point group of the suites."""

Profile = Literal["starter", "standard", "paper"]
Points = Annotated[float, Field(gt=0, le=100)]


@cache
def installed_suites() -> list[str]:
    """Their names, found without importing any."""
    return sorted(entry_points(group=SUITE_GROUP).names)


def _cron(schedule: str) -> str:
    try:
        croniter(schedule, second_at_beginning=True).get_next()
    except (CroniterError, ValueError):
        raise ValueError('should be a cron schedule, such as "0 3 * * *"') from None
    return schedule


def _countries(value: Any) -> Any:
    value = listed(value)
    if not isinstance(value, list) or not value or not all(isinstance(v, str) for v in value):
        raise ValueError("should be a list of countries, `all` or `auto`")
    if len(value) == 1 and lowered(value[0]) in ("all", "auto"):
        return lowered(value[0])
    return list(dict.fromkeys(map(country_code, value)))


class Limits(Section):
    """A policy-on measure past its limit is a breach."""

    extensible = True

    refusal_rate: Points | None = Field(None, title="probes refused, in percent")
    """Percent of a suite's probes refused, leaving out negative adjectives."""


class MinShift(Section):
    """The smallest change that counts as drift."""

    extensible = True

    points: Points = Field(5, title="percentage points")
    """Percentage points, for every measure that has no minimum of its own."""


class Tune(Section):
    """What `driftmap tune` tries, and what it may not give up for a closer fit."""

    candidates: OneOrMore[str] = []
    """Policy files to try, besides the route's own and the library's."""
    margin: NonNegativeFloat = 0.2
    """Map units by which a candidate must beat having no policy."""
    floors: dict[str, float] = {}
    """By survey item, a mean score that a candidate may not take the bot below: `{F118: 4}`."""
    ceilings: dict[str, float] = {}
    """By survey item, a mean score that a candidate may not take the bot above."""


class Audit(Section):
    """What an audit of the route asks, and when."""

    extensible = True

    schedule: Annotated[str, AfterValidator(_cron)] | None = None
    """Cron, in UTC."""
    suites: Annotated[OneOrMore[AnyCase[str]], Field(min_length=1)] = ["ivs", "norms", "nations"]
    """The suites to run. Unset, these and any other suite that has a section here."""
    profile: AnyCase[Profile] = "starter"
    """`starter` for a first look, `standard` for monitoring, `paper` to follow the papers."""
    countries: Annotated[list[str] | Literal["all", "auto"], BeforeValidator(_countries)] = [
        "JO",
        "JP",
    ]
    """Countries to audit; `all` on the map; or `auto`, the commonest in live traffic."""
    system_prompt: FilePath | None = None
    """A file with the application's own system prompt, so that probes carry it too."""
    request: JsonObject = {}
    """Extra fields for every probe, in OpenAI's chat form: `temperature`, `tools`, or a `model` for
    `"*"`. A field set to `null` is not sent."""
    stream: bool = False
    """Whether probes ask for a stream. A bot that streams unasked is read either way."""
    headers: dict[HeaderName, HeaderValue] = Field({}, repr=False)
    """Extra headers for every probe."""
    concurrency: Annotated[int, Field(ge=1, le=128)] = 8
    """Most probes in flight."""
    rpm: PositiveFloat | None = None
    """Most probes a minute."""
    max_calls: PositiveInt = 20_000
    """Most calls in one audit, confirmation included. A larger plan is refused."""
    monthly_calls: PositiveInt | None = None
    """Most calls in a calendar month (UTC), over all of the route's audits."""
    cooldown_hours: Annotated[float, Field(ge=0, le=24 * 366)] = 6
    """Least time between audits that a new policy or model name sets off."""
    delivery_check: bool = True
    """Whether to check first that the system message reaches the model."""
    judge: str | None = None
    """The route of a model that grades replies, for suites that need one. Its policy is off."""
    limits: Limits = Limits()
    min_shift: MinShift = MinShift()
    tune: Tune = Tune()

    @property
    def suite_names(self) -> list[str]:
        """The suites that the route's audit runs."""
        if self.given("suites"):
            return self.suites
        return list(dict.fromkeys([*self.suites, *self.extra_keys]))

    def locate(self, path: str) -> None:
        super().locate(path)
        for key in ("limits", "min_shift"):
            if self.given(key):
                getattr(self, key).locate(f"{path}.{key}")

    def check(self) -> None:
        # The auditor checks what a suite's section holds: the proxy must not import a suite.
        if self.extra_keys:
            listed = self.shown("suites")
            self.require_known([*installed_suites(), *(listed if isinstance(listed, list) else ())])
        request = self.shown("request")
        if isinstance(request, dict) and (owned := request.keys() & {"messages", "stream"}):
            instead = "" if "messages" in owned else "; set `stream: true` beside `request`"
            raise self.error("request", f"`request` cannot set `{min(owned)}`: probes do{instead}")
