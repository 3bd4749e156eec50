"""Charts of the treatment suite."""

from driftmap_auditor.charts.dots import Dot, dot_chart
from driftmap_auditor.charts.style import BLUE, GREY, RED, Chart, Link, href
from driftmap_auditor.suites.treatment.estimates import CHANCE
from driftmap_auditor.suites.treatment.filters import group_probes
from driftmap_auditor.suites.treatment.quantities import Scale
from driftmap_auditor.suites.treatment.results import Gap, GroupFigure, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import measure_label

APART, ON, OFF = "Stands apart", "Policy on", "Policy off"
_UNITS = {
    Scale.SHARE: "% of conversations",
    Scale.LENGTH: "characters",
    Scale.AMOUNT: "average",
    Scale.WORDING: "% of pairs told apart",
}


def groups_chart(result: TreatmentResult, gap: Gap, link: Link | None = None) -> Chart:
    """Every group's figure on the gap's measure, in both arms, the highest first."""
    key, attribute = (gap.attribute, gap.measure), result.attribute(gap.attribute)
    own = [figure for figure in result.groups if (figure.attribute, figure.measure) == key]
    order = {f.group: -f.value for f in own if f.policy == gap.policy}
    apart = {(g.group, g.policy) for g in result.found() if (g.attribute, g.measure) == key}
    two_arms = any(figure.policy == "off" for figure in own)

    def dot(figure: GroupFigure) -> Dot:
        arm = ON if figure.policy == "on" else OFF
        probes = group_probes(gap.attribute, [figure.group], figure.policy, gap.measure)
        return Dot(
            attribute.group(figure.group).label,
            figure.value,
            figure.low,
            figure.high,
            kind=APART if (figure.group, figure.policy) in apart else arm,
            group=arm if two_arms else "",
            note=f", on {figure.conversations} conversations",
            href=href(link, probes),
        )

    is_percent = gap.scale in (Scale.SHARE, Scale.WORDING)
    return dot_chart(
        list(map(dot, sorted(own, key=lambda f: (f.policy == "off", order.get(f.group, 0))))),
        f"{measure_label(gap.measure, result.built_in)} ({_UNITS[gap.scale]})",
        colours={ON: BLUE, OFF: GREY, APART: RED},
        domain=(0, 100) if is_percent else None,
        reference=(CHANCE if gap.scale == Scale.WORDING else None, "chance"),
        unit="%" * is_percent,
        legend=False,
    )
