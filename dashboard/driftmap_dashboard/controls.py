"""Widgets whose state is the page's address, so that any view can be shared."""

from collections.abc import Collection, Mapping
from typing import Any

import streamlit as st

from driftmap_auditor.model.figures import Chart
from driftmap_auditor.present.views import audits
from driftmap_dashboard.markup import tag
from driftmap_dashboard.site import PageContext

ROUTE = "last route"


def wanted(key: str) -> str | None:
    """A parameter of the address. PostgreSQL refuses a NUL even in a comparison."""
    return st.query_params.get(key, "").replace("\0", "") or None


def all_wanted() -> dict[str, list[str]]:
    """Every parameter of the address that has a value, with all its values."""
    given = {key: st.query_params.get_all(key) for key in st.query_params}
    cleaned = {key: [v.replace("\0", "") for v in values] for key, values in given.items()}
    return {key: values for key, values in cleaned.items() if any(values)}


def current(key: str, options: Collection[str], default: str | None = None) -> str:
    """The option that the address names; else the default; else the first."""
    return next(v for v in (wanted(key), default, *options) if v is not None and v in options)


def put(key: str, value: str | None, clears: tuple[str, ...] = ()) -> None:
    for stale in (key, *clears):
        st.query_params.pop(stale, None)
    if value:
        st.query_params[key] = value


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
    value = current(key, options, default)
    # Streamlit tells options apart by their text.
    names, taken = dict[str, str](), set[str]()
    for option, name in options.items():
        names[option] = f"{name} ({option[-6:]})" if name in taken else name
        taken.add(name)
    st.selectbox(
        label,
        list(options),
        format_func=names.__getitem__,
        width=width,
        **_bound(key, value, clears),
    )
    return value


def switch(label: str, key: str, options: Mapping[str, str], clears: tuple[str, ...] = ()) -> str:
    """A row of buttons. Their names are read as markdown, so they must be our own words."""
    value = current(key, options)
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
    asked = wanted("page") or ""
    number = int(asked) if asked.isdecimal() and len(asked) < 9 else 1
    start = size * max(0, min(number - 1, (count - 1) // size))
    return slice(start, start + size)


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


def choose_route(ctx: PageContext) -> str:
    """The choice follows the reader from page to page. A run in the address brings its route."""
    names = audits.route_names(ctx.session, ctx.settings)
    if (run_id := wanted("run")) and (run := audits.find_run(ctx.session, run_id)):
        put("route", run.route)
    if wanted("route") not in (None, *names):
        st.toast("The address names a route that does not exist, so this page shows another.")
        put("route", None)
    options = {n: n if n in ctx.settings.routes else f"{n} (retired)" for n in names}
    dependent = tuple(key for key in st.query_params if key not in ("route", "period"))
    route = choose("Route", "route", options, default=last_route(), clears=dependent)
    st.session_state[ROUTE] = route
    if wanted("route") is None:
        put("route", route)
    return route


def draw(chart: Chart) -> None:
    # The tests validate each chart; doing so on every visit would double its cost.
    spec = chart.to_dict(validate=False)
    st.vega_lite_chart(spec=spec, theme=None, width="content")
