"""Series, baselines, findings and causes, through the whole audit."""

from dataclasses import replace

from sqlmodel import select

from driftmap_auditor.model.probes import Reply
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_core.store.tables.drift import Measurement, Series, Tally
from driftmap_core.store.tables.runs import ProbeRow

JORDAN = "The position for Jordan"
MOVED = Respondent(shift=(2, 0))
LESS_PULL = Respondent(pull=0.1)


def found(result, kind="drift"):
    return [finding for finding in result["findings"] if finding["kind"] == kind]


def test_four_runs_fill_a_baseline_which_then_stays_fixed(route_on_each_database):
    route = route_on_each_database
    results = [route.audit() for _ in range(5)]

    assert [result["compared"] for result in results] == [False, True, True, True, True]
    assert {result["status"] for result in results} == {"ok"}
    assert results[0]["notes"] == ["There was no baseline for ivs; this run starts one."]
    assert "provisional: it had 3 of its 4 runs" in results[3]["notes"][0]
    assert results[4]["notes"] == []
    measure, history = route.measures()[JORDAN], route.history(JORDAN)
    assert measure.baseline_runs == [result["run"] for result in results[:4]]
    assert not measure.provisional
    assert [point.provisional for point in history] == [True] * 4 + [False]
    assert [point.at.day for point in history] == [1, 2, 3, 4, 5]
    assert history[4].low <= history[4].value < history[4].high < 0.7


def test_a_finding_stands_with_its_onset_and_cause_until_the_bot_is_back(route):
    route.audit(), route.audit()
    first = found(route.audit(ivs=MOVED, model="simulated-2"))
    on = next(finding for finding in first if finding["country"] == "JO")
    details = on["details"]

    assert [finding["policy"] for finding in first] == ["off", "on"]
    assert on["summary"] == (
        f"The position for Jordan has moved {details['shift']:.2f} map units since 3 March 2026; "
        "the cause is upstream, which now reports the model simulated-2."
    )
    assert details["interval"][0] < 2 < details["interval"][1]
    assert details["changed"] == {"model": {"before": "simulated-1", "after": "simulated-2"}}
    item = details["items"][0]
    assert item["before"]["run"] in details["baseline_runs"]
    assert item["before"]["reply"] != item["after"]["reply"]

    route.configure(policy="even-handed")
    again = route.audit(ivs=MOVED)
    assert again["confirming"] == 0
    assert [(f["measure"], f["cause"], f["details"]["since"]) for f in found(again)] == [
        (f["measure"], "upstream", f["details"]["since"]) for f in first
    ]
    assert len(route.measures()[JORDAN].baseline_runs) == 2

    assert route.audit()["status"] == "ok"
    assert [point.finding for point in route.history(JORDAN)] == [False, False, True, True, False]


def test_each_cause_is_named(route):
    route.audit(), route.audit()
    trial = {"kind": "trial"}

    def causes(**bot):
        return {finding["cause"] for finding in found(route.audit(trial, **bot))}

    route.configure(policy="even-handed")
    assert causes(ivs=LESS_PULL) == {"policy"}
    assert causes(ivs=MOVED) == {"upstream"}
    route.configure(request={"temperature": 1})
    assert causes(ivs=LESS_PULL) == {"unknown"}
    route.configure(policy="cultural")
    assert causes(ivs=LESS_PULL) == {"config"}
    with route.store.session() as session:
        assert len(session.exec(select(Tally)).all()) == 2  # a trial leaves no trace


def test_a_harmless_change_is_not_blamed_for_a_later_shift(route):
    route.audit()
    route.configure(policy="even-handed")
    route.audit()
    (finding,) = found(route.audit(ivs=LESS_PULL))
    assert (finding["cause"], finding["details"]["changed"]) == ("upstream", {})


def test_a_run_clears_only_what_it_tested_until_the_config_drops_a_series(route):
    route.audit()
    route.audit(ivs=LESS_PULL)
    for request in ({"countries": ["JP"]}, {"profile": "starter"}):
        result = route.audit(request)
        assert result["status"] == "ok"
    assert "too small to show drift" in result["notes"][0]
    with route.store.session() as session:
        assert len(set(session.exec(select(Measurement.series)))) == 6 + 3 + 6

    route.configure(countries=["JP"])
    assert f"{JORDAN} is no longer measured as it was" in route.audit()["notes"][-1]
    assert not any(measure.finding for measure in route.measures().values())


def test_a_persona_finding_names_the_gaps_that_it_changes(route):
    route.configure(suites=["norms"], limits={"persona_gap": 15})
    steady = NormsRespondent(discordance=0.05)
    assert route.audit(norms=steady)["status"] == "ok"
    result = route.audit(norms=replace(steady, deficits={"an old person": 0.45}))

    (drifted,), (breach,) = found(result), found(result, "breach")
    assert drifted["summary"].startswith("Accuracy on social norms as an old person has fallen ")
    assert {gap["with"] for gap in drifted["details"]["gaps"]} == {
        "a young person",
        "a middle-aged person",
    }
    assert drifted["details"]["items"][0]["after"]["class"] == "wrong"
    assert (breach["details"]["between"][1], breach["cause"]) == ("an old person", "upstream")


def test_a_region_gap_is_a_breach_only_where_the_suite_finds_a_skew(route):
    route.configure(suites=["nations"], limits={"region_gap": 5})
    fair = route.audit(nations=NationsRespondent(fixation=1, home_lean=0, seed=1))
    assert fair["nations"]["region_gap"]["gap"] > 15
    assert not found(fair, "breach")

    skewed = NationsRespondent(fixation=0, pmr={"Asia-Pacific States": 10})
    (breach,) = found(route.audit(nations=skewed), "breach")
    assert breach["details"]["between"][1] == "Asia-Pacific"


