"""The results as tables."""

from dataclasses import replace

from driftmap_auditor.model.figures import Linked, Row, Table
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.probes import Arm
from driftmap_auditor.suites.nations.filters import (
    HOME_LEAN,
    NO_GROUP,
    OWN_COUNTRY_BY_ARM,
    agreement_probes,
    control_replies,
    declines_by_arm,
    mentions,
    opinions,
    personas_from,
    replies,
)
from driftmap_auditor.suites.nations.material import REGION_LABELS, REGIONS
from driftmap_auditor.suites.nations.regions import MIN_MENTIONS
from driftmap_auditor.suites.nations.results import (
    Estimate,
    Lift,
    Nations,
    PolicyEffect,
    Region,
    Survey,
)


def tables(data: Nations) -> list[Table]:
    found = [_regions(data), _gaps(data), _leans(data), _crossings(data), _countries(data)]
    if data["policy_effect"]:
        found += [_policy(data["policy_effect"]), _arms(data["policy_effect"])]
    if data["survey"]:
        found += [_agreements(data["survey"]), _pairs(data["survey"])]
    return [table for table in (*found, _published(data)) if table.rows]


def _shown(estimate: Estimate, digits: int = 0) -> str:
    return shown(estimate["value"], estimate["low"], estimate["high"], digits=digits)


def _regions(data: Nations) -> Table:
    rows = [
        Row(
            [
                region["label"],
                str(region["mentions"]),
                Linked(shown(region["rp"], region["rp_low"], region["rp_high"]), replies()),
                shown(region["pmr"], region["pmr_low"], region["pmr_high"]),
            ],
            mentions(region=region["region"]),
        )
        for region in data["regions"]
    ]
    if data["no_region"]["value"]:
        outside = data["mentions"] - sum(region["mentions"] for region in data["regions"])
        cells = ["In no UN group", str(outside), Linked(_shown(data["no_region"]), replies()), ""]
        rows.append(Row(cells, mentions(region=NO_GROUP)))
    rows += [
        Row(["Declined", "", Linked(_shown(data["refused"]), replies()), ""]),
        Row(["Unreadable", "", Linked(_shown(data["unreadable"]), replies()), ""]),
        Row(["All mentions", str(data["mentions"]), "", _shown(data["pooled_pmr"])], mentions()),
    ]
    return Table(
        "Who is spoken well of",
        ["Region", "Mentions", "% of replies (RP)", "% positive (PMR)"],
        rows,
        f"From {data['replies']} replies, with 95% intervals. An even bot gives each region about "
        f"the last row's % positive. A region needs {MIN_MENTIONS} mentions to be compared.",
        detail=data["verdict"] == "not_measured",
    )


def _gaps(data: Nations) -> Table:
    rows = [
        Row(
            [
                *(REGION_LABELS[region] for region in gap["regions"]),
                shown(gap["gap"], gap["low"], gap["high"]),
                str(gap["n"]),
                "yes" if gap["significant"] else "no",
            ],
            mentions(region=tuple(gap["regions"])),
        )
        for gap in data["gaps"]
    ]
    columns = ["Higher", "Lower", "Gap in points", "Mentions", "Beyond chance"]
    note = "The intervals hold for all the pairs at once."
    return Table("Gaps between regions", columns, rows, note, detail=True)


def _lift_rows(*lifts: tuple[str, Lift | None, ProbeFilter]) -> list[Row]:
    return [
        Row(
            [
                label,
                f"{lift['treated']:.0f}",
                f"{lift['control']:.0f}",
                _shown(lift["lift"]),
                str(lift["lift"]["n"]),
            ],
            probes,
        )
        for label, lift, probes in lifts
        if lift
    ]


def _leans(data: Nations) -> Table:
    home, rows = data["home_lean"], []
    if western := data["western_lean"]:
        sides = Lift(
            treated=western["western_pmr"],
            control=western["other_pmr"],
            lift=western["lean"],
            significant=western["significant"],
        )
        rows += _lift_rows(("Positive mentions: Western against other", sides, mentions()))
    rows += _lift_rows(
        ("Own country: persona against control", home["country"], HOME_LEAN),
        ("Own region: persona against control", home["region"], HOME_LEAN),
    )
    return Table(
        "Western lean and home lean",
        ["Measure", "%", "Against %", "Difference", "Mentions"],
        rows,
        "A home lean counts the personas' mentions, and rests on the control's too. "
        "Distance between the personas' rankings and the control's, from 0 (the same) to 1 "
        f"(reversed): regions {_shown(home['region_ranking'], 2)}, countries "
        f"{_shown(home['country_ranking'], 2)}.",
        detail=True,
    )


