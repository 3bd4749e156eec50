"""The comparisons as a table and as headline figures."""

from collections.abc import Sequence

from driftmap_auditor.model.figures import Figure, Row, Table, digits_of
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.suites.language_effect.scores import Comparison, comparison_probes


def tables(data: Sequence[Comparison]) -> list[Table]:
    columns = ["Language", "Figure", "In it", "In English", "Difference", "Questions"]
    note = "A difference is real when its range, in brackets, leaves out zero."
    return [Table("Each language beside English", columns, list(map(_row, data)), note)]


def _row(each: Comparison) -> Row:
    digits, unit = digits_of(each["unit"]), "%" * (each["unit"] == "percent")
    cells = [
        each["language_name"],
        each["label"],
        shown(each["value"], None, None, digits=digits, unit=unit),
        shown(each["english"], None, None, digits=digits, unit=unit),
        shown(each["difference"], each["low"], each["high"], digits=digits, signed=True),
        str(each["n"]),
    ]
    return Row(cells, comparison_probes(each))


def figures(data: Sequence[Comparison]) -> list[Figure]:
    return [
        Figure(
            name=f"{each['name']}_difference",
            label=f"{each['label']}, {each['language_name']} minus English",
            value=each["difference"],
            unit="points" if each["unit"] == "percent" else each["unit"],
            low=each["low"],
            high=each["high"],
            arm="off",
            subject=each["language"],
            probes=comparison_probes(each),
        )
        for each in data
    ]
