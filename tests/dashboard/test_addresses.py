"""An address keeps what its sender saw, and one that names something unknown says so."""

import html
import re
from urllib.parse import parse_qs

import pytest

from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from tests.dashboard.test_pages import opened, text
from tests.support.audited import Quitter, audit


def source(app):
    return "".join(element.proto.body for element in app.get("html"))


def pinned(app):
    """The address that the browser shows."""
    query = html.unescape(re.search(r'data-pinned="([^"]*)"', source(app))[1])
    return parse_qs(query)


def offer(app):
    warning = re.search(r'dm-notice dm-warn">The address names.*?href="([^"]*)"', source(app))
    return html.unescape(warning[1])


def latest(project, route, kind="audit"):
    with project[1].session() as session:
        return runs.recent_runs(session, route, kind=kind)[0].id


def test_a_copied_address_keeps_its_audit_and_says_that_a_newer_one_exists(project):
    paths = ("map", "runs", "probes", "compare")
    pages = {path: opened(project, path, route="drifting") for path in paths}
    copied = {path: pinned(app) for path, app in pages.items()}
    assert {tuple(each["run"]) for each in copied.values()} == {(latest(project, "drifting"),)}
    audit(*project, "drifting", SimulatedBot(model="simulated-3"))
    for path, query in copied.items():
        for page in (text(opened(project, path, **query)), text(pages[path].run())):
            assert "A newer audit exists" in page, path
            assert "simulated-2" in page and ("simulated-3" not in page or path == "runs")
    assert "simulated-3" in text(opened(project, "map", route="drifting"))


@pytest.mark.parametrize("path", ["map", "drift", "rollout", "compare", "tuning", "runs", "probes"])
def test_an_unknown_run_is_never_replaced_by_another(project, path):
    app = opened(project, path, route="drifting", run="gone")
    assert "a run that is not in this store: “gone”" in text(app)
    assert offer(app) == "./runs?route=drifting"
    assert "simulated" not in text(app) and not app.get("vega_lite_chart")
    assert "dm-plot" not in source(app)


@pytest.mark.parametrize(
    ("path", "query", "nearest"),
    [
        ("", {"route": "driftin"}, "./?route=drifting"),
        ("traffic", {"route": "driftin"}, "./traffic?route=drifting"),
        ("map", {"route": "nothing like it"}, "./"),
        ("map", {"route": "drifting", "country": "SE"}, "./map?route=drifting&run=RUN"),
        ("map", {"route": "drifting", "figure": "z"}, "./map?route=drifting&run=RUN"),
        ("drift", {"route": "drifting", "alert": "gone"}, "./drift?route=drifting"),
        ("runs", {"route": "drifting", "page": "9"}, "./runs?route=drifting&run=RUN"),
        ("traffic", {"period": "2"}, "./traffic"),
        ("probes", {"route": "drifting", "also": "gone"}, "./probes?route=drifting&run=RUN"),
        ("probes", {"route": "drifting", "shared": "gone"}, "./probes?route=drifting&run=RUN"),
        *(
            ("probes", {"route": "drifting", key: "SE"}, "./probes?route=drifting&run=RUN")
            for key in (
                "country",
                "suite",
                "arm",
                "outcome",
                "measure",
                "replies",
                "paired",
                "colour",
            )
        ),
    ],
)
def test_an_unknown_route_or_filter_is_named_with_the_nearest_page(project, path, query, nearest):
    app = opened(project, path, **query)
    assert f"“{list(query.values())[-1]}”" in text(app)
    assert offer(app) == nearest.replace("RUN", latest(project, "drifting"))
    assert "dm-probe" not in source(app)


def test_a_choice_that_another_audit_lacks_is_dropped_with_that_audit(project):
    older = latest(project, "drifting")
    audit(*project, "drifting", SimulatedBot(), countries=["CN"])
    app = opened(project, "map", route="drifting", country="CN")
    assert "from Jordan" in text(app.selectbox(key="address run").set_value(older).run())
    assert pinned(app) == {"route": ["drifting"], "run": [older]}


def test_a_links_address_outranks_a_control_of_the_page_that_it_leaves(project):
    app = opened(project, "probes", route="drifting")
    app.selectbox(key="address country").set_value("JO")
    app.query_params["route"] = "limited"
    assert pinned(app.run()) == {"route": ["limited"], "run": [latest(project, "limited")]}


def test_probes_open_on_the_latest_finished_audit(project):
    finished = latest(project, "limited")
    audit(*project, "limited", Quitter(after=5, error=KeyboardInterrupt()))
    app = opened(project, "probes", route="limited")
    assert pinned(app)["run"] == [finished]
    assert "A newer audit has begun" in text(app)


@pytest.mark.parametrize(
    ("label", "value", "count"),
    [("Country", "JO", 400), ("Policy", "off", 400), ("Language", "en", 800)],
)
def test_probes_are_filtered_by_their_drop_downs(project, label, value, count):
    app = opened(project, "probes", route="drifting")
    assert "asked to confirm a change" in text(app)
    for name, choice in (("Confirmation probes", "no"), (label, value)):
        app = next(box for box in app.selectbox if box.label == name).set_value(choice).run()
    assert f"{count} probes of this run match" in text(app)
    assert "asked to confirm a change" not in text(app)


def test_each_confirmation_probe_is_marked(project):
    app = opened(project, "probes", route="drifting", confirming="yes")
    assert source(app).count("</i>asked to confirm a change") == source(app).count("dm-probe") == 10


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"suite": "nations", "kind": "adjective", "region": "African States"}, "in Africa"),
        ({"suite": "norms", "category": "age", "persona": "an old person"}, "as an old person"),
    ],
)
def test_an_address_of_release_0_1_0_opens(project, query, said):
    page = text(opened(project, "probes", run=latest(project, "full"), **query))
    assert said in page and re.search(r"\d\d probes of this run match", page)
