"""What a release stored is drawn, with its links."""

import re
from contextlib import closing

from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from tests.compatibility.test_releases import release  # noqa: F401
from tests.dashboard.test_pages import opened, text


def test_each_page_draws_and_a_summary_links_to_its_replies(release):  # noqa: F811
    settings = load_settings(release / "driftmap.yaml")
    with closing(Store.open(settings.database)) as store:
        paths = ("", "map", "personas", "nations", "drift", "compare", "runs")
        pages = {path: text(opened((settings, store), path)) for path in paths}
    assert re.search(r"\d replies with the policy", pages["map"])
    assert re.search(r"Overall it judged .*?\. [\d,]+ replies", pages["personas"])
