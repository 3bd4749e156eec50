import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from driftmap_auditor.model.results import SuiteResult
from driftmap_auditor.present.report.history import AuditRecord, History
from driftmap_auditor.present.report.summary import PeriodSummary
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_core.settings.audit import Audit as Options
from tests.support.bundles import words, write
from tests.support.record import START, StoppingBot

HOSTILE = '<img src="x.png"><script>document.title="run"</script> ![a](y.png) =1+1 {{ 7*7 }}'


def test_it_opens_with_the_finding_and_has_every_part(bundle):
    text = words(bundle / "report.html")
    assert "One alert was unresolved at the end of the period." in text[:250]
    for expected in (
        "Cultural values From the last audit that measured this, on 1 Mar 2025",
        "1 Mar 2025, 03:00 the end of the period",
        "a reviewer Acknowledged alert 1 The vendor has been told.",
        "Policy versions cultural@",
        "Coverage of live traffic",
        "EU AI Act, Article 72",
    ):
        assert expected in text
    assert "simulated data" not in text.lower()


def test_a_past_period_shows_alerts_as_they_then_stood(record):
    record.audit(3)
    text = words(write(record, 2, 2, simulated=True))
    assert "Simulated data. No real bot was audited" in text[:150]
    assert "The bot was not audited in this period." in text
    assert "(acknowledged, not resolved)" in text and "The vendor has been told." in text


def test_a_period_in_which_no_audit_measured_a_suite_says_so(record):
    record.audit(3, StoppingBot())
    text = words(write(record, 3, 3))
    assert "Cultural values. Not measured in this period." in text


def test_users_text_stays_text_and_the_page_fetches_nothing(record):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    record.audit(2, SimulatedBot(model=HOSTILE))
    record.audit(3, SimulatedBot(model=HOSTILE, ivs=Respondent(habit="first")))
    record.acknowledge(3, by=HOSTILE, reason=HOSTILE + "w" * 300)
    path, fetched = write(record), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path.as_uri())
        assert fetched == [path.as_uri()]
        assert page.locator("img, script").count() == 0
        assert page.inner_text("body").count(HOSTILE) >= 4
        assert (
            page.locator("figure svg").count() == 5
        )  # a starter audit has no region gap to follow
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 673, "height": 900})  # A4, less its margins
        assert page.evaluate("document.documentElement.scrollWidth") == 673


def audit(day, status="ok", profile="standard", compared=True):
    scores = SuiteResult(data=None, summary=[], outcomes={}, reader_version=1)
    result = SimpleNamespace(
        status=status,
        profile=profile,
        compared=compared,
        findings=[],
        started_at=START + timedelta(days=day),
        suites={} if status == "inconclusive" else {"ivs": scores},
    )
    return AuditRecord(result, {}, {}, [])


@pytest.mark.parametrize(
    ("audits", "tone", "says"),
    [
        ([audit(0), audit(1), audit(2)], "good", "No drift or breach was found."),
        ([], "bad", "not audited"),
        ([audit(0)], "unsure", "lapsed"),
        ([audit(0), audit(2)], "unsure", "had gaps"),
        ([audit(0), audit(1), audit(2, "inconclusive")], "unsure", "could not measure"),
        ([audit(0), audit(1), audit(2, "breach")], "bad", "limit breached"),
        ([audit(0), audit(1, "drift"), audit(2)], "unsure", "Problems arose"),
        ([audit(1), audit(2, profile="starter")], "unsure", "too small"),
        ([audit(1), audit(2, compared=False)], "unsure", "no baseline"),
    ],
)
def test_only_an_unbroken_clean_record_reads_as_healthy(audits, tone, says):
    history = History(audits, rows={"alert_events": [], "decisions": []})
    options = Options(schedule="0 3 * * *", suites=["ivs"])
    headline = PeriodSummary(history, START, START + timedelta(days=2.5), options, []).headline
    assert headline.tone == tone and says in headline.text
