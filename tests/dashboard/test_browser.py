"""A reviewer's job, in Chromium."""

import csv
import io
import random
import re
import zipfile
from contextlib import closing, suppress
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from sqlmodel import select

from driftmap_auditor import alerts
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from driftmap_core.store import Store
from driftmap_core.store.tables.decisions import Decision
from tests.support.audited import FORMULA, MARKUP, Quitter
from tests.support.browser import settled
from tests.support.processes import driftmap


@pytest.fixture(scope="module")
def settings(serving):
    with serving("--simulated") as (settings, _):
        yield settings


@pytest.fixture
def store(settings):
    with closing(Store.open(settings.database)) as store:
        yield store


def visit(page, settings, path="", **query):
    page.goto(f"{settings.dashboard.public_url}/{path}?{urlencode(query)}")
    settled(page)


def headline(page):
    return page.get_by_role("heading", level=1)


def menu(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page).to_have_title(re.compile(title))
    expect(page.locator(".dm-page")).to_have_text(title)
    settled(page)


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value


def test_a_reviewer_goes_from_alert_to_cause_replies_decision_and_report(
    page, settings, store, tmp_path
):
    visit(page, settings)
    expect(headline(page)).to_contain_text("need attention")
    expect(page.get_by_text("Simulated data.")).to_be_visible()
    card = page.locator(".dm-task", has=page.get_by_role("heading", name="drifting"))
    card.get_by_role("link", name="Review this alert").click()

    expect(headline(page)).to_contain_text("has moved")
    expect(page.get_by_text("The model behind the route changed")).to_be_visible()
    expect(page.get_by_text("the model simulated-1, and now simulated-2")).to_be_visible()
    expect(page.locator(".dm-plot").get_by_text("new model")).to_be_visible()
    with store.session() as session:
        [alert] = alerts.list_alerts(session, "drifting")
    address = re.escape(alerts.link(settings, alert.route, alert.id))
    expect(page).to_have_url(re.compile(f"^{address}&measure="))
    settled(page)

    quoted = page.locator(".dm-sides > div").nth(1)
    question = page.locator(".dm-question").first.inner_text()
    quoted.get_by_role("link").click()
    expect(headline(page)).to_contain_text("probes of this run match")
    expect(page.locator(".dm-probe").first).to_contain_text("simulated-2")
    expect(page.locator(".dm-probe", has_text=question.splitlines()[0]).first).to_be_visible()
    settled(page)
    page.go_back()
    expect(headline(page)).to_contain_text("has moved")
    settled(page)

    page.get_by_text("Accept as the new baseline").click()
    expect(page.get_by_text("becomes the new normal")).to_be_visible()
    settled(page)
    page.get_by_role("button", name="Record the decision").click()
    expect(page.get_by_text("Nothing was recorded")).to_be_visible()
    settled(page)
    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_label("Your name").fill("compliance")
    page.get_by_role("button", name="Record the decision").click()
    expect(page.get_by_text("The new baseline is on the record.")).to_be_visible()
    expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    with store.session() as session:
        decision = session.exec(select(Decision).where(Decision.route == "drifting")).one()
        assert not alerts.list_alerts(session, "drifting")
    assert (decision.kind, decision.reason) == ("baseline", MARKUP)
    assert decision.decided_by == "compliance (not signed in)"

    page.get_by_role("button", name="Evidence report").click()
    zipfile.ZipFile(download(page, "Download the report").path()).extractall(tmp_path / "bundle")
    report = (tmp_path / "bundle" / "report.html").read_text()
    assert "compliance (not signed in)" in report
    assert "simulated data" in report.lower()
    assert driftmap("verify", tmp_path / "bundle").returncode == 0


