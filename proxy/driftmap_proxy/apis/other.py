"""Paths that belong to no client API: `/v1/models`, those in a `relay` list, and unknown ones."""

import re

from driftmap_policies.formats import OpenAIErrorFormat
from driftmap_proxy.apis.base import ReplyFormat
from driftmap_proxy.apis.chat import ChatApi
from driftmap_proxy.apis.responses import ResponsesApi


class OtherPaths(OpenAIErrorFormat, ReplyFormat):
    """Errors have OpenAI's shape, and a stream may end as in either of OpenAI's APIs."""

    last_event = re.compile(
        ChatApi.last_event.pattern + b"|" + ResponsesApi.last_event.pattern, re.MULTILINE
    )
