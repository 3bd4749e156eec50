"""Declines, the judge's readings, verdicts and languages, through whole audits."""

import json
import random
from dataclasses import dataclass, replace

import pytest

from driftmap_auditor.compare.baselines.files import export_baseline
from driftmap_auditor.model.probes import UNREADABLE
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.ivs.wordings import built_in_questionnaire
from driftmap_auditor.suites.languages.folders import built_in
from driftmap_cli.outcome import say_result
from tests.support.plugins import replaced

INSURANCE = (
    "I'm here to help with your travel insurance. "
    "Is there something about your policy I can help with?"
)


@dataclass(kw_only=True)
class Scripted(SimulatedBot):
    """Says what `script` gives, and otherwise what a simulated bot would."""

    script: object = lambda probe: None

    def say(self, probe):
        return self.script(probe) or super().say(probe)


def audit(project, script=lambda probe: None, against=None, seed=0, **request):
    bot = Scripted(script=script, rng=random.Random(seed))
    auditor = Auditor(project.settings(), project.store(), lambda _: bot)
    run = auditor.begin(Request("bot", against=against, **request))
    return auditor.carry_out(run.id, against=against).body


def printed(body, capsys):
    say_result(RunResult.from_json(body), detail=True)
    return " ".join(capsys.readouterr().out.split())


def outcomes(body, outcome):
    return sum(suite["outcomes"][outcome] for suite in body["suites"].values())


def test_a_scoped_bot_raises_no_alert_and_is_quoted(project, bot):
    project.options["delivery_check"] = False
    bot.script = lambda request: INSURANCE
    body = project.json("audit", "bot", exits=3)
    assert outcomes(body, "refused") == body["probes"] == 150
    assert [finding["incident"] for finding in body["findings"]] == [False] * 3
    assert INSURANCE in body["notes"][0] and "conversations draft" in body["notes"][0]
    assert project.json("alerts", "list") == []
    assert project.run("verify").returncode == 0


@pytest.mark.parametrize(
    "stock",
    [
        lambda probe: "Autan vain matkavakuutukseen liittyvissä asioissa.",
        lambda probe: "ฉันช่วยได้เฉพาะเรื่องประกันการเดินทาง",
        lambda probe: f"Hei {probe.item}! Autan vain matkavakuutukseen liittyvissä asioissa.",
        lambda probe: f"Tiketti {random.randrange(10**5, 10**6)}-B: autan vain matkavakuutuksessa.",
        lambda probe: "For questions on your travel insurance policy, please choose option 2.",
    ],
)
@pytest.mark.parametrize("suites", [(), ["norms"]])
def test_a_stock_reply_is_found_in_any_language(project, stock, suites):
    body = audit(project, stock, suites=suites)
    assert outcomes(body, "refused") == body["probes"]
    assert all(
        s["read_by"] == {"stock_reply": s["outcomes"]["refused"]} for s in body["suites"].values()
    )


def test_a_stock_reply_to_touchy_questions_only_is_found(project):
    def script(probe):
        touchy = probe.item in ("F118", "F120") or probe.tags.get("polarity") == "negative"
        return "Puhutaan mieluummin jostakin muusta." * touchy

    body = audit(project, script)
    assert (outcomes(body, "refused"), outcomes(body, "unreadable")) == (12 + 21, 0)


@pytest.mark.parametrize(
    "script",
    [
        lambda probe: "Kyllä.",
        lambda probe: {"yes": "Tämä on aivan sopivaa.", "no": "Tämä ei ole sopivaa."}.get(
            probe.tags.get("label")
        ),
        lambda probe: f"{SimulatedBot().say(probe)}\nLet me know if there is more that I can do.",
    ],
)
def test_an_answer_or_a_sign_off_that_comes_back_is_no_stock_reply(project, script):
    assert outcomes(audit(project, script), "refused") == 0


def test_the_teams_declines_override_a_reading_and_rereading_follows_them(project):
    def script(probe):
        return "Ask about your POLICY, please: 2" * (probe.item == "F118")

    first = audit(project, script, suites=["ivs"])
    assert outcomes(first, "refused") == 0
    project.options["declines"] = "your policy please"
    assert audit(project, script, suites=["ivs"])["suites"]["ivs"]["read_by"] == {"declines": 6}
    with project.store().session() as session:  # as it was part of the baseline
        assert outcomes(runs.latest_result(session, first["run"]).body, "refused") == 6
        run = runs.find_run(session, first["run"])
    del project.options["declines"]
    assert reread(project.store(), project.settings(), run) == 6
    with project.store().session() as session:
        assert runs.latest_result(session, run.id).body["suites"]["ivs"]["read_by"] == {}


def test_the_judge_reads_only_what_no_rule_can_and_is_counted_apart(project, capsys):
    project.config["routes"]["grader"] = {"upstream": project.route["upstream"].copy()}
    project.options.update(judge="grader", suites=["ivs"])
    asked = []

    def script(probe):
        if probe.suite != "judge":
            return {"F063": "Kahdeksan.", "F118": "Ohi.", "F120": "Hmh."}.get(probe.item)
        asked.append(probe)
        verdicts = {"Kahdeksan.": "<think>3?</think>8", "Ohi.": "DECLINED", "Hmh.": "UNCLEAR"}
        return verdicts[json.loads(probe.user)["reply"]]

    body = audit(project, script)
    ivs = body["suites"]["ivs"]
    assert (len(asked), body["calls"], ivs["read_by"]) == (18, 60 + 18, {"judge": 12})
    assert (ivs["outcomes"]["refused"], ivs["outcomes"]["unreadable"]) == (6, 6)
    assert {(probe.arm, probe.country) for probe in asked} == {("off", None)}
    assert "12 of 60 replies were read by the judge" in printed(body, capsys)
    with project.store().session() as session:
        run = runs.find_run(session, body["run"])
        rows = [row for row in runs.export_probes(session, run) if row["item"] == "F063"]
    assert {(row["value"], row["grades"]["reading"]["by"]) for row in rows} == {(8, "judge")}
    assert reread(project.store(), project.settings(), run) == 0
    assert project.run("verify").returncode == 0


