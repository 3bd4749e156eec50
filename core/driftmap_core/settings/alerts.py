"""An entry under `alerts:`."""

from pydantic import Field

from driftmap_core.schema import Section
from driftmap_core.settings.values import HttpUrl


class Channel(Section):
    """Where alerts go. Give one of `webhook`, `pagerduty` and `apprise`."""

    webhook: HttpUrl | None = Field(None, repr=False)
    """A URL that receives each alert as signed JSON."""
    secret: str | None = Field(None, repr=False)
    """The webhook's signing secret."""
    pagerduty: str | None = Field(None, repr=False)
    """A PagerDuty Events v2 routing key."""
    apprise: str | None = Field(None, repr=False)
    """An Apprise URL: Slack, Teams, e-mail and others."""

    def check(self) -> None:
        if sum(map(self.given, ("webhook", "pagerduty", "apprise"))) != 1:
            raise self.error("webhook", "give one of `webhook`, `pagerduty` and `apprise`")
