"""Failures that a user can act on. The command line prints them without a traceback."""


class DriftmapError(Exception):
    """The message names the cause; `exit_code` is the command's exit status."""

    exit_code = 4


class ConfigError(DriftmapError):
    """A command was used wrongly, or a file that the user wrote is invalid."""

    exit_code = 2


class UnreachableError(DriftmapError):
    """An upstream, a proxy or the database is down or rejects our requests."""

    exit_code = 3
