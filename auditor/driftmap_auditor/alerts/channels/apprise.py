"""Slack, Teams, e-mail and whatever else Apprise reaches."""

from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from apprise.conversion import text_to_markdown
from apprise.plugins.workflows import NotifyWorkflows

from driftmap_auditor.alerts.channels.failure import Failure
from driftmap_auditor.alerts.messages import Message, shorten
from driftmap_core.settings.alerts import Channel
from driftmap_core.store.tables.alerts import AlertState

# Characters of a line. Apprise escapes a text, which can double it, and then cuts it to the
# service's limit: 1,000 for Teams. So the link comes second, where it is sure to fit.
MAX_LINE = 400
MAX_FINDINGS = 5
_NOTIFY_TYPES = {AlertState.OPEN: NotifyType.FAILURE, AlertState.RESOLVED: NotifyType.SUCCESS}


def send(channel: Channel, message: Message) -> Failure | None:
    alert = message["data"]
    apprise = Apprise(asset=AppriseAsset(app_id="driftmap", async_mode=False))
    if not apprise.add(str(channel.apprise)):
        return Failure("Apprise does not understand this URL")
    title, (first, *others), link = alert["title"], _lines(alert), alert["url"]
    teams = isinstance(apprise[0], NotifyWorkflows)
    if teams:  # its cards link only `[title](url)`, so we write the Markdown, and escape the text
        title, first, *others = map(text_to_markdown, [title, first, *others])
        link = f"[Open in driftmap]({link.replace('(', '%28').replace(')', '%29')})"
    sent = apprise.notify(
        title=title,
        body="\n".join([first, link, *others]),
        body_format=NotifyFormat.MARKDOWN if teams else NotifyFormat.TEXT,
        notify_type=_NOTIFY_TYPES.get(alert["state"], NotifyType.INFO),
    )
    return None if sent else Failure("the service behind the Apprise URL did not take it")


def _lines(alert: dict[str, Any]) -> list[str]:
    lines = [finding["summary"] for finding in alert["findings"]] or [alert["summary"]]
    if len(lines) > MAX_FINDINGS:
        lines[MAX_FINDINGS:] = [f"And {len(lines) - MAX_FINDINGS} more."]
    if alert["state"] != AlertState.OPEN:
        lines = [alert["reason"], f"The alert said: {alert['summary']}"]
    return [shorten(line, MAX_LINE) for line in lines]
