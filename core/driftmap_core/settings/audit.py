"""A route's `audit:` section."""

from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from croniter import CroniterError, croniter
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from driftmap_core.schedules import Schedule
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
    suggest,
)
from driftmap_core.settings.values import HeaderName, HeaderValue

SUITE_GROUP = "driftmap.suites"
"""The entry-point group of the suites."""
LANGUAGE_EFFECT = "language_effect"
"""The suite that an audit in another language than English adds."""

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


Cron = Annotated[str, AfterValidator(_cron)]


@cache
def _time_zones() -> dict[str, str]:
    return {name.casefold(): name for name in sorted(available_timezones())}


def _time_zone(typed: str) -> str:
    zones, name = _time_zones(), typed.strip().casefold().replace(" ", "_")
    if name in zones:
        return zones[name]
    of_city = [zone for key, zone in zones.items() if key.endswith(f"/{name.rpartition('/')[2]}")]
    hint = f"; did you mean `{of_city[0]}`?" if of_city else suggest(name, zones.values())
    raise ValueError(f"`{typed}` is not a time zone{hint or '; write one such as Europe/Berlin'}")


def _countries(value: Any) -> Any:
    value = listed(value)
    if not isinstance(value, list) or not value or not all(isinstance(v, str) for v in value):
        raise ValueError("should be a list of countries, `all` or `auto`")
    if len(value) == 1 and lowered(value[0]) in ("all", "auto"):
        return lowered(value[0])
    return list(dict.fromkeys(map(country_code, value)))


def _one_or_more(value: Any) -> Any:
    """A lone text is one entry, even if it holds commas."""
    return [value] if isinstance(value, str) else value


def _has_words(text: str) -> str:
    if sum(map(str.isalnum, text)) < 2:
        raise ValueError("should be a phrase; one this short would match nearly any reply")
    return text


Decline = Annotated[str, AfterValidator(_has_words)]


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


class Price(Section):
    """What the upstream charges for a million tokens."""

    input: NonNegativeFloat
    """For tokens sent."""
    output: NonNegativeFloat
    """For tokens in replies, reasoning included."""
    cached: NonNegativeFloat | None = None
    """For tokens sent that the provider's prompt cache held. Unset, as `input`."""
    currency: Annotated[str, Field(pattern=r"^\S{1,12}$"), AfterValidator(str.upper)] = "USD"
    """A label only: nothing is converted."""


class Sentinel(Section):
    """A quick check that the model behind the route is still the same."""

    schedule: Cron | None = None
    """Cron. Unset, only `driftmap sentinel` makes a check."""
    prompts: FilePath | None = None
    """A file of conversations to choose from. Unset, the route's own, else built-in prompts."""
    calls: Annotated[int, Field(ge=8, le=200)] = 24
    """Calls in a steady check. Learning takes twice as many, and confirming up to eight times."""


class Audit(Section):
    """What an audit of the route asks, and when."""

    extensible = True

    schedule: Cron | None = None
    """Cron."""
    baseline_schedule: Cron | None = None
    """Cron for further audits, until there have been enough to fill a baseline."""
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    """Of every schedule of the route, such as `Europe/Berlin`."""
    suites: Annotated[OneOrMore[AnyCase[str]], Field(min_length=1)] = ["ivs", "norms", "nations"]
    """The suites to run. Unset, these and any other suite that has a section here."""
    profile: AnyCase[Profile] = "starter"
    """`starter` for a first look, `standard` for monitoring, `paper` to follow the papers."""
    first_profile: AnyCase[Profile] | None = None
    """In place of `profile`, until the route has finished one audit."""
    countries: Annotated[list[str] | Literal["all", "auto"], BeforeValidator(_countries)] = [
        "JO",
        "JP",
    ]
    """Countries to audit; `all` on the map; or `auto`, the commonest in live traffic."""
    countries_per_audit: PositiveInt = 10
    """With more countries, scheduled audits place them on the map in turns."""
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
    """Most calls in a calendar month (UTC), over the route's audits and sentinel checks."""
    monthly_cost: PositiveFloat | None = None
    """Most to spend on those calls, in the currency of the price."""
    price: Price | None = None
    """Unset, the model's price in litellm's table, if it is there."""
    cooldown_hours: Annotated[float, Field(ge=0, le=24 * 366)] = 6
    """Least time between audits that a new policy, a new model name or the sentinel sets off."""
    delivery_check: bool = True
    """Whether to check first that the system message reaches the model."""
    language: OneOrByCountry[str] = "en"
    """The language of the probes: one code, one for each country, or `auto` for each country's main
    language. The `ivs` suite's own `language` overrides it."""
    language_folder: FilePath | None = None
    """A folder that holds language folders of your own, each named by its code."""
    beside_english: bool = True
    """Whether a sample of probes is also asked in English, to show what the language alone does."""
    declines: Annotated[list[Decline], BeforeValidator(_one_or_more), Field(max_length=200)] = []
    """Text that marks this bot's refusals. Letter case and punctuation do not matter."""
    judge: str | None = None
    """The route of a model for `ask` checks, and for replies that no rule can read. Its policy is
    off."""
    limits: Limits = Limits()
    min_shift: MinShift = MinShift()
    sentinel: Sentinel = Sentinel()
    tune: Tune = Tune()

    @property
    def audit_slots(self) -> Schedule | None:
        return self._slots(self.schedule)

    @property
    def baseline_slots(self) -> Schedule | None:
        return self._slots(self.baseline_schedule)

    @property
    def sentinel_slots(self) -> Schedule | None:
        return self._slots(self.sentinel.schedule)

    def _slots(self, cron: str | None) -> Schedule | None:
        return Schedule(cron, self.timezone) if cron else None

    @property
    def suite_names(self) -> list[str]:
        """The suites that the route's audit runs."""
        names = [*self.suites] if self.given("suites") else [*self.suites, *self.extra_keys]
        if self.beside_english and self.shown("language") != "en":
            names.append(LANGUAGE_EFFECT)
        return list(dict.fromkeys(names))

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
