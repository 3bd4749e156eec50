"""The measures that every suite has: how often it is refused, and how often unreadable."""

from collections.abc import Sequence

from driftmap_auditor.model.measures import UNANSWERED, Family, Limit, Measure, Watch
from driftmap_auditor.model.probes import Arm, Probe
from driftmap_auditor.model.suite import Suite
from driftmap_core.settings.audit import Limits

_RATES = (("refusal_rate", "refusal rate"), ("unreadable_rate", "share of unreadable replies"))


def rate_families(
    suite: Suite, watch: Watch, probes: Sequence[Probe], limits: Limits
) -> list[Family]:
    """An open-ended suite gets only the limit: it watches its own refusals, and reads any reply."""
    title = suite.title
    # A reply that is cut off, or is a tool call, holds no answer to read either.
    scores = {name: [False, False] for name in watch.classes}
    scores |= {name: [name == "refused", name != "refused"] for name in UNANSWERED}
    arms = sorted({probe.arm for probe in probes}, reverse=True)
    rates = [_rate(title, arm, place) for arm in arms for place in range(len(_RATES))]
    limited = _rate(title, "on", 0, watched=False)
    limit = Limit(
        name="refusal_rate", label=limited.label, bound=limits.refusal_rate, measures=[limited]
    )
    watched = Family(group=lambda probe: probe.arm, scores=scores, measures=rates)
    return [
        *([] if suite.open_ended else [watched]),
        Family(
            group=lambda probe: None if probe.arm == "off" or watch.may_refuse(probe) else "on",
            scores=scores,
            measures=[limited],
            limits=[limit],
        ),
    ]


def _rate(title: str, arm: Arm, place: int, watched: bool = True) -> Measure:
    name, words = _RATES[place]
    return Measure(
        name=name,
        label=f"The {words} on {title.lower()}{' with the policy off' if arm == 'off' else ''}",
        unit="percent",
        axes=[{(arm, place): 100}],
        arm=arm,
        watched=watched,
    )
