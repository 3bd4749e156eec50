"""The Rollout page, and a rollout's alert on the other pages."""

import re

import pytest

from driftmap_auditor.pipeline import halting
from driftmap_core.clock import now
from driftmap_core.store import traffic
from driftmap_core.store.rollout_traffic import SideMarks
from driftmap_policies import load_policy
from tests.dashboard.test_addresses import offer, pinned, source
from tests.dashboard.test_pages import decide, opened, text
from tests.support.audited import MARKUP
from tests.support.projects import Project
from tests.support.rollouts import Refusing, RollingOut


@pytest.fixture
def route(tmp_path):
    return RollingOut(Project(tmp_path, "http://127.0.0.1:9/v1"))


def page(route, path="rollout", **query):
    return opened((route.project.settings(), route.project.store()), path, route="bot", **query)


def test_a_halted_rollout_shows_its_harm_its_replies_and_its_traffic(route):
    route.write_candidate(f"'{MARKUP} {{country}}'")
    route.bots["rollout"] = Refusing("NG")
    route.audit()
    version = load_policy(route.project.folder / "new.yaml").version
    row = traffic.Row(now(), "bot", "NG", "", "p", "m", "", 1, 9, 50, 1, 200)
    sides = [SideMarks(version, "current", "NG", False, ("refund",))] * 90
    sides += [SideMarks(version, "rollout", "NG", False, ())] * 10
    traffic.record(route.project.store(), [row] * 100, sides)

    said = text(page(route, country="NG"))
    wanted = [
        "The rollout is halted",
        "harms Nigeria",
        "96 replies with the candidate · 96 replies with the current policy",
        "10 of 100 live chats got the candidate",
        "Called refund: 0.0% against 100.0%",
        MARKUP,
    ]
    assert [words for words in wanted if words not in said] == []
    assert re.search(r"Nigeria who were refused0% 8 replies100% 8 replies", said)
    assert "no replies" not in said
    assert said.count("is 100 points with it") == 1
    both = "96 replies with the candidate, against 96 replies with the current policy"
    assert both in text(page(route, "drift"))
    assert "and found it harmful" in text(page(route, "runs"))
    overview = text(page(route, ""))
    assert "harms Nigeria" in overview and "96 replies with the candidate" in overview
    assert "Limit breached" not in overview


def test_a_copied_address_keeps_its_audit_whatever_becomes_of_the_rollout(route):
    first = route.audit()["rollout"]
    copied = pinned(page(route))
    assert copied == {"route": ["bot"], "run": [first["audit"]]}
    assert pinned(page(route, run=first["run"])) == copied

    def colleague_sees():
        app = page(route, run=first["audit"])
        linked = set(re.findall(r"probes\?run=([-\w]+)", source(app)))
        assert linked == {first["audit"], first["run"]}
        assert "No clear difference" in text(app)
        return text(app)

    assert "newer" not in colleague_sees()
    route.bots["rollout"] = Refusing("NG")
    route.audit()
    assert "A newer audit exists" in colleague_sees()
    assert "It harms Nigeria" in text(page(route))
    route.write_candidate("Be brief.")
    assert "which is no longer the candidate" in colleague_sees()
    del route.project.route["rollout"]
    assert "rolling out no policy" in colleague_sees()


def test_a_run_that_measured_no_candidate_is_never_replaced_by_one_that_did(route):
    rollout = route.project.route.pop("rollout")
    alone = route.audit()["run"]
    route.project.route["rollout"] = rollout
    route.audit()
    assert offer(page(route, run=alone)) == f"./runs?run={alone}"
    assert "not in this store" in text(page(route, run="gone"))


def test_a_reviewer_halts_and_resumes_what_they_have_seen(route):
    app = page(route)
    assert "10% of users get the candidate, which has not been audited yet." in text(app)
    assert "give a reason" in text(decide(app, "Halt the rollout", reason=" "))
    assert MARKUP in text(decide(app, "Halt the rollout", reason=MARKUP))
    assert route.state() == "halted"
    assert "The resumption is on the record." in text(decide(app, "Resume the rollout"))

    app.text_area[0].set_value("Late.")
    route.decide(halting.halt, "bot")
    assert "has changed since you opened it" in text(app.button[-1].click().run())
    assert (route.state(), route.faults()) == ("halted", [])


def test_a_route_with_no_rollout_says_how_to_start_one(route):
    del route.project.route["rollout"]
    assert "rollout: {policy: FILE, percent: 5}" in text(page(route))
