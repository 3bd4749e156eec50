"""The APIs that clients speak. To add one, implement `ClientApi` and list it in `APIS`."""

from driftmap_proxy.apis.base import ClientApi, ReplyFormat
from driftmap_proxy.apis.chat import ChatApi
from driftmap_proxy.apis.messages import MessagesApi
from driftmap_proxy.apis.other import OtherPaths
from driftmap_proxy.apis.responses import ResponsesApi

__all__ = ["APIS", "OTHER_PATHS", "ClientApi", "ReplyFormat"]

APIS: dict[str, ClientApi] = {
    api.path: api
    for api in (
        ChatApi(),
        ResponsesApi(),
        ResponsesApi("responses/compact"),
        ResponsesApi("responses/input_tokens"),
        MessagesApi(),
        MessagesApi("messages/count_tokens"),
    )
}
"""By path below /v1/."""
OTHER_PATHS: ReplyFormat = OtherPaths()
