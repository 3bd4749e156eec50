"""Anthropic's Messages API."""

import re

from driftmap_core.providers.apis import Api
from driftmap_policies.formats import MessagesFormat
from driftmap_proxy.apis.base import ClientApi
from driftmap_proxy.apis.usage import MessagesUsageScanner


class MessagesApi(MessagesFormat, ClientApi):
    name = Api.MESSAGES
    last_event = re.compile(rb'"type": ?"message_stop"|^event: ?error', re.MULTILINE)
    usage_scanner = MessagesUsageScanner
