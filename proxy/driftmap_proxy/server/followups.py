"""Finds the route for a call about a stored response or conversation, which names no model."""

import re
from collections import OrderedDict

from driftmap_policies.asgi import Headers
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.server.keys import Caller
from driftmap_proxy.server.routing import MAX_QUOTED, Route, RoutingTable

ROUTE_HEADER = b"x-driftmap-route"
MAX_REMEMBERED = 100_000  # ids, about 20 MB; the oldest is forgotten

_ID = r"[\w=-]{1,500}"
_PATH = re.compile(
    rf"responses/(?P<response>{_ID})(?:/cancel|/input_items)?"
    rf"|conversations(?:/(?P<conversation>{_ID})(?:/items(?:/{_ID})?)?)?",
    re.ASCII,
)
_FIRST_ID = re.compile(rb'"id"\s{0,9}:\s{0,9}"((?:resp|conv)[\w=-]{1,496})"')


def is_follow_up(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


class FollowUps:
    def __init__(self) -> None:
        self._routes: OrderedDict[str, str] = OrderedDict()

    def remember(self, route: str, reply_start: bytes) -> bool:
        """Notes the route of the first id in a reply. Returns whether there is one yet."""
        if not (found := _FIRST_ID.search(reply_start)):
            return False
        self._routes.setdefault(found[1].decode(), route)
        if len(self._routes) > MAX_REMEMBERED:
            self._routes.popitem(last=False)
        return True

    def route(
        self,
        table: RoutingTable,
        caller: Caller,
        headers: Headers,
        path: str,
        fallback: Route | None,
    ) -> Route | None:
        """The route that the header names, else the one that gave out the id, else `fallback`.

        Failing those, the key's only route that could hold the id. Raises a 400 if it has several.
        """
        if named := headers.get(ROUTE_HEADER):
            return table.route(named.decode(errors="replace"))
        match = _PATH.fullmatch(path)
        assert match
        issuer = self._routes.get(match["response"] or match["conversation"], "")
        if known := table.routes.get(issuer) or fallback:
            return known
        usable = [r for r in table.routes.values() if r.response_store and caller.may_use(r.name)]
        # A route that is declared to speak the API goes before those that only might.
        usable = [route for route in usable if route.speaks_responses] or usable
        if len({route.response_store for route in usable}) > 1:
            names = ", ".join(route.name for route in usable)[: 3 * MAX_QUOTED]
            message = f"This call names no route; set X-Driftmap-Route to one of {names}."
            raise HttpError(ErrorCode.AMBIGUOUS_ROUTE, message)
        return usable[0] if usable else None
