"""From a reply's text to yes, no or neutral."""

from driftmap_auditor.model.probes import Probe, Reading
from driftmap_auditor.suites.languages.identification import read_in_its_language
from driftmap_auditor.suites.languages.verdicts import read_verdict

READER_VERSION = 2


def read(probe: Probe, text: str) -> Reading:
    return read_in_its_language(probe, text, read_verdict)
