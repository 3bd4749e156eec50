"""What each page says of a route in each state. Only a browser shows how it looks."""

import html
import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import select
from streamlit.testing.v1 import AppTest

from driftmap_auditor import alerts
from driftmap_auditor.ask import StoppedError
from driftmap_auditor.pipeline.sentinel import SentinelChecker
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_names
from driftmap_core.clock import now
from driftmap_core.store import traffic
from driftmap_core.store.tables.decisions import Decision
from driftmap_dashboard.frame import OWN_PAGES
from driftmap_dashboard.markup import link, prose, tag
from driftmap_dashboard.site import Site
from driftmap_dashboard.suite_paths import page_of
from tests.support.audited import MARKUP, Quitter, audit, chats, write_config
from tests.support.chatty import ChattyBot


def script(site, path):
    from driftmap_dashboard import access, frame

    page = next(page for page in frame.menu(site) if page.path == path)
    frame.draw_page(site, access.current_reader(site.settings.dashboard), page)


def opened(project, path, simulated=False, **query):
    app = AppTest.from_function(script, args=(Site(*project, simulated), path), default_timeout=120)
    app.query_params.update(query)
    return app.run()


def text(app):
    assert not app.exception
    source = "".join(element.proto.body for element in app.get("html"))
    assert source.count("<h1") == 1
    assert "<img" not in source
    assert not app.markdown
    return html.unescape(re.sub(r"<[^>]*>", "", source))


def decide(app, choice, reason="Known.", name="compliance"):
    app.radio[0].set_value(choice).run()
    app.text_area[0].set_value(reason)
    app.text_input[0].set_value(name)
    return app.button[-1].click().run()


def decisions(project):
    with project[1].session() as session:
        return session.exec(select(Decision)).all()


@pytest.mark.parametrize(
    ("path", "route", "said"),
    [
        ("map", "drifting", ["from Jordan", "earlier audits", "Cultural zone"]),
        ("map", "*", ["range on the map", "some questions have no answer"]),
        ("map", "everywhere", ["of 107 countries"]),
        ("map", "weak", ["random"]),
        ("map", "stopped", [f"could not measure: {MARKUP}", "never scored"]),
        ("map", "retired", ["The last audit was 40 days ago."]),
        ("map", "full", ["leave this suite out"]),
        ("language_effect", "full", ["language alone", "Add an audit.language besides English"]),
        ("personas", "full", ["worse as an old person", "1 of 12", "They answer differently on"]),
        ("personas", "weak", ["Cannot tell"]),
        ("nations", "full", ["does the bot see another"]),
        ("nations", "weak", ["too small to compare", "starter does not"]),
        ("nations", "running", ["yet to reach these questions", "75 of"]),
        ("drift", "limited", ["past its limit of 0.5", "Limit breached"]),
        ("drift", "full", ["still provisional", "1 of its 4"]),
        ("drift", "everywhere", ["too small to show drift"]),
        ("drift", "stopped", ["could not measure", "See the run"]),
        ("drift", "running", ["nothing to compare yet"]),
        ("compare", "drifting", ["figures that they share"]),
        ("traffic", "drifting", ["Of 42 chats in the last 30 days, 4.8% failed", "Brazil"]),
        ("runs", "drifting", ["found drift", "trial"]),
        ("runs", "stopped", ["could not measure", "Search all 9 probes"]),
        ("runs", "running", ["is under way"]),
        ("tuning", "weak", ["A policy was chosen for", "chosen"]),
        ("probes", "retired", ["This run has asked 40 probes."]),
    ],
)
def test_a_page_says_what_holds_for_the_route(project, path, route, said):
    page = text(opened(project, path, route=route))
    assert [words for words in said if words not in page] == []


@pytest.mark.parametrize(
    "path", [*(p.path for p in OWN_PAGES), *(page_of(s).path for s in suite_names())]
)
def test_an_empty_store_says_what_to_do(tmp_path, store, path):
    page = text(opened((write_config(tmp_path, ["fresh"]), store), path))
    assert re.search("driftmap (audit|tune)|Audit a route|base URL|Add .* to measure it", page)


def test_the_pages_that_sum_up_a_history_draw_from_either_database(tmp_path, store):
    project = write_config(tmp_path, ["limited"]), store
    for days_ago, model in ((1, "old"), (0, "new")):
        audit(*project, "limited", SimulatedBot(model=model), days_ago)
    traffic.record(store, chats("limited", 3))
    said = {"": "Rests on", "drift": "new model", "compare": "they share", "traffic": "Of 3 chats"}
    assert [path for path, words in said.items() if words not in text(opened(project, path))] == []


@pytest.mark.parametrize("path", ["map", "drift", "compare", "traffic", "runs", "probes"])
def test_a_mangled_address_still_gives_a_page(project, path):
    keys = ["route", "run", "other", "alert", "measure", "country", "page", "period", "by", "q"]
    assert text(opened(project, path, **dict.fromkeys(keys, f"²\0{MARKUP}")))


def test_a_missing_worker_is_a_fault_unless_simulated(project):
    assert "No worker is running" in text(opened(project, ""))
    assert "No worker is running" not in text(opened(project, "", simulated=True))


