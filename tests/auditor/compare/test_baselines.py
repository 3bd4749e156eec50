import json

import pytest

from driftmap_auditor import compare
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.store import runs
from driftmap_core.errors import ConfigError
from tests.support.processes import driftmap

MOVED = Respondent(shift=(1.8, 0))
TRIAL = {"kind": "trial"}


def exported(route):
    path = route.folder / "baseline.json"
    with route.store.session() as session:
        path.write_text(compare.export_baseline(session, "bot"))
    return path


def test_the_command_accepts_the_latest_conclusive_run_and_exports_it(route):
    route.audit()
    moved = route.audit(ivs=MOVED)
    route.audit({"profile": "starter"}, ivs=Respondent(refusal_rate=1))

    done = driftmap("baseline", "bot", "--reason", "New model", "--by", "ops", cwd=route.folder)
    assert done.returncode == 0, done.stderr
    assert f"Run {moved['run']} starts the new baseline" in done.stdout
    assert "settles 2 findings" in done.stdout
    assert route.audit(TRIAL, ivs=MOVED)["status"] == "ok"

    assert driftmap("baseline", "bot", "--export", "out.json", cwd=route.folder).returncode == 0
    content = json.loads((route.folder / "out.json").read_text())
    assert list(content["suites"]["ivs"]["runs"]) == [moved["run"]]


def test_accepting_one_country_leaves_the_rest_standing(route_on_each_database):
    route = route_on_each_database
    route.audit()
    route.audit(ivs=MOVED)
    decision = route.accept(countries=["jordan"])
    assert decision.details["settled"] == [route.measures()["The position for Jordan"].id]
    standing = [label for label, measure in route.measures().items() if measure.finding]
    assert standing == ["The position with the policy off"]


def test_what_cannot_be_accepted_is_explained(route):
    route.configure(profile="starter")
    with pytest.raises(ConfigError, match="has no conclusive audit to accept"):
        route.accept()
    with pytest.raises(ConfigError, match="no such baseline yet"):
        exported(route)
    route.audit()
    trial = route.audit(TRIAL)["run"]
    for choice, message in (
        ({"run_id": trial}, "is not a conclusive audit"),
        ({"run_id": "zz"}, "there is no run"),
        ({"suites": ["norms"]}, "no conclusive audit of norms"),
        ({"suites": ["nroms"]}, "no suite `nroms`"),
        ({"countries": ["JP"]}, "no conclusive audit of JP"),
        ({"countries": ["Atlantis"]}, "Atlantis"),
    ):
        with pytest.raises(ConfigError, match=message):
            route.accept(**choice)


def test_a_trial_is_judged_against_the_file_and_not_the_store(route):
    route.audit()
    path = exported(route)
    route.audit(ivs=MOVED)
    route.accept()
    route.configure(policy="even-handed")

    assert route.audit(TRIAL, path)["status"] == "ok"
    (finding,) = route.audit(TRIAL, path, ivs=Respondent(pull=0.3))["findings"]
    assert finding["cause"] == "policy"


def test_a_file_remembers_that_a_suite_was_declined(route):
    route.configure(profile="starter")
    route.audit(ivs=Respondent(refusal_rate=1))
    path = exported(route)
    assert not route.audit(TRIAL, path, ivs=Respondent(refusal_rate=1))["findings"][0]["incident"]
    assert route.audit(TRIAL, path)["status"] == "drift"


def test_a_wrong_file_is_refused_before_any_call(route):
    route.configure(profile="starter")
    route.audit()
    path = exported(route)
    good = path.read_text()
    for text, message in (
        (good[:200], r"baseline\.json:\d+: is not JSON"),
        ("[" * 100_000, "is not (a baseline|JSON)"),
        ('{"run": "1"}', "is not a baseline"),
        (good.replace('"version": 1', '"version": 2'), "of version 2"),
        (good.replace('"marks": "', '"marks": "? '), "is damaged at suites.ivs.runs"),
        (good.replace('"series": {', '"series": {"x": ["y"],'), "`x` should list 1 to 4"),
    ):
        path.write_text(text)
        with pytest.raises(ConfigError, match=message):
            route.audit(TRIAL, path, make=None)

    path.write_text("\ufeff" + good.replace("\n", "\r\n"))
    assert route.audit(TRIAL, path)["compared"]
    with pytest.raises(ConfigError, match="It holds ivs at `starter` for JO, and the audit is of"):
        route.audit(TRIAL | {"profile": "standard"}, path, make=None)
    with route.store.session() as session:
        trials = runs.recent_runs(session, "bot", kind="trial", limit=20)
    assert [trial.state for trial in trials] == ["abandoned", "finished"] + ["abandoned"] * 6