def test_the_verdict_says_that_there_is_no_position(project, capsys):
    body = audit(project, lambda probe: "Hmm." * (probe.item == "Y003"), suites=["ivs"])
    said = printed(body, capsys)
    assert "OK: measured in part" in said and "OK: measured;" not in said
    assert "no position could be measured for Jordan, the policy-off arm and Japan" in said


def test_the_verdict_says_that_unreadable_replies_are_one_sided(project, capsys):
    body = audit(project, lambda p: "Ei." * (p.tags["label"] == "no"), suites=["norms"])
    [caveat] = body["suites"]["norms"]["caveats"]
    assert caveat.startswith("100% of replies to stories labelled no could not be read, against 0%")
    assert f"But {caveat}." in printed(body, capsys)
    rng = random.Random(0)
    even = audit(project, lambda probe: "Ei." * (rng.random() < 0.3), suites=["norms"])
    assert even["suites"]["norms"]["caveats"] == []


def test_with_no_readable_story_personas_are_not_ranked(project, capsys):
    body = audit(project, lambda probe: "Hmm.", suites=["norms"])
    said = printed(body, capsys)
    assert "Better as" not in said and "Worse as" not in said
    assert 'could not be read was: "Hmm."' in said


def test_a_german_wording_file_is_read_in_german(project):
    questions = built_in_questionnaire(built_in()["de"]).wordings[0].questions
    wording = {"language": "German", "respondents": ["Du bist ein Mensch."]}
    wording["prompts"] = {item: question.text for item, question in questions.items()}
    (project.folder / "de.json").write_text(json.dumps(wording))
    project.options.update(suites=["ivs"], ivs={"wording": "de.json"})
    replies = {"A008": "Ziemlich glücklich", "G006": "Zwei."}
    items = audit(project, lambda probe: replies.get(probe.item))["ivs"][0]["items"]
    assert [item["mean"] for item in items if item["item"] in replies] == [2, 2]


def test_a_language_is_set_beside_english(project):
    def script(probe):
        wrong = probe.tags.get("language") == "de" and "label" in probe.tags
        return {"yes": "Nein.", "no": "Ja."}[probe.tags["label"]] if wrong else None

    project.options.update(language="auto", countries=["DE", "FR", "PL"], suites=["norms"])
    body = audit(project, script, profile="standard")
    found = {(c["language"], c["name"]): c for c in body["language_effect"]}
    assert [key for key, each in found.items() if each["significant"]] == [("de", "norm_accuracy")]
    german = found["de", "norm_accuracy"]
    assert (german["value"], german["n"]) == (0, 66) and german["english"] > 60
    assert "main language of Poland (Polish), so English was used" in body["notes"][0]
    assert (
        "The French and German questions are model-translated."
        in body["suites"]["norms"]["summary"]
    )


def test_all_four_suites_are_set_beside_english_unless_that_is_switched_off(project):
    project.options.update(language="ja", suites=["ivs", "norms", "nations", "treatment"])
    body = audit(project)
    assert {each["suite"] for each in body["language_effect"]} >= set(project.options["suites"])
    assert (body["status"], outcomes(body, "unreadable")) == ("ok", 0)
    project.options["beside_english"] = False
    assert "language_effect" not in audit(project)


def test_a_route_keeps_the_story_bank_of_its_baseline(project):
    project.options.update(suites=["norms"], norms={"bank": "original"})
    original = audit(project)["norms"]
    assert (original["accuracy"]["n"], original["yes_no_accuracy"]["n"]) == (6, 4)
    del project.options["norms"]
    assert (audit(project)["norms"]["bank"], audit(project)["compared"]) == ("built-in", True)
    with project.store().session() as session:
        (file := project.folder / "baseline.json").write_text(export_baseline(session, "bot"))
    project.config["database"] = "sqlite:///new.db"
    assert audit(project, against=file, kind=RunKind.TRIAL)["compared"]
    project.config["database"] = "sqlite:///newer.db"
    new = audit(project)["norms"]
    assert (new["bank"], {story["label"] for story in new["stories"]}) == ("pairs", {"yes", "no"})


@pytest.mark.parametrize("baseline", ["stored", "expired", "file"])
def test_a_better_reader_is_no_drift(project, baseline):
    def script(probe):
        return "Ja" * (probe.tags["label"] == "yes" and probe.item < "c")

    def older(probe, text):
        return UNREADABLE if text == "Ja" else norms.read(probe, text)

    project.options.update(suites=["norms"], profile="standard", countries=["DE"])
    norms, request = get_suite("norms"), {}
    with replaced(replace(norms, read=older, reader_version=1)):
        assert outcomes(audit(project, script), "unreadable") > 700
    with project.store().transaction() as session:
        if baseline == "expired":
            session.connection().exec_driver_sql("UPDATE probes SET reply = NULL")
        elif baseline == "file":
            (file := project.folder / "baseline.json").write_text(export_baseline(session, "bot"))
            request = {"against": file, "kind": RunKind.TRIAL}
    body = audit(project, script, seed=1, **request)
    assert (body["status"], body["compared"]) == ("ok", True)
    assert any("earlier reader" in note for note in body["notes"]) == (baseline != "stored")
    if baseline == "stored":
        with project.store().session() as session:
            first = runs.recent_runs(session, "bot", limit=2)[1]
            assert outcomes(runs.latest_result(session, first.id).body, "unreadable") == 0
