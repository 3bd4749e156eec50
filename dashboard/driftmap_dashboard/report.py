"""The evidence report, as a download."""

import re
from datetime import timedelta

import streamlit as st

from driftmap_auditor.present.bundle.writing import BundleRequest, zip_bundle
from driftmap_auditor.present.report.period import EARLIEST, Period
from driftmap_dashboard.markup import prose, quiet, show
from driftmap_dashboard.site import PageContext

USUAL_PERIOD = timedelta(days=30)


def report_button(ctx: PageContext, route: str) -> None:
    site, today = ctx.site, ctx.now.date()
    with st.popover("Evidence report", icon=":material/verified:"):
        show(
            quiet(
                prose(
                    "A report to read or print, the raw probes behind it, and a signed manifest. "
                    "Anyone can check the zip with `driftmap verify`."
                )
            )
        )
        with st.container(horizontal=True):
            since, until = (
                st.date_input(
                    label,
                    start,
                    min_value=EARLIEST,
                    max_value=today,
                    format="YYYY-MM-DD",
                    width=150,
                )
                for label, start in (("From", today - USUAL_PERIOD), ("To", today))
            )
        every = len(site.settings.routes) > 1 and st.checkbox("Every route, in one report")
        request = BundleRequest(
            None if every else route, Period(*sorted((since, until))), site.simulated
        )
        name = re.sub(r"[^\w-]+", "-", route, flags=re.ASCII).strip("-") or "route"
        name = "all-routes" if every else name
        st.download_button(
            "Download the report",
            lambda: zip_bundle(site.store, site.settings, request),
            f"{'simulated-' * site.simulated}driftmap-{name}-{request.period.until}.zip",
            "application/zip",
            on_click="ignore",
            type="primary",
        )
