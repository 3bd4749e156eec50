"""What surrounds every page."""

import streamlit as st

from driftmap_auditor import runs
from driftmap_dashboard.site import Site


def draw(site: Site) -> None:
    st.set_page_config(page_title="driftmap", layout="wide")
    if site.simulated:
        st.text("Simulated data")
    with site.store.session() as session:
        for run in runs.recent_runs(session, limit=20):
            st.text(f"{run.route}: {run.state}")
