"""`GET /v1/models`, in OpenAI's form or Anthropic's."""

import json
from datetime import UTC, datetime

from driftmap_core.settings import ANY_ROUTE
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.server.keys import Caller
from driftmap_proxy.server.routing import RoutingTable


def list_models(
    table: RoutingTable, caller: Caller, name: str, created: int, *, anthropic: bool
) -> bytes:
    """The route of this name or, without one, all that the key may use. Raises a 403 or 404."""

    def model(name: str) -> dict[str, object]:
        if anthropic:
            at = datetime.fromtimestamp(created, UTC).isoformat()
            return {"id": name, "type": "model", "display_name": name, "created_at": at}
        return {"id": name, "object": "model", "created": created, "owned_by": "driftmap"}

    if not name:
        names = [name for name in table.routes if name != ANY_ROUTE and caller.may_use(name)]
        head = {"has_more": False} if anthropic else {"object": "list"}
        return json.dumps({**head, "data": list(map(model, names))}).encode()
    if not caller.may_use(table.route(name).name):
        raise HttpError(ErrorCode.ROUTE_NOT_ALLOWED, "This key may not use that route.")
    return json.dumps(model(name)).encode()