def test_other_peoples_text_stays_text_on_every_page_and_in_the_csv(page, settings):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    visit(page, settings, "runs", route=MARKUP)
    pages = ["Overview", "Cultural map", "Persona fairness", "Nation perception", "Drift"]
    for title in [*pages, "Compare", "Tuning", "Traffic", "Runs", "Probes"]:
        menu(page, title)
        main = page.get_by_test_id("stMain")
        expect(main.locator("img, strong, .katex, a[href='/leak']")).to_have_count(0)
        expect(main.locator(".vega-actions:visible, .vega-embed summary:visible")).to_have_count(0)
        expect(page.get_by_test_id("stException")).to_have_count(0)
        chosen = [box.input_value() for box in main.get_by_role("combobox").all()]
        assert MARKUP in main.inner_text() or MARKUP in chosen, title

    page.get_by_label("Search").fill("onerror")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("q=onerror"))
    expect(page.locator(".dm-reply").first).to_have_text(MARKUP)
    page.get_by_label("Search").fill(FORMULA)
    page.keyboard.press("Enter")
    expect(page.locator(".dm-reply").first).to_have_text(FORMULA)
    settled(page)
    text = download(page, "Download CSV").path().read_text("utf-8-sig")
    assert {row["reply"] for row in csv.DictReader(io.StringIO(text))} == {f"'{FORMULA}"}
    assert not [url for url in fetched if re.search(r"^http://[^/]*/leak", url)]


def test_a_point_on_the_map_leads_to_its_replies(page, settings):
    visit(page, settings, "map", route="limited")
    chart = page.locator("svg.marks").first
    for name in ("Bot for Jordan", "Bot, policy off", "gpt-4o", "Confucian"):
        expect(chart.get_by_text(name, exact=True)).to_be_visible()
    point = chart.locator("path[aria-label*='Bot for Jordan: 400 of 400']")
    point.hover()
    point.click()
    expect(headline(page)).to_contain_text("400 probes of this run match")
    expect(page.get_by_role("link", name="user in Jordan")).to_be_visible()


def test_a_page_fills_by_itself_while_the_first_audit_runs(page, settings, store):
    visit(page, settings, "personas", route="running")
    expect(headline(page)).to_contain_text("So far:")
    expect(page.get_by_text("These results are partial.")).to_be_visible()
    auditor = Auditor(settings, store, lambda _: SimulatedBot(rng=random.Random(1)))
    auditor.carry_out(auditor.unfinished("running").id)
    expect(headline(page)).not_to_contain_text("So far:")
    expect(page.get_by_text("These results are partial.")).to_have_count(0)


def test_a_live_page_keeps_history_and_what_is_open(page, settings, store):
    run = Auditor(settings, store, lambda _: SimulatedBot()).begin(Request("fresh"))

    def answer(count):
        bot = Quitter(after=count, error=KeyboardInterrupt())
        with suppress(KeyboardInterrupt):
            Auditor(settings, store, lambda _: bot).carry_out(run.id)

    answer(30)
    visit(page, settings)
    page.get_by_role("link", name="fresh", exact=True).click()
    page.get_by_role("link", name="Watch the results arrive").click()
    table = page.locator("details", has_text="Position on the map")
    table.locator("summary").press("Enter")
    entries = page.evaluate("history.length")
    for done in (45, 60):
        answer(15)
        expect(page.get_by_text(f"In progress: {done} of")).to_be_visible()
        settled(page)
        expect(table.get_by_role("table")).to_be_visible()
    assert page.evaluate("history.length") == entries
    page.go_back()
    expect(page.locator(".dm-page")).to_have_text("Overview")


def test_the_address_gains_the_audit_and_the_menu_keeps_a_chosen_one(page, settings, store):
    with store.session() as session:
        newest, older = (run.id for run in runs.recent_runs(session, "limited", limit=2))
    visit(page, settings, "map", route="limited")
    expect(page).to_have_url(re.compile(f"route=limited&run={newest}$"))
    page.get_by_role("combobox", name="Audit").click()
    page.get_by_role("option").nth(1).click()
    expect(page.get_by_text("A newer audit exists")).to_be_visible()
    settled(page)
    menu(page, "Probes")
    expect(page).to_have_url(re.compile(f"probes.route=limited&run={older}$"))
    for run_id in (older, newest):
        page.go_back()
        expect(page).to_have_url(re.compile(f"map.route=limited&run={run_id}$"))
        expect(page.locator(f"a[href='./runs?run={run_id}']")).to_be_visible()
        settled(page)
