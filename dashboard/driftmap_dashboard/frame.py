"""What surrounds every page: sign-in, the menu, and redrawing as audits go on."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from driftmap_auditor.present.views import audits
from driftmap_auditor.suites import loaded_suites
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError, DriftmapError
from driftmap_core.file_versions import FileVersion, file_versions
from driftmap_core.settings import Route, load_settings
from driftmap_core.store import StoreUnavailableError
from driftmap_dashboard import addresses
from driftmap_dashboard.access import Reader, current_reader
from driftmap_dashboard.markup import headline, notice, prose, quiet, show, tag
from driftmap_dashboard.pages import (
    compare,
    drift,
    overview,
    probes,
    rollout,
    runs,
    suite,
    traffic,
    tuning,
)
from driftmap_dashboard.site import PageContext, Site
from driftmap_dashboard.suite_paths import page_of

POLL_SECONDS = 4
SIDEBAR_WIDTH = 236  # pixels
ASSETS = Path(str(files(__package__))) / "assets"


class MenuEntry(NamedTuple):
    section: str
    title: str
    path: str
    icon: str  # Material Symbols, which Streamlit serves itself
    draw: Callable[[PageContext], None]
    live: bool = False
    """Redraws by itself. A page on which people read closely or decide does not."""


OWN_PAGES = (
    MenuEntry("", "Overview", "", "space_dashboard", overview.draw, live=True),
    MenuEntry("Review", "Drift", "drift", "timeline", drift.draw),
    MenuEntry("Review", "Rollout", "rollout", "call_split", rollout.draw),
    MenuEntry("Review", "Compare", "compare", "compare_arrows", compare.draw),
    MenuEntry("Review", "Tuning", "tuning", "tune", tuning.draw),
    MenuEntry("Record", "Traffic", "traffic", "bar_chart", traffic.draw),
    MenuEntry("Record", "Runs", "runs", "history", runs.draw, live=True),
    MenuEntry("Record", "Probes", "probes", "forum", probes.draw),
)


def menu(site: Site) -> list[MenuEntry]:
    """Each installed suite has a page, and so has each other suite that the store holds runs of."""
    names = [each.name for each in loaded_suites()]
    with suppress(StoreUnavailableError), site.store.session() as session:
        names += audits.stored_suites(session)
    pages = sorted({name: page_of(name) for name in names}.items(), key=lambda each: each[1].order)
    results = [
        MenuEntry("Results", page.title, page.path, page.icon, partial(suite.draw, name), live=True)
        for name, page in pages
    ]
    return [OWN_PAGES[0], *results, *OWN_PAGES[1:]]


def draw(site: Site) -> None:
    st.set_page_config(
        page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=SIDEBAR_WIDTH
    )
    st.html(ASSETS / "style.css")
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    reader = current_reader(site.settings.dashboard)
    page = _navigate(menu(site), hidden=reader is None or not reader.may_read)
    st.set_page_config(page_title=f"{page.title} · driftmap")
    if reader is None:
        show(headline("Sign in to see this dashboard."))
        st.button("Sign in", type="primary", on_click=st.login)
        _script("sign_in.js")
        return
    _script("links.js")
    _sidebar(site, reader)
    if not reader.may_read:
        show(
            headline("You are signed in, but not among this dashboard's readers."),
            quiet(prose("Ask whoever runs it to add you to `dashboard.viewers`.")),
        )
        return
    if site.simulated:
        show(notice(tag("b", "Simulated data."), " No real bot said any of this.", tone="ribbon"))
    try:
        draw_page(_with_current_routes(site), reader, page)
    except DriftmapError as error:
        show(headline("This page cannot be shown."), notice(prose(str(error)), tone="bad"))


def _navigate(pages: Sequence[MenuEntry], hidden: bool) -> MenuEntry:
    sections: dict[str, list[st.Page]] = {}
    for page in pages:
        entry = st.Page(
            lambda: None,
            title=page.title,
            icon=f":material/{page.icon}:",
            url_path=page.path or "overview",
            default=not page.path,
        )
        sections.setdefault(page.section, []).append(entry)
    chosen = st.navigation(sections, position="hidden" if hidden else "sidebar", expanded=True)
    return next(page for page in pages if page.path == chosen.url_path)


def _script(name: str) -> None:
    script = (ASSETS / name).read_text("utf-8")
    st.html(
        f"<span class='dm-script'></span><script>{script}</script>", unsafe_allow_javascript=True
    )


def _sidebar(site: Site, reader: Reader) -> None:
    access = site.settings.dashboard.access
    with st.sidebar:
        if reader.name:
            role = "reviewer" if reader.may_act else "viewer" if reader.may_read else "no access"
            show(quiet(f"Signed in as {reader.name} ({role})"))
        if access and access.oidc:
            st.button("Sign out", on_click=st.logout, type="tertiary")


def _with_current_routes(site: Site) -> Site:
    """Routes follow the file as it is edited; all else keeps to what the process started with."""
    path = site.settings.path
    try:
        routes = _routes(path, file_versions([path])[path])
    except ConfigError:
        return site
    return replace(site, settings=site.settings.model_copy(update={"routes": routes}))


@lru_cache(maxsize=1)
def _routes(path: Path, version: FileVersion | None) -> Mapping[str, Route]:
    return load_settings(path).routes


def draw_page(site: Site, reader: Reader, page: MenuEntry) -> None:
    addresses.begin(page.path)
    with site.store.session() as session:
        token = audits.change_token(session, now()) if page.live else ""
        try:
            page.draw(PageContext(site, session, reader, now()))
        except addresses.UnknownAddressError as error:
            show(
                headline("This address leads to no page."),
                notice(f"{error} ", error.offer, tone="warn"),
            )
            return
    st.html(str(addresses.marker()))
    if page.live:
        st.session_state["change token"] = token
        _redraw_on_change(site)


@st.fragment(run_every=POLL_SECONDS)
def _redraw_on_change(site: Site) -> None:
    with suppress(StoreUnavailableError), site.store.session() as session:
        if audits.change_token(session, now()) != st.session_state["change token"]:
            st.rerun()
