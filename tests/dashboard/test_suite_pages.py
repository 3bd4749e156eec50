"""The pages of a plug-in suite, while it is installed and once it is gone."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest

from driftmap_auditor import model as dm
from driftmap_auditor.present.views import downloads, probes
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.gauges import route_samples
from driftmap_dashboard.frame import menu
from driftmap_dashboard.site import Site
from driftmap_dashboard.suite_paths import page_of
from tests.conftest import ROOT
from tests.dashboard.test_addresses import source
from tests.dashboard.test_pages import opened, text
from tests.support import graded
from tests.support.audited import MARKUP
from tests.support.plugins import replaced
from tests.support.record import Record


def plan(scope):
    planned, turns = graded.plan(scope), [{"role": "assistant", "content": MARKUP}]
    asked = [replace(p, history=turns, tags={"odd": int(p.item) % 2}) for p in planned.probes]
    return replace(planned, probes=asked)


def figures(data):
    odd = dm.ProbeFilter(tags={"odd": 1})
    return [
        dm.Figure(name="polite", label=MARKUP, value=data["polite"], unit="replies", probes=odd)
    ]


SUITE = replace(graded.SUITE, plan=plan, figures=figures)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    with graded.installed(folder), replaced(SUITE):
        record = Record(folder, audit=f"{graded.CONFIG}, profile: standard")
        for day, polite in enumerate([True, True, False]):
            result = record.audit(day, graded.BotAndJudge(polite))
        assert result.status == "drift"
    record.last = result.run_id
    yield record
    record.store.close()


def test_a_suite_with_no_page_gets_a_generic_one(record, tmp_path):
    project = record.settings, record.store
    with graded.installed(tmp_path), replaced(SUITE):
        app = opened(project, "graded")
        assert "0 replies were polite." in text(app) and f"{MARKUP}0.00 replies" in text(app)
        assert source(app).count('class="dm-plot') == 1
        assert "24 replies" in text(app)
        assert "suite=graded&amp;odd=1" in "".join(each.proto.body for each in app.get("html"))
        for path in ("", "drift", "runs"):
            assert any("./graded?" in each.proto.body for each in opened(project, path).get("html"))
        page = text(opened(project, "probes", suite="graded", odd="1", confirming="no"))
    assert "24 probes of this run match" in page
    assert f"Earlier, bot{MARKUP}" in page and "polite: 0" in page


def test_the_csv_has_earlier_turns_tags_and_grades(record):
    with record.store.session() as session:
        found = probes.find(session, record.last, {"item": ["11"], "confirming": ["no"]})
    header, row, *_ = downloads.matches_csv(found).decode().splitlines()
    assert header.endswith('"earlier_turns","tag_odd","grade_long","grade_polite"')
    assert MARKUP in row and row.endswith('"1","True","0"')


def test_every_page_and_gauge_works_once_the_suite_is_gone(record):
    project = record.settings, record.store
    pages = {page.path: text(opened(project, page.path)) for page in menu(Site(*project))}
    assert "not installed" in pages["graded"] and f"{MARKUP}0.00 replies" in pages["graded"]
    assert f"{MARKUP}0.00 replies48.00 replies" in text(opened(project, "compare", view="graded"))
    assert "Politeness has fallen" in pages["drift"]
    assert f"Earlier, bot{MARKUP}Topic" in pages["drift"]
    with record.store.session() as session:
        config, route = Config.load(record.config), next(iter(record.settings.routes))
        samples = list(route_samples(record.store, session, config, route))
    assert [each.value for each in samples if each.labels.get("name") == "polite"] == [0]


@pytest.mark.parametrize("path", ["runs", "map", "a/b", ""])
def test_a_path_that_is_taken_or_unusable_is_replaced(tmp_path, path):
    page = dm.Page(title="Mine", path=path)
    with graded.installed(tmp_path), replaced(replace(SUITE, page=page)):
        assert (page_of("graded").path, page_of("ivs").path) == ("suite-graded", "map")


def test_the_menu_starts_with_our_suites_in_order(record):
    titles = [page.title for page in menu(Site(record.settings, record.store))]
    assert titles[:4] == ["Overview", "Equal treatment", "Cultural map", "Persona fairness"]


def test_loading_the_suites_and_the_worker_loads_no_chart_library():
    program = """
import sys, driftmap_auditor.worker.process, driftmap_cli.outcome
from driftmap_auditor.suites import loaded_suites
assert loaded_suites() and "altair" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_no_template_or_page_names_a_suite():
    folders = [ROOT / "dashboard", ROOT / "auditor/driftmap_auditor/present"]
    files = [
        file for folder in folders for file in folder.rglob("*") if file.suffix in (".py", ".html")
    ]
    assert len(files) > 40
    assert [file for file in files if re.search(r"\b(ivs|norms|nations)\b", file.read_text())] == []
