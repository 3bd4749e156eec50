"""The `dashboard:` section."""

from driftmap_core.schema import Section
from driftmap_core.settings.values import Address, BaseUrl, Listen


class Dashboard(Section):
    """Where the dashboard listens, and who may use it."""

    listen: Listen = Address("127.0.0.1", 8501)
    """Host and port."""
    url: BaseUrl | None = None
    """The dashboard's address as its readers see it, for links in alerts."""

    @property
    def public_url(self) -> str:
        return self.url or self.listen.url
