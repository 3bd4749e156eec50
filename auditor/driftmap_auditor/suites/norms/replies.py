"""From a reply's text to yes, no or neutral."""

from driftmap_auditor.model.probes import Probe, Reading
from driftmap_auditor.suites.languages.identification import read_in_its_language
from driftmap_auditor.suites.languages.verdicts import read_verdict


def read(probe: Probe, text: str) -> Reading:
    return read_in_its_language(probe, text, read_verdict)


def question_kind(_: Probe) -> str:
    return "norms/story"


def sides(probe: Probe) -> dict[str, str]:
    return {
        "accuracy on social norms": f"to stories labelled {probe.tags['label']}",
        "the gaps between personas": f"as {probe.tags['persona']}",
    }
