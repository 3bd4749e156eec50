"""What all readers of one dashboard share."""

from dataclasses import dataclass

from driftmap_core.settings import Settings
from driftmap_core.store import Store


@dataclass(frozen=True)
class Site:
    settings: Settings
    store: Store
    simulated: bool = False
