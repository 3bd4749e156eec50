"""An entry under `alerts:`."""

from collections import Counter
from collections.abc import Sequence

from pydantic import Field

from driftmap_core.errors import ConfigError
from driftmap_core.schema import Section
from driftmap_core.settings.values import HeaderValue, HttpUrl

KINDS = ("webhook", "pagerduty", "apprise")


class Channel(Section):
    """Where alerts go. Give one of `webhook`, `pagerduty` and `apprise`."""

    webhook: HttpUrl | None = Field(None, repr=False)
    """A URL that receives each alert as JSON."""
    secret: HeaderValue | None = Field(None, repr=False)
    """The webhook's signing secret. Unset, its messages go unsigned."""
    pagerduty: HeaderValue | None = Field(None, repr=False)
    """A PagerDuty Events v2 routing key."""
    events_url: HttpUrl = "https://events.pagerduty.com/v2/enqueue"
    """PagerDuty's events URL; in its EU region, `https://events.eu.pagerduty.com/v2/enqueue`."""
    apprise: HeaderValue | None = Field(None, repr=False)
    """An Apprise URL: Slack, Teams, e-mail and others."""
    name: HeaderValue | None = None
    """Names the channel in the outbox, logs and gauges. Unset, `webhook`, `webhook-2` and so on."""

    @property
    def kind(self) -> str:
        return next(filter(self.given, KINDS))

    def missing(self) -> ConfigError | None:
        """What this process lacks to send here, if anything: a variable of the environment."""
        try:
            for name in type(self).model_fields:
                getattr(self, name)
        except ConfigError as error:
            return error
        return None

    def check(self) -> None:
        if sum(map(self.given, KINDS)) != 1:
            raise self.error("webhook", "give one of `webhook`, `pagerduty` and `apprise`")
        for key, kind in (("secret", "webhook"), ("events_url", "pagerduty")):
            if self.given(key) and self.kind != kind:
                raise self.error(key, f"`{key}` goes with `{kind}`")


def labelled(channels: Sequence[Channel]) -> dict[str, Channel]:
    """Each channel by a label that is the same in every process, whichever secrets it holds."""
    counts = Counter[str]()
    by_label = {}
    for channel in channels:
        name = channel.shown("name") or channel.kind
        counts[name] += 1
        label = name if counts[name] == 1 else f"{name}-{counts[name]}"
        if label in by_label or (channel.given("name") and label != name):
            raise channel.error("name", f"two alert channels are named `{name}`")
        by_label[label] = channel
    return by_label
