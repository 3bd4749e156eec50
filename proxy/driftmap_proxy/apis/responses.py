"""OpenAI's Responses API."""

import re

from driftmap_core.providers.apis import Api
from driftmap_policies.formats import ResponsesFormat
from driftmap_proxy.apis.base import ClientApi
from driftmap_proxy.apis.chat import DONE_PATTERN


class ResponsesApi(ResponsesFormat, ClientApi):
    name = Api.RESPONSES
    # `[DONE]` is not part of this API, but an upstream that sends it has finished.
    last_event = re.compile(
        DONE_PATTERN + rb'|"type": ?"response\.(?:completed|incomplete|failed)"', re.MULTILINE
    )
