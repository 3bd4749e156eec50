"""The body that a bot with an API of its own would get, for `driftmap policy preview`."""

from collections.abc import Iterable
from typing import Any

from driftmap_core.settings.http_bot import HttpBot
from driftmap_policies.formats import Fields
from driftmap_proxy.upstreams.http.conversation import read_conversation
from driftmap_proxy.upstreams.http.masking import Masker
from driftmap_proxy.upstreams.http.sessions import Session, new_session_id
from driftmap_proxy.upstreams.http.template import Template


def preview_body(config: HttpBot, chat: Fields, secrets: Iterable[str]) -> Any:
    session = Session("" if config.session else new_session_id())
    return Masker(secrets).body(Template(config).fill(chat, read_conversation(chat), session))
