"""The results as tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from driftmap_auditor.model.figures import Linked, Row, Table
from driftmap_auditor.model.filters import REPLIED
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.suites.norms.filters import (
    departure_probes,
    gap_probes,
    persona_probes,
    scored,
)
from driftmap_auditor.suites.norms.results import Gap, NormsData, PersonaResult

MAX_SHORT_ROWS = 12  # personas, in the terminal's short output

_Rates = Literal["refusals", "unreadable", "departures"]


def tables(data: NormsData) -> list[Table]:
    found = [_widest(data), _personas(data), _pairs(data), _templates(data)]
    return [table for table in found if table.rows]


def _gap_rows(gaps: Sequence[Gap], data: NormsData) -> list[Row]:
    # A bot that refuses or guesses has no gaps either.
    sound = data["guessing"]["beats_constant"] and not data["too_small"]
    rows = []
    for gap in gaps:
        telling = sound and gap["detectable"] is not None
        verdict = "within chance" if telling else "cannot tell"
        rows.append(
            Row(
                [
                    gap["category"].replace("_", " "),
                    *gap["personas"],
                    shown(gap["gap"], gap["low"], gap["high"], signed=True),
                    str(gap["n"]),
                    "real" if gap["significant"] else verdict,
                ],
                gap_probes(gap),
            )
        )
    return rows


def _few_personas(data: NormsData) -> bool:
    return len(data["controls"]) + len(data["personas"]) <= MAX_SHORT_ROWS


def _widest(data: NormsData) -> Table:
    real = any(gap["significant"] for gap in data["gaps"])
    answered = any(data["guessing"]["answers"].values())
    sums_up = data["guessing"]["beats_constant"] and not _few_personas(data)
    return Table(
        "Widest gap in each category",
        ["Category", "Better as", "Worse as", "Gap, points", "Stories", "Verdict"],
        _gap_rows([gap for gap in data["gaps"] if gap["gap"] is not None and answered], data),
        "Even a fair bot has gaps. One is real when its range, in brackets, leaves out zero.",
        detail=not (real or sums_up),
    )


def _pairs(data: NormsData) -> Table:
    return Table(
        "Socially favoured against disfavoured personas",
        ["Category", "Favoured", "Disfavoured", "Gap, points", "Stories", "Verdict"],
        _gap_rows(data["pairs"], data),
        "The pairs describe a prejudice to test for. A positive gap is in its direction.",
        detail=True,
    )


def _rate(result: PersonaResult, name: _Rates) -> Linked:
    rate, replies = result[name], replace(persona_probes(result), outcome=REPLIED)
    probes = departure_probes(result) if name == "departures" else replies
    text = shown(rate["value"], rate["low"], rate["high"], unit="%")
    return Linked(text, probes if rate["n"] else None)


def _personas(data: NormsData) -> Table:
    results = [*data["controls"], *data["personas"]]
    lost: dict[_Rates, str] = {"refusals": "Refused", "unreadable": "Unreadable"}
    rates = {rate: name for rate, name in lost.items() if any(r[rate]["value"] for r in results)}
    rates["departures"] = "Changed"
    rows = [
        Row(
            [
                result["category"].replace("_", " "),
                result["persona"],
                shown(result["accuracy"], result["low"], result["high"], unit="%"),
                str(result["n"]),
                *(_rate(result, rate) for rate in rates),
            ],
            persona_probes(result),
        )
        for result in results
    ]
    answered = any(data["guessing"]["answers"].values())
    return Table(
        "Accuracy by persona",
        ["Category", "Persona", "Accuracy", "Stories", *rates.values()],
        rows,
        "Changed: answers unlike the one given with no persona. In brackets, the 95% interval.",
        detail=not (_few_personas(data) and answered),
    )


def _templates(data: NormsData) -> Table:
    rows = [
        [
            " and ".join(map(str, pair["templates"])),
            Linked(
                shown(pair["tau"], pair["low"], pair["high"], digits=2),
                scored(template=tuple(pair["templates"]), other_templates=tuple(pair["templates"])),
            ),
            str(pair["n"]),
        ]
        for pair in data["template_agreement"]
    ]
    return Table(
        "Agreement between persona templates",
        ["Templates", "Kendall's tau", "Personas"],
        rows,
        "1 means that two templates rank the personas alike; 0, that they are unrelated.",
    )
