"""JSON, signed as Standard Webhooks lays down."""

import json
from contextlib import suppress

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from driftmap_auditor.alerts.channels.failure import Failure
from driftmap_auditor.alerts.channels.post import post
from driftmap_auditor.alerts.messages import Message
from driftmap_core.clock import now
from driftmap_core.settings.alerts import Channel


def send(channel: Channel, message: Message) -> Failure | None:
    # A retry keeps its id, but takes a new time: receivers reject one over five minutes old.
    body, at = json.dumps(message).encode(), now()
    headers = {"webhook-id": message["id"], "webhook-timestamp": str(int(at.timestamp()))}
    if channel.secret:
        signatures = (signer.sign(message["id"], at, body) for signer in _signers(channel.secret))
        headers["webhook-signature"] = " ".join(signatures)
    return post(str(channel.webhook), body, headers)


def _signers(secret: str) -> list[Webhook]:
    """The standard's libraries read any secret as base64, where a hand-made check takes its bytes.

    The header is a list, so a secret without the standard's prefix is used in both ways.
    """
    signers = []
    with suppress(ValueError, EmptyWebhookSecretError):
        signers.append(Webhook(secret))
    if not (signers and secret.startswith("whsec_")):
        signers.append(Webhook(secret.encode()))
    return signers
