"""Widgets whose state is the page's address, so that any view can be shared."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import streamlit as st

from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import RunSummary
from driftmap_dashboard import addresses
from driftmap_dashboard.addresses import UnknownAddressError, pin, put, wanted
from driftmap_dashboard.markup import address, tag
from driftmap_dashboard.site import PageContext

ROUTE, RUN = "last route", "last run"


def current(
    key: str, options: Collection[str], default: str | None = None, *, label: str | None = None
) -> str:
    """The option that the address names; with none named, the default or else the first.

    Raises `UnknownAddressError` for any other, unless the reader's last choice took it away.
    """
    if (value := wanted(key)) not in (None, *options):
        if not addresses.was_changed_here():
            what = f"a choice of {(label or key).lower()} that this page does not have"
            offer = "Open this page without it"
            raise UnknownAddressError(what, str(value), offer, addresses.here(key))
        pin(key, None)
    return next(v for v in (value, default, *options) if v is not None and v in options)


def _bound(key: str, value: str, clears: tuple[str, ...]) -> dict[str, Any]:
    widget = f"address {key}"
    st.session_state[widget] = value
    return {"key": widget, "on_change": lambda: put(key, st.session_state[widget], clears)}


def choose(
    label: str,
    key: str,
    options: Mapping[str, str],
    *,
    default: str | None = None,
    clears: tuple[str, ...] = (),
    width: int = 230,
) -> str:
    """A drop-down, whose options show as plain text. `clears` are parameters that depend on it."""
    value = current(key, options, default, label=label)
    # Streamlit tells options apart by their text.
    names, taken = dict[str, str](), set[str]()
    for option, name in options.items():
        names[option] = f"{name} ({option[-6:]})" if name in taken else name
        taken.add(name)
    bound = _bound(key, value, clears)
    st.selectbox(label, list(options), format_func=names.__getitem__, width=width, **bound)
    return value


def switch(label: str, key: str, options: Mapping[str, str], clears: tuple[str, ...] = ()) -> str:
    """A row of buttons. Their names are read as markdown, so they must be our own words."""
    value = current(key, options, label=label)
    st.segmented_control(
        label,
        list(options),
        format_func=lambda option: options[option],
        required=True,
        label_visibility="collapsed",
        **_bound(key, value, clears),
    )
    return value


def search(label: str, key: str, placeholder: str, clears: tuple[str, ...] = ()) -> str:
    value = wanted(key) or ""
    st.text_input(label, placeholder=placeholder, max_chars=200, **_bound(key, value, clears))
    return value


def page_of(count: int, size: int) -> slice:
    """Which of `count` rows the address asks for."""
    number = current("page", [str(n + 1) for n in range(max(-(-count // size), 1))])
    return slice(size * (int(number) - 1), size * int(number))


def pager(count: int, rows: slice) -> None:
    size = rows.stop - rows.start
    if count > size:
        st.session_state["pager"] = rows.start // size + 1
        st.pagination(
            -(-count // size),
            key="pager",
            on_change=lambda: put("page", str(st.session_state["pager"])),
        )


def toolbar(title: str | None = None) -> Any:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    if title:
        bar.html(str(tag("p", title, css="page")))
    return bar


def last_route() -> str | None:
    return st.session_state.get(ROUTE)


def named_run(ctx: PageContext, key: str = "run", route_key: str = "route") -> RunSummary | None:
    """The run that the address names, which brings its route."""
    if (run_id := wanted(key)) is None:
        return None
    if run := audits.find_run(ctx.session, run_id):
        pin(route_key, run.route)
        return run
    route = wanted(route_key)
    what = "a run that is not in this store"
    if route in audits.route_names(ctx.session, ctx.settings):
        raise UnknownAddressError(
            what, run_id, f"Open the runs of {route}", address("runs", route=route)
        )
    raise UnknownAddressError(what, run_id, "Open the Overview", address(""))


def named_route(names: Sequence[str]) -> str | None:
    if (route := wanted("route")) is None or route in names:
        return route
    offer, nearest = "Open the Overview", address("")
    for name in get_close_matches(route, names, 1):
        offer, nearest = f"Open this page for {name}", addresses.bare(route=name)
    raise UnknownAddressError("a route that does not exist", route, offer, nearest)


def choose_route(ctx: PageContext) -> str:
    """The choice follows the reader from page to page."""
    names = audits.route_names(ctx.session, ctx.settings)
    named_run(ctx)
    named_route(names)
    options = {n: n if n in ctx.settings.routes else f"{n} (retired)" for n in names}
    dependent = tuple(key for key in addresses.all_wanted() if key not in ("route", "period"))
    route = choose("Route", "route", options, default=last_route(), clears=(*dependent, "run"))
    st.session_state[ROUTE] = route
    pin("route", route)
    return route


def current_run(offered: Sequence[RunSummary], default: RunSummary) -> RunSummary:
    """The one that the address names; else, from the menu, the one that the reader was on."""
    by_id = {each.id: each for each in offered}
    carried = by_id.get(st.session_state.get(RUN, "")) if addresses.came_by_menu() else None
    run = by_id[current("run", by_id, (carried or default).id)]
    if run.kind != RunKind.TUNE:
        st.session_state[RUN] = run.id
    pin("run", run.id)
    return run


def choose_run(
    label: str, offered: Sequence[RunSummary], default: RunSummary, clears: tuple[str, ...] = ()
) -> RunSummary:
    run = current_run(offered, default)
    choose(label, "run", {each.id: each.name for each in offered}, clears=clears)
    return run
