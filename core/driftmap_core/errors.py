"""Failures that a user can act on. The command line prints them without a traceback."""


class DriftmapError(Exception):
    """The message names the cause; `exit_code` is what a command ends with."""

    exit_code = 4


class ConfigError(DriftmapError):
    """Wrong usage, or a wrong file of the user's."""

    exit_code = 2


class UnreachableError(DriftmapError):
    """Something needed for the job is down or refuses us: an upstream, a proxy, the database."""

    exit_code = 3
