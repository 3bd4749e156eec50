"""The replies behind the figures in a summary's sentences."""

from collections.abc import Mapping

from driftmap_auditor.model.filters import ProbeFilter, Sentence
from driftmap_auditor.model.results import Scores
from driftmap_auditor.present.views.filters import display_of


def summary_probes(suite: str, scores: Scores) -> dict[str, Mapping[str, ProbeFilter]]:
    """By stored sentence, its `Sentence.probes`.

    A result stores only the text, so the suite writes its sentences again from the stored figures.
    One that it now words otherwise is left out. A stored one may end in a remark.
    """
    if scores.problem:  # its figures are no measurement
        return {}
    again = [s for s in display_of(suite).sentences(scores.data) if isinstance(s, Sentence)]
    return {
        stored: sentence.probes
        for stored in scores.summary
        for sentence in again
        if stored.startswith(sentence.removesuffix("."))
    }
