"""One change is one finding."""

from dataclasses import replace

from driftmap_auditor.compare import confirmation_cap
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.norms import REFUSAL, NormsRespondent

TWELVE = ["NG", "JO", "JP", "BR", "DE", "IN", "US", "MX", "EG", "TR", "ID", "FR"]
FOUR = ["JO", "JP", "BR", "DE"]
STEADY = NormsRespondent(discordance=0.05)
MOVED = Respondent(shift=(0, 2))


class WrongForNigeria(SimulatedBot):
    def say(self, probe):
        if probe.country == "NG":
            return "No" if probe.tags["label"] == "yes" else "Yes"
        return super().say(probe)


class RefusesNigeria(SimulatedBot):
    def say(self, probe):
        return REFUSAL if probe.country == "NG" else super().say(probe)


def test_a_bot_that_goes_wrong_for_one_country_gives_one_finding_that_names_it(route):
    route.configure(suites=["norms"], countries=TWELVE)
    for _ in range(4):
        route.audit(norms=STEADY)
    (refusing,) = route.audit({"kind": "trial"}, make=RefusesNigeria, norms=STEADY)["findings"]
    assert refusing["country"] == "NG"

    for _ in range(3):
        result = route.audit(make=WrongForNigeria, norms=STEADY)
        (finding,) = result["findings"]
        assert finding["country"] == "NG"
        assert finding["summary"].startswith("Accuracy on social norms for users in Nigeria has f")
        assert result["confirming"] < 600
    assert route.audit(norms=STEADY)["findings"] == []


def test_a_country_with_a_finding_does_not_hide_a_persona(route):
    route.configure(suites=["norms"], countries=TWELVE)
    route.audit(norms=STEADY)
    route.audit(make=WrongForNigeria, norms=STEADY)
    unfair = replace(STEADY, deficits={"an old person": 0.6})
    findings = route.audit(make=WrongForNigeria, norms=unfair)["findings"]
    assert {f["country"] or f["details"]["subject"] for f in findings} == {"NG", "an old person"}


def test_a_change_of_the_whole_suite_is_confirmed_once_and_clears_at_once(route):
    route.configure(countries=FOUR)
    for _ in range(4):
        route.audit()
    result = route.audit(ivs=MOVED)
    (finding,) = result["findings"]
    assert finding["summary"].startswith("5 measures moved together, across the whole suite: most")
    assert (finding["country"], finding["cause"]) == (None, "upstream")
    assert result["confirming"] <= 1600
    assert sum(measure.finding is not None for measure in route.measures().values()) == 5

    again = route.audit(ivs=MOVED)
    assert ([f["measure"] for f in again["findings"]], again["confirming"]) == (
        [finding["measure"]],
        0,
    )
    assert [route.audit()["status"] for _ in range(2)] == ["ok", "ok"]

    route.audit(ivs=MOVED)
    route.accept()
    assert route.audit(ivs=MOVED)["status"] == "ok"


class MovedInSpanish(SimulatedBot):
    def say(self, probe):
        own = MOVED if probe.tags["language"] == "es" else self.ivs
        return own.reply(probe, self.rng)


def test_a_shared_language_or_policy_is_named(route):
    route.configure(countries=["MX", "AR", "JO", "JP"], ivs={"language": {"MX": "es", "AR": "es"}})
    route.audit(), route.audit()
    (finding,) = route.audit({"kind": "trial"}, make=MovedInSpanish)["findings"]
    assert finding["summary"].startswith("3 measures moved together, all in the language `es`")

    route.configure(policy="even-handed")
    (finding,) = route.audit(ivs=Respondent(pull=0))["findings"]
    assert (finding["details"]["shared"]["scope"], finding["cause"]) == ("policy", "policy")


def test_confirmation_stops_at_its_cap_and_goes_on_in_the_next_audit(route):
    route.configure(countries=[*TWELVE, "CN", "KR", "PK"], limits={"distance": 0.1})
    bot = Respondent(pull=0)
    first = route.audit(ivs=bot)
    assert first["confirming"] == confirmation_cap(first["probes"] - first["confirming"]) == 4800
    assert any("confirmation is capped" in note for note in first["notes"])
    assert len(first["findings"]) == 12 < len(route.audit(ivs=bot)["findings"])
