"""Who a decision made at the command line is recorded under."""

import getpass

from driftmap_core.errors import ConfigError


def decider(given: str | None) -> str:
    if given is not None:
        return given
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        raise ConfigError("say who decides, with --by NAME") from None