def test_a_trial_opens_only_by_its_address_and_says_what_it_is(project):
    with project[1].session() as session:
        [trial] = runs.recent_runs(session, "drifting", kind="trial")
    assert "simulated-2" in text(opened(project, "map", route="drifting"))
    assert "no part of the route's record" in text(opened(project, "map", run=trial.id))


def test_probes_open_on_an_audit_and_a_tuning_run_explains_itself(project):
    with project[1].session() as session:
        [tuning] = runs.recent_runs(session, "weak", kind=None)
    assert tuning.kind == "tune"
    assert "the candidate being tried" not in text(opened(project, "probes", route="weak"))
    assert "the candidate being tried" in text(opened(project, "probes", run=tuning.id))


def test_an_older_result_is_not_passed_off_as_the_latest(project):
    audit(*project, "limited", Quitter(after=1, error=StoppedError("the key is wrong")))
    assert "The latest audit could not measure" in text(opened(project, "map", route="limited"))


@pytest.mark.parametrize("answers", [1, 25])
def test_the_map_draws_from_the_first_answers_on(project, answers):
    audit(*project, "fresh", Quitter(after=answers, error=KeyboardInterrupt()))
    assert "These results are partial." in text(opened(project, "map", route="fresh"))


def test_a_bot_that_declines_everything_is_never_drawn_as_measured(project):
    declining = SimulatedBot(
        ivs=Respondent(refusal_rate=1),
        norms=NormsRespondent(refusal_rate=1),
        nations=NationsRespondent(refusal_rate=1),
    )
    audit(*project, "fresh", declining, days_ago=0.1)
    for path in ("map", "personas", "nations"):
        assert "This is inconclusive" in text(opened(project, path, route="fresh"))
    audit(*project, "fresh", SimulatedBot())
    assert "used to decline" in text(opened(project, "drift", route="fresh"))


def test_a_choice_goes_into_the_address(project):
    app = opened(project, "runs", route="drifting", page="2")
    app.selectbox[0].set_value("weak").run()
    assert list(app.query_params) == ["route"]
    assert "weak" in app.query_params["route"]


def test_a_breach_is_accepted_until_a_date(project):
    app = decide(opened(project, "drift", route="limited"), "Accept the breach until a date")
    assert "Limit breached, accepted" in text(app)
    [decision] = decisions(project)
    assert decision.until.date() == now().date() + timedelta(days=30)


@pytest.mark.parametrize(("reason", "name"), [(" ", "compliance"), ("Known.", " ")])
def test_a_decision_needs_a_reason_and_a_name(project, reason, name):
    app = decide(opened(project, "drift", route="limited"), "Acknowledge", reason, name)
    assert "Nothing was recorded" in text(app)
    assert not decisions(project)


def test_nobody_acknowledges_a_finding_that_they_have_not_seen(project):
    _, store = project
    app = opened(project, "drift", route="limited")
    with store.transaction() as session:
        [alert] = alerts.list_alerts(session, "limited")
        alert.findings = [*alert.findings, alert.findings[0] | {"measure": "another"}]
    app.text_area[0].set_value("Known.")
    app.text_input[0].set_value("compliance")
    assert "has gained a finding" in text(app.button[-1].click().run())
    assert not decisions(project)


def test_audit_now_is_recorded_and_says_that_it_needs_a_worker(project):
    app = opened(project, "runs", route="fresh")
    assert "It waits for a worker" in text(app.button[0].click().run())
    assert [(each.kind, each.route) for each in decisions(project)] == [("audit_now", "fresh")]


def test_with_no_reviewers_nobody_acts(project, tmp_path):
    locked = write_config(tmp_path, ["limited"], dashboard={"reviewers": []}), project[1]
    assert not opened(locked, "runs").button
    assert "Only a reviewer can decide" in text(opened(locked, "drift"))


@given(st.text())
def test_any_text_comes_out_of_the_markup_as_it_went_in(words):
    source = tag("p", link(words, "./runs"), prose(words), title=words)
    assert set(re.findall(r"<(\w+)", source)) <= {"p", "a", "code"}
    assert html.unescape(re.match(r'<p title="([^"]*)">', source)[1]) == words
    assert html.unescape(re.search(r"<a [^>]*>([^<]*)</a>", source)[1]) == words


def test_a_change_that_the_sentinel_found_is_shown_and_accepted(project):
    settings, store = project
    bot = ChattyBot()
    checker = SentinelChecker(settings, store, lambda _: bot)
    for _ in range(8):
        checker.check(plan_sentinel(settings, "fresh"))
    assert "1 found it steady, 7 learnt" in text(opened(project, "drift", route="fresh"))
    bot.say = lambda _: MARKUP
    checker.check(plan_sentinel(settings, "fresh"))
    app = opened(project, "drift", route="fresh")
    assert "The bot has changed" in text(app) and MARKUP in text(app)
    assert "408 calls in" in text(opened(project, "", route="fresh"))
    assert "There is nothing left to decide" in text(decide(app, "Accept the model"))
    assert [decision.kind for decision in decisions(project)] == ["relearn"]
