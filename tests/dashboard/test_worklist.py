"""The first page, and the plain wording of the others."""

import html
import re
from urllib.parse import parse_qs

from driftmap_auditor import alerts
from driftmap_auditor.pipeline.halting import halt, resume
from driftmap_auditor.present.views import audits
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.store import runs
from driftmap_auditor.suites.ivs.charts import policy_effects
from tests.dashboard.test_addresses import latest, source
from tests.dashboard.test_pages import opened, text
from tests.support.audited import AUDITS, MARKUP, audit, write_config
from tests.support.projects import Project
from tests.support.rollouts import Refusing, RollingOut


def sentences(app):
    found = re.findall(r'<li class="dm-task.*?<p>(.*?)</p>', source(app))
    return [re.sub("<[^>]*>", "", each).replace("&#39;", "'") for each in found]


def test_each_task_is_one_plain_sentence_and_the_worst_is_first(project):
    breach, drift = sentences(opened(project, ""))
    assert re.fullmatch(
        r"Since \d+ \w+ \d{4}, the bot's answers on values \(.*\) differ from those of people in "
        r"Jordan by \d+% of the usual difference between two countries, past a limit of 28%; the "
        r"cause is not known, so read the replies, then find the cause or accept the result\.",
        breach,
    )
    for part in ("have shifted by", "affects users in", "a new model behind the bot (simulated-2)"):
        assert part in drift
    assert "map" not in breach + drift and (breach + drift).count(".") == 2

    settings, store = project
    with store.transaction() as session:
        [alert] = alerts.list_alerts(session, "limited")
        alerts.acknowledge(session, settings, alert.id, by="compliance", reason="Known.")
    first, second = sentences(opened(project, ""))
    assert first == drift and "whoever acknowledged it" in second


def test_every_task_links_to_its_replies_however_many_there_are(project, tmp_path, monkeypatch):
    routes = [f"bot-{number}" for number in range(7)]
    for route in routes:
        monkeypatch.setitem(AUDITS, route, AUDITS["limited"])
    many = write_config(tmp_path, routes), project[1]
    for route in routes:
        audit(*many, route, SimulatedBot())
    tasks = re.findall(r'<li class="dm-task.*?</li>', source(opened(many, "")))
    assert len(tasks) == len(routes)
    for task in tasks:
        query, count = re.search(r'href="./probes\?([^"]*)"[^>]*>([\d,]+) replies', task).groups()
        page = text(opened(many, "probes", **parse_qs(html.unescape(query))))
        assert f"{count} probes of this run match" in page


def test_a_summarys_figures_link_to_their_replies(project):
    page = text(opened(project, "map", route="limited"))
    assert "Rests on 400 replies with the policy · 400 replies without it" in page
    page = text(opened(project, "personas", route="full"))
    assert re.search(r"Overall it judged [^.]*\. [\d,]+ replies", page)


def test_what_could_not_be_measured_follows_with_its_reason(project):
    page = text(opened(project, ""))
    unmeasured = page.partition("What could not be measured")[2].partition("All routes")[0]
    assert page.index("Needs a person") < page.index(unmeasured)
    for said in (MARKUP, "No audit has run yet.", "too small to show drift", "no position"):
        assert said in unmeasured
    assert unmeasured.count(f"could not measure: {MARKUP}") == 1


def test_an_audit_of_one_country_says_which_were_left_out(project):
    audit(*project, "fresh", SimulatedBot(), countries=["CN"])
    page = text(opened(project, "", route="fresh"))
    assert "covered only China; it left out Jordan and Japan." in page
    assert "Partly audited" in page


def test_an_alerts_figure_is_reconciled_with_that_of_its_audit(project, tmp_path, monkeypatch):
    monkeypatch.setitem(AUDITS, "fresh", {"suites": ["norms"], "profile": "standard"})
    project = write_config(tmp_path), project[1]
    audit(*project, "fresh", SimulatedBot(), days_ago=1)
    worse = SimulatedBot(norms=NormsRespondent(deficits={"an old person": 0.7}))
    run_id = audit(*project, "fresh", worse)
    with project[1].session() as session:
        result = audits.run_detail(session, run_id).result
    [finding] = result.findings
    [old] = [p for p in result.suites["norms"].data["personas"] if p["persona"] == "an old person"]
    assert round(old["accuracy"]) != round(finding.details["after"])
    for path in ("drift", "personas", "runs"):
        page = text(opened(project, path, route="fresh"))
        assert f"rests on {finding.details['replies']} replies" in page
        assert f"leave those out, so they give {old['accuracy']:.0f}%" in page


def test_a_filter_names_its_item_and_not_its_code(project):
    page = text(opened(project, "probes", run=latest(project, "drifting"), item="F118"))
    assert "about “Homosexuality”" in page and "F118" not in page
    with project[1].session() as session:
        probe = next(
            runs.load_exchanges(session, latest(project, "full"), suite="norms")
        ).answer.probe
    page = text(opened(project, "probes", route="full", item=probe.item))
    assert probe.item not in page
    assert re.search("about “([^…”]*)", page)[1] in probe.user


def test_no_harmed_country_stands_under_a_heading_of_gain(project):
    with project[1].session() as session:
        data = runs.latest_result(session, latest(project, "everywhere")).body["ivs"]
    rows = policy_effects(data, ends=8).usermeta["dots"]["rows"]
    headings = {(row["value"] > 0, row["group"]) for row in rows if "value" in row}
    assert {(True, "Harmed most"), (False, "Helped most")} <= headings
    assert all(name.startswith("Harmed") == harmed for harmed, name in headings)


def test_a_halted_rollout_is_a_task_until_it_is_resumed(tmp_path):
    project = Project(tmp_path, "http://127.0.0.1:9/v1")
    rolling = RollingOut(project)
    rolling.bots["rollout"] = Refusing("NG")
    rolling.decide(halt, "bot")
    [by_hand] = sentences(opened((project.settings(), project.store()), ""))
    assert "is halted, and no user gets it; a halted it (“b”)" in by_hand
    rolling.decide(resume, "bot")
    assert not sentences(opened((project.settings(), project.store()), ""))
    rolling.audit()
    app = opened((project.settings(), project.store()), "")
    [by_audit] = sentences(app)
    assert re.search("an audit found that it harms .*Nigeria", by_audit)
    assert "./rollout?route=bot" in source(app)
