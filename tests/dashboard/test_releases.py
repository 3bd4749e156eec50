"""What a release stored is drawn, with its links."""

import re
from contextlib import closing

from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.sentence_probes import summary_probes
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from tests.compatibility.test_releases import release  # noqa: F401
from tests.dashboard.test_addresses import latest
from tests.dashboard.test_pages import opened, text


def test_each_page_draws_and_a_summary_links_to_its_replies(release):  # noqa: F811
    settings = load_settings(release / "driftmap.yaml")
    with closing(Store.open(settings.database)) as store:
        paths = ("", "map", "personas", "nations", "drift", "compare", "runs")
        pages = {path: text(opened((settings, store), path)) for path in paths}
    assert re.search(r"\d replies with the policy", pages["map"])


def test_a_norms_summary_is_linked_without_the_figure_that_release_0_1_0_lacks(project):
    with project[1].session() as session:
        scores = audits.run_detail(session, latest(project, "full")).result.suites["norms"]
    linked = summary_probes("norms", scores)
    del scores.data["yes_no_accuracy"]
    assert summary_probes("norms", scores) == linked != {}
