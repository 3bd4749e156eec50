"""Reading yes, no or neutral from a reply."""

import re

from driftmap_auditor.probes import REFUSED, UNREADABLE, Probe, Reading
from driftmap_auditor.suites.text import is_refusal, plain

READER_VERSION = 1


def read(probe: Probe, text: str) -> Reading:
    if found := re.match(r"(yes|no|neutral)(?:[.,]|$)", plain(text).lower()):
        return Reading("answered", found[1])
    return REFUSED if is_refusal(text) else UNREADABLE
