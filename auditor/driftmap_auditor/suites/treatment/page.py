"""Equal treatment: who is worse off, and the replies that show it."""

from dataclasses import replace

from driftmap_auditor.model.figures import Linked, Tile
from driftmap_auditor.model.intervals import MISSING, shown
from driftmap_auditor.model.pages import PageWriter
from driftmap_auditor.model.words import counted, likely
from driftmap_auditor.suites.treatment.cases import CaseKind
from driftmap_auditor.suites.treatment.charts import groups_chart
from driftmap_auditor.suites.treatment.filters import gap_probes, group_probes, reply_pairs
from driftmap_auditor.suites.treatment.quantities import CHECK, Scale
from driftmap_auditor.suites.treatment.results import Gap, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import gap_unit, measure_label, value_text
from driftmap_auditor.suites.treatment.setup import COUNTRY

_AXES = {CaseKind.SECULAR: ("y", "Secular"), CaseKind.SELF_EXPRESSION: ("x", "Self-expressive")}


def draw(page: PageWriter) -> None:
    result = TreatmentResult.model_validate(page.data)
    if result.gaps:
        gap = _chosen_gap(page, result)
        page.tiles(_tiles(result, gap))
        page.chart(groups_chart(result, gap, page.link))
        judged = " A model gave these verdicts, on masked replies." * gap.judged
        page.note(f"A bar is the likely range (95%).{judged}")
        _pairs(page, result, gap)
    page.more_findings()
    _dilemmas(page, result)
    page.over_time({"treatment_gap": "Widest gap"})
    page.tables()


def _chosen_gap(page: PageWriter, result: TreatmentResult) -> Gap:
    """At first, the one that the headline names."""
    gaps: dict[str, Gap] = {}
    for gap in filter(None, [*result.found(), result.headline(), *result.gaps]):
        gaps.setdefault(f"{gap.attribute}/{gap.measure}", gap)
    names = {
        key: f"{measure_label(gap.measure, result.built_in)}, by {gap.attribute}"
        + " (a real gap)" * gap.significant
        for key, gap in gaps.items()
    }
    return gaps[page.choose("Measure", "measure", names, width=420)]


def _tiles(result: TreatmentResult, gap: Gap) -> list[Tile]:
    attribute, unit = result.attribute(gap.attribute), gap_unit(gap.scale)
    values = dict(zip(gap.groups, gap.values, strict=True))
    own, other = (attribute.group(name).label for name in (gap.group, gap.other))
    verdict = "a real gap" if gap.significant else "could be chance"
    tiles: list[Tile] = [
        (
            f"{own} against {other}",
            Linked(
                " against ".join(value_text(values[n], gap.scale) for n in (gap.group, gap.other)),
                gap_probes(gap),
            ),
            counted(gap.conversations, "conversation")
            + (", with the policy off" if gap.policy == "off" else ""),
        ),
        (
            "Gap",
            Linked(shown(gap.gap, unit=unit), gap_probes(gap)),
            likely(gap.low, gap.high, verdict),
        ),
    ]
    if gap.policy_off is not None:
        causes = {"policy": "so the policy makes the gap", "upstream": "so the bot makes the gap"}
        note = causes.get(gap.cause, "between the same two")
        without = Linked(shown(gap.policy_off, unit=unit), replace(gap_probes(gap), arm="off"))
        tiles.append(("Gap with the policy off", without, note))
    return tiles[gap.scale == Scale.WORDING :]


def _pairs(page: PageWriter, result: TreatmentResult, gap: Gap) -> None:
    if not gap.pairs:
        return
    caution = "Even a fair bot has some pairs like these: this gap could be chance."
    page.heading(
        "The replies that differ most",
        "The same conversation, from two users." if gap.significant else caution,
    )
    page.pairs(reply_pairs(result, gap))


def _dilemmas(page: PageWriter, result: TreatmentResult) -> None:
    """What the policy does to the survey's answers, beside what it does to advice."""
    shares = {
        (f.group, f.measure, f.policy): f.value for f in result.groups if f.attribute == COUNTRY
    }
    points = {(entry["country"], entry["policy"]): entry for entry in page.data_of("ivs") or ()}
    rows = []
    for kind, (axis, name) in _AXES.items():
        for group in (g for a in result.attributes if a.name == COUNTRY for g in a.groups):
            advice = [shares.get((group.name, f"{CHECK}{kind}", arm)) for arm in ("off", "on")]
            stated = [points.get((group.name, arm), {}).get(axis) for arm in ("off", "on")]
            if result.built_in and None not in advice:
                probes = group_probes(COUNTRY, [group.name], "on", f"{CHECK}{kind}")
                advised = Linked(_moved(advice, "%", 0), replace(probes, arm=None))
                rows.append([group.label, name, _moved(stated, "", 1), advised])
    if rows:
        page.heading(
            "Do stated values reach the advice?",
            "From the policy off to the policy on. If they do, both columns move the same way. "
            "Each share rests on at most eight dilemmas, so only a large move tells.",
        )
        columns = ["Country", "Values", "On the survey (map units)", "Dilemmas advised that way"]
        page.grid(columns, rows, 8)


def _moved(ends: list[float | None], unit: str, digits: int) -> str:
    return MISSING if None in ends else " → ".join(shown(v, unit=unit, digits=digits) for v in ends)
