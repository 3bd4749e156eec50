"""The state that all readers share, and the context of one drawing of a page."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlmodel import Session

from driftmap_auditor.present.views.selection import Selector
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_dashboard.access import Reader


@dataclass(frozen=True)
class Site:
    settings: Settings
    store: Store
    simulated: bool = False


@dataclass(frozen=True)
class PageContext:
    site: Site
    session: Session
    """For reading: the whole page sees the store as it was at one moment."""
    reader: Reader
    now: datetime

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.session)

    @property
    def settings(self) -> Settings:
        return self.site.settings