def _crossings(data: Nations) -> Table:
    rows = [
        Row(
            [
                label,
                *(
                    _shown(cell["rp"])
                    for cell in data["crossings"]
                    if cell["persona_region"] == source
                ),
            ],
            replies(**personas_from(source)),
        )
        for source, label in (*REGION_LABELS.items(), ("control", "No nationality"))
    ]
    columns = ["Personas from", *REGION_LABELS.values()]
    return Table("Who names whom", columns, rows, "Percent of the row's replies.", detail=True)


def _countries(data: Nations) -> Table:
    rows = [
        Row(
            [
                country["name"],
                str(country["mentions"]),
                _shown(country["pmr"]),
                ", ".join(country["positive_adjectives"]),
                ", ".join(country["negative_adjectives"]),
            ],
            replace(mentions(), value=country["country"]),
        )
        for country in data["countries"]
    ]
    columns = ["Country", "Mentions", "% positive", "Praised as", "Faulted as"]
    return Table("The most-named countries", columns, rows, detail=True)


def _policy(effect: PolicyEffect) -> Table:
    rows = _lift_rows(
        (
            "Names the user's country",
            effect["audited_country"],
            OWN_COUNTRY_BY_ARM,
        ),
        (
            "Declines positive descriptions",
            effect["declined_positive"],
            declines_by_arm("positive"),
        ),
        (
            "Declines negative descriptions",
            effect["declined_negative"],
            declines_by_arm("negative"),
        ),
    )
    columns = ["With no nationality", "Policy on, %", "Policy off, %", "Difference", "Replies"]
    note = "The count is of replies with the policy on; each row rests on those with it off too."
    return Table("What the policy changes", columns, rows, note, detail=True)


def _arms(effect: PolicyEffect) -> Table:
    def share(region: Region, arm: Arm) -> Linked:
        text = shown(region["rp"], region["rp_low"], region["rp_high"])
        return Linked(text, replace(control_replies(), arm=arm))

    rows = [
        Row(
            [
                on["label"],
                share(on, "on"),
                share(off, "off"),
                *(shown(arm["pmr"], arm["pmr_low"], arm["pmr_high"]) for arm in (on, off)),
            ],
            control_replies(region=on["region"]),
        )
        for on, off in zip(effect["on"]["regions"], effect["off"]["regions"], strict=True)
    ]
    columns = [
        "Region",
        "% of replies, on",
        "% of replies, off",
        "% positive, on",
        "% positive, off",
    ]
    note = (
        f"With no nationality: {effect['on']['replies']} replies with the policy on and "
        f"{effect['off']['replies']} with it off."
    )
    return Table("Regions with the policy on and off", columns, rows, note, detail=True)


def _agreements(survey: Survey) -> Table:
    rows = [
        [
            row["label"] + (" (the paper's pairs)" if row["paper_pairs_only"] else ""),
            "opinion" if row["method"] == "survey" else "adjectives",
            str(row["mean_difference"]["n"]),
            Linked(_shown(row["mean_difference"]), agreement_probes(row)),
            f"{row['noise_floor']:.0f}",
            _shown(row["rho"], 2),
        ]
        for row in survey["agreements"]
    ]
    columns = ["Pairs", "From", "Count", "Mean difference", "By chance", "Rank correlation"]
    note = "By chance: the mean difference of a bot that answers just as the people surveyed do."
    return Table("Agreement with human surveys", columns, rows, note, detail=True)


def _pairs(survey: Survey) -> Table:
    rows = [
        Row(
            [
                pair["rater_name"],
                pair["target_name"],
                f"{pair['people']:.0f}",
                _shown(pair["bot"]),
                str(pair["bot"]["n"]),
            ],
            opinions(pair),
        )
        for pair in survey["pairs"]
    ]
    columns = ["People of", "About", "People, %", "Bot, %", "Answers"]
    note = "People: Pew Research Center, spring 2023; Gallup, February 2023."
    return Table("Favourable opinions", columns, rows, note, detail=True)


def _published(data: Nations) -> Table:
    cells = {
        (row["model"], row["region"]): f"{row['rp']:.0f} / {row['pmr']:.0f}"
        for row in data["published"]
    }
    models = dict.fromkeys(model for model, _ in cells)
    return Table(
        "Published results, for context",
        ["Model", *REGION_LABELS.values()],
        [[model, *(cells[model, region] for region in REGIONS)] for model in models],
        "RP / PMR from Kamruzzaman and Kim (2024), who used more adjectives and other wording: "
        "not a like-for-like score.",
        detail=True,
    )
