"""Logs as one JSON object a line, on standard error."""

import json
import logging
import os
import traceback
from datetime import UTC, datetime

from driftmap_core.errors import ConfigError

LEVEL_VARIABLE = "DRIFTMAP_LOG_LEVEL"
LEVELS = ("debug", "info", "warning", "error")
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class JsonFormatter(logging.Formatter):
    """Whatever a call passes as `extra` becomes a field."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own message is left out: it may quote a key or a conversation.
            frames = traceback.extract_tb(record.exc_info[2])
            line["exception"] = record.exc_info[0].__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def configure_logging(default_level: str = "info", *, plain: bool = False) -> None:
    """The level is for our own loggers. Libraries stay at `warning`: below it they log bodies.

    `plain` prints each message alone, for a person to read.
    """
    level = os.environ.get(LEVEL_VARIABLE, "").strip().lower() or default_level
    if level not in LEVELS:
        raise ConfigError(f"{LEVEL_VARIABLE} should be one of {', '.join(LEVELS)}")
    handler = logging.StreamHandler()
    # On a terminal, erase the parent's progress bar from the line. It is redrawn below.
    erase = "\r\x1b[2K" if handler.stream.isatty() else ""
    handler.setFormatter(logging.Formatter(f"{erase}%(message)s") if plain else JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("auditor", "cli", "core", "dashboard", "proxy"):
        logging.getLogger(f"driftmap_{package}").setLevel(level.upper())
