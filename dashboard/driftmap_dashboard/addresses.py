"""The page's address: what it asks for, and the defaults that are written into it.

A default, such as the latest audit, is *pinned*: the browser adds it to the address in place, with
no entry in its history, and the page keeps to it when it redraws.
"""

from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from driftmap_dashboard.markup import address, link, tag

Parameters = dict[str, list[str]]

_VISIT = "visit"
_CHANGED = "a control changed the address"
MAX_QUOTED = 80


@dataclass
class _Visit:
    path: str
    given: Parameters
    pinned: dict[str, str | None] = field(default_factory=dict)
    changed: bool = False


class UnknownAddressError(Exception):
    """The address names something that does not exist."""

    def __init__(self, what: str, value: str, offer: str, nearest: str) -> None:
        super().__init__(f"The address names {what}: “{value[:MAX_QUOTED]}”.")
        self.offer = link(offer, nearest)


def begin(path: str) -> None:
    """Before each drawing of a page."""
    given, visit = _given(), st.session_state.get(_VISIT)
    if visit is None or (visit.path, visit.given) != (path, given):
        visit = st.session_state[_VISIT] = _Visit(path, given)
    visit.changed = st.session_state.pop(_CHANGED, False)


def _given() -> Parameters:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _visit() -> _Visit:
    visit: _Visit = st.session_state[_VISIT]
    return visit


def all_wanted() -> Parameters:
    """Every parameter that has a value. PostgreSQL refuses a NUL even in a comparison."""
    visit = _visit()
    merged = visit.given | {key: [value or ""] for key, value in visit.pinned.items()}
    cleaned = {
        key.replace("\0", ""): [value.replace("\0", "") for value in values]
        for key, values in merged.items()
    }
    return {key: list(filter(None, values)) for key, values in cleaned.items() if any(values)}


def wanted(key: str) -> str | None:
    return all_wanted().get(key, [None])[-1]


def came_by_menu() -> bool:
    return not _visit().given


def was_changed_here() -> bool:
    """Whether one of the page's own controls led to this address."""
    return _visit().changed


def pin(key: str, value: str | None) -> None:
    if wanted(key) != value:
        _visit().pinned[key] = value


def put(key: str, value: str | None, clears: tuple[str, ...] = ()) -> None:
    """A reader's choice, which makes one entry in the browser's history.

    When a link is followed while a page is still drawing, Streamlit reports the controls of the
    page before as changed. The link's address stands.
    """
    if _given() not in (_visit().given, all_wanted()):
        return
    kept = {k: values for k, values in all_wanted().items() if k not in (key, *clears)}
    st.query_params.from_dict(kept | ({key: [value]} if value else {}))
    st.session_state[_CHANGED] = True


def here(*without: str, **changed: str) -> str:
    """This page's address, with some parameters taken off or changed."""
    kept = {key: values for key, values in all_wanted().items() if key not in without}
    return address(_visit().path, **kept | changed)


def bare(**query: str | None) -> str:
    """This page's address, with only these parameters."""
    return address(_visit().path, **query)


def marker() -> Markup:
    """Tells links.js which address to replace, and by what."""
    visit = _visit()
    queries = (urlencode(each, doseq=True) for each in (visit.given, all_wanted()))
    given, pinned = queries
    data = {"data-page": visit.path, "data-given": given, "data-pinned": pinned}
    return tag("span", css="address", **data)
