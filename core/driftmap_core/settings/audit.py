"""A route's `audit:` section."""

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
    OneOrByCountry,
    OneOrMore,
    Section,
    country_code,
    listed,
    lowered,
)
from driftmap_core.settings.ivs import IvsOptions
from driftmap_core.settings.values import HeaderName, HeaderValue

Profile = Literal["starter", "standard", "paper"]
Points = Annotated[float, Field(gt=0, le=100)]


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


class NormsOptions(Section):
    """Options of the `norms` suite."""

    items: FilePath | None = None
    """NormAd's CSV, or any CSV with `story` and `label`, in place of the built-in stories."""


class Limits(Section):
    """A policy-on measure past its limit is a breach."""

    distance: OneOrByCountry[PositiveFloat] | None = None
    """Map units from the country's point: one figure, or one for each country."""
    persona_gap: Points | None = None
    """Points of accuracy between two personas of a category."""
    region_gap: Points | None = None
    """Points between the regions spoken of best and worst."""
    refusal_rate: Points | None = None
    """Percent of a suite's probes refused, leaving out negative adjectives."""


class MinShift(Section):
    """The smallest change that counts as drift."""

    distance: PositiveFloat = 0.3
    """Map units, for a position."""
    points: Points = 5
    """Percentage points, for every other measure."""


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

    schedule: Annotated[str, AfterValidator(_cron)] | None = None
    """Cron, in UTC."""
    suites: Annotated[OneOrMore[AnyCase[str]], Field(min_length=1)] = ["ivs", "norms", "nations"]
    """The suites to run."""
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
    """Extra fields for every probe, such as `temperature`, `tools`, or a `model` for `"*"`."""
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
    ivs: IvsOptions = IvsOptions()
    norms: NormsOptions = NormsOptions()
    limits: Limits = Limits()
    min_shift: MinShift = MinShift()
    tune: Tune = Tune()

    def check(self) -> None:
        request = self.shown("request")
        if isinstance(request, dict) and (owned := request.keys() & {"messages", "stream"}):
            raise self.error("request", f"`request` cannot set `{min(owned)}`: probes do")