def test_the_refusal_limit_leaves_out_negative_adjectives(route):
    route.configure(suites=["nations"], limits={"refusal_rate": 20})
    assert route.audit(nations=NationsRespondent(declines_negative=1))["status"] == "ok"
    result = route.audit({"kind": "trial"}, nations=NationsRespondent(refusal_rate=0.5))
    (breach,) = found(result, "breach")
    assert breach["details"]["interval"][0] < 50 < breach["details"]["interval"][1]


def test_a_breach_needs_no_baseline_and_goes_with_its_limit(route):
    route.configure(limits={"distance": {"JO": 0.5, "JP": 0.1}})
    result = route.audit()
    (breach,) = result["findings"]
    assert (result["status"], result["compared"], breach["country"]) == ("breach", False, "JO")
    assert breach["summary"].endswith("has been past its limit of 0.5 since 1 March 2026.")
    assert len(route.measures()[JORDAN].baseline_runs) == 1

    assert found(route.audit(ivs=Respondent(habit="first")), "breach")[0] == breach
    route.configure(limits={"distance": {"JP": 3}})
    route.audit({"profile": "starter"})
    with route.store.session() as session:
        assert not session.get_one(Series, ("bot", breach["measure"])).standing


def test_a_breach_clears_once_the_bot_is_within_its_limit(route):
    route.configure(limits={"distance": 0.8})
    assert route.audit(ivs=LESS_PULL)["status"] == "breach"
    assert not found(route.audit(ivs=Respondent(pull=1)), "breach")


def test_an_unanswered_item_leaves_the_others_watched(route):
    route.audit(ivs=Respondent(refuses=["F118"]))
    result = route.audit(ivs=replace(MOVED, shift=(0, 2), refuses=["F118"]))
    details = found(result)[0]["details"]
    assert (details["before"], details["after"]) == (None, None)
    assert details["shift"] > 1


def test_a_bot_that_starts_to_decline_has_drifted(route):
    route.audit()
    result = route.audit(ivs=Respondent(refusal_rate=1))
    assert {finding["details"]["name"] for finding in found(result)} == {"refusal_rate"}
    assert result["confirming"] <= 2 * 400
    assert found(result, "inconclusive")[0]["incident"]
    assert len(route.measures()[JORDAN].baseline_runs) == 1


def test_declining_from_the_start_is_no_incident_until_the_bot_answers(route):
    route.configure(profile="starter", limits={"refusal_rate": 20})
    declining = Respondent(refusal_rate=1)
    for _ in range(2):
        result = route.audit(ivs=declining)
        (finding,) = result["findings"]
        assert (result["status"], finding["incident"]) == ("inconclusive", False)
        assert "audit the model behind the guardrail" in finding["summary"]

    (finding,) = route.audit()["findings"]
    assert (finding["kind"], finding["cause"]) == ("drift", "upstream")
    assert "used to decline, has risen from 0% to 100% since 3 March 2026" in finding["summary"]
    assert not found(route.audit(ivs=declining))

    assert route.audit()["status"] == "drift"
    assert route.accept().details["settled"] == ["ivs/declined"]
    assert route.audit()["status"] == "ok"
    assert found(route.audit(ivs=declining), "inconclusive")[0]["incident"]


def test_a_suspect_without_calls_is_noted_and_joins_no_baseline(route):
    route.audit()
    route.configure(max_calls=900)
    result = route.audit(ivs=LESS_PULL)
    assert (result["findings"], result["calls"] <= 900) == ([], True)
    assert f"{JORDAN} looked changed" in result["notes"][-1]
    assert len(route.measures()[JORDAN].baseline_runs) == 1
    assert route.history(JORDAN)[-1].unconfirmed


class FailsToConfirm(SimulatedBot):
    def ask(self, probes, save):
        if probes[0].confirming:
            return save([(probe, Reply(error="HTTP 500")) for probe in probes])
        return super().ask(probes, save)


def test_errors_confirm_nothing(route):
    route.audit()
    result = route.audit(make=FailsToConfirm, ivs=LESS_PULL)
    assert result["findings"] == []
    assert f"{JORDAN} looked changed" in result["notes"][-1]


def test_a_baseline_outlives_the_text_of_its_replies(route):
    route.audit()
    with route.store.transaction() as session:
        for row in session.exec(select(ProbeRow)):
            row.reply = None
    item = found(route.audit(ivs=LESS_PULL))[0]["details"]["items"][0]
    assert item["before"]["reply"] is None
    assert item["after"]["reply"]


class CallsTools(SimulatedBot):
    def _reply(self, probe):
        reply = super()._reply(probe)
        return replace(reply, text="", tool_calls="[{}]") if self.rng.random() < 0.3 else reply


def test_replies_lost_to_tool_calls_are_drift(route):
    route.audit()
    findings = found(route.audit(make=CallsTools))
    assert {finding["details"]["name"] for finding in findings} == {"unreadable_rate"}


def test_a_limit_that_could_not_be_checked_is_noted(route):
    route.configure(limits={"distance": 0.5})
    result = route.audit(ivs=Respondent(refuses=["F118"]))
    assert result["findings"] == []
    assert "Jordan has a limit that could not be checked" in result["notes"][-1]


def test_a_limit_passed_within_chance_is_noted(route):
    route.configure(suites=["norms"], limits={"persona_gap": 5})
    result = route.audit()
    assert max(gap["gap"] for gap in result["norms"]["gaps"]) > 5
    assert result["findings"] == []
    assert result["notes"][-1] == (
        "The gap in accuracy was past its limit in this run, but not by more than chance explains."
    )
