"""The command-line options of `driftmap serve`."""

from dataclasses import dataclass
from pathlib import Path

from driftmap_core.settings.values import Address


@dataclass(frozen=True)
class Options:
    config: Path
    listen: Address | None = None
    """Overrides the config's `listen`."""
    workers: int = 1
    child: bool = False
    """Print the base URL once listening, and stop when standard input ends."""
    private: bool = False
    """For audits only: no client keys, no database, no reloading."""
    routes: tuple[str, ...] = ()
    """The only routes to build, or all if empty."""
