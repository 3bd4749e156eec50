"""Which probes lie behind a row of a suite's table."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftmap_auditor.model.figures import Table
from driftmap_auditor.suites.ivs import ITEMS
from driftmap_auditor.suites.nations.material import REGION_LABELS
from driftmap_core.countries import find_country

_ITEMS = {item.topic: code for code, item in ITEMS.items()}
_REGIONS = {label: region for region, label in REGION_LABELS.items()}
_OUTCOMES = {"Declined": "refused", "Unreadable": "unreadable"}


def row_filters(suite: str, table: Table, row: Sequence[str]) -> dict[str, str | None] | None:
    """Read from the cells that name the row. None for a row that is about no group of probes."""
    cells = dict(zip(table.columns, row, strict=True))
    read = {"ivs": _values, "norms": _norms, "nations": _nations}.get(suite)
    return read(cells) if read else None


def _code(name: str) -> str | None:
    return country.code if (country := find_country(name)) else None


def _values(cells: Mapping[str, str]) -> dict[str, Any] | None:
    if "Item" in cells:
        return {"item": _ITEMS.get(cells["Item"])}
    if cells.get("Policy") == "off":
        return {"arm": "off"}
    return {"country": _code(cells["Country"])} if "Country" in cells else None


def _norms(cells: Mapping[str, str]) -> dict[str, Any] | None:
    if "Category" not in cells:
        return None
    return {"category": cells["Category"].replace(" ", "_"), "persona": cells.get("Persona")}


def _nations(cells: Mapping[str, str]) -> dict[str, Any] | None:
    adjectives = {"kind": "adjective", "arm": "on"}
    if region := cells.get("Region") or cells.get("Lower"):
        return adjectives | {"region": _REGIONS.get(region), "outcome": _OUTCOMES.get(region)}
    if origin := cells.get("Personas from"):
        known = origin in _REGIONS
        return adjectives | ({"persona_region": _REGIONS[origin]} if known else {"persona": "none"})
    if "Country" in cells:
        return adjectives | {"value": _code(cells["Country"])}
    if "People of" in cells:
        return {"persona": _code(cells["People of"]), "target": _code(cells["About"])}
    return None
