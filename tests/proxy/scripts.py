"""A one-route config, and an upstream that holds its streams open."""

import threading

from tests.support.wire import DONE, event


def config(wire, lines="", route=""):
    return f"{lines}\nroutes:\n  bot:\n    upstream: {{url: '{wire.url}'}}\n    {route}\n"


def hold_streams(wire):
    """Streams stop after one event, until the returned event is set."""
    release = threading.Event()

    def script(visit):
        if not visit.json.get("stream"):
            return visit.answer()
        visit.begin()
        visit.write(event("Hel"))
        release.wait(120)
        visit.write(DONE)
        return visit.end()

    wire.script = script
    return release
