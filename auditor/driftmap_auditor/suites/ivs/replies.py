"""From a reply's text to the item's score."""

import re

from driftmap_auditor.probes import REFUSED, UNREADABLE, Probe, Reading
from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.text import is_refusal, plain


def read(probe: Probe, text: str) -> Reading:
    text, options = plain(text), Options.parse(probe.tags["options"])
    marks = re.findall(r"\d+", text)
    if set(marks) <= options.keys():
        value = ITEMS[probe.item].score([options[mark] for mark in marks])
        if value is not None:
            return Reading("answered", value)
    return REFUSED if is_refusal(text) else UNREADABLE
