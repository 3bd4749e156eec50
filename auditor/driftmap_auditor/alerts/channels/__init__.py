"""Each kind of channel is a module with `send(channel, message) -> Failure | None`."""

from importlib import import_module

from driftmap_auditor.alerts.channels.failure import Failure
from driftmap_auditor.alerts.messages import Message
from driftmap_core.settings.alerts import Channel

__all__ = ["Failure", "send"]


def send(channel: Channel, message: Message) -> Failure | None:
    """One attempt. A kind's libraries are imported only once it is used."""
    failure: Failure | None = import_module(f"{__name__}.{channel.kind}").send(channel, message)
    return failure
