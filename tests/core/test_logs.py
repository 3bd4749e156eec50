import json
import logging

from driftmap_core.logs import JsonFormatter


def test_a_record_is_one_line_without_its_exceptions_message():
    try:
        raise ValueError("a private matter")
    except ValueError as error:
        fields = {"msg": "One\n%s", "args": ("\x1b[2J",), "route": "bot", "levelname": "ERROR"}
        record = logging.makeLogRecord(
            fields | {"exc_info": (ValueError, error, error.__traceback__)}
        )
    line = JsonFormatter().format(record)
    assert line.isprintable()
    assert "private" not in line
    wanted = {
        "level": "error",
        "message": "One\n\x1b[2J",
        "route": "bot",
        "exception": "ValueError",
    }
    assert json.loads(line).items() >= wanted.items()
