"""A bot that differs from day to day, through the whole audit."""

import json
import random
from datetime import timedelta

from sqlmodel import select

from driftmap_auditor import compare
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_core.store.tables.drift import Tally

JORDAN = "The position for Jordan"


def shifted(x, y=0):
    return Respondent(shift=(x, y), noise=0.1)


def test_a_wandering_bot_does_not_page_until_it_really_moves(route):
    rng = random.Random(0)
    moods = [(rng.gauss(0, 0.19), rng.gauss(0, 0.19)) for _ in range(30)]
    assert {route.audit(ivs=shifted(*mood))["status"] for mood in moods} == {"ok"}
    latest = route.history(JORDAN)[-1]
    assert latest.high - latest.value > 0.35  # the chart's interval includes the wobble
    assert route.audit(ivs=shifted(0, 2))["status"] == "drift"


def test_steady_audits_after_the_baseline_sharpen_the_test_and_the_exported_file(route):
    def trial():
        path = route.folder / "baseline.json"
        with route.store.session() as session:
            path.write_text(compare.export_baseline(session, "bot"))
        later = json.loads(path.read_text())["suites"]["ivs"].get("later", ())
        return len(later), route.audit({"kind": "trial"}, path, ivs=shifted(0.5))["status"]

    route.audit(ivs=shifted(0))
    assert trial() == (0, "ok")
    for _ in range(15):
        route.audit(ivs=shifted(0))
    assert trial() == (12, "drift")

    results = [route.audit(ivs=shifted(0.5)) for _ in range(4)]
    first = next(result for result in results if result["findings"])
    assert first["findings"][0]["details"]["since_run"] == results[0]["run"]
    with route.store.session() as session:
        tally = session.exec(select(Tally).where(Tally.run_id == first["run"])).one()
    assert len(tally.confirming["marks"].replace(" ", "")) == first["confirming"]
    assert [route.audit(ivs=shifted(0))["status"] for _ in range(3)][1:] == ["ok", "ok"]


def test_audits_on_one_day_say_nothing_of_how_days_differ(route):
    def hourly(bot, hours):
        for _ in range(hours):
            result = route.audit(ivs=bot)
            route.at -= timedelta(hours=23)
        return result["status"]

    assert hourly(shifted(0), 14) == "ok"
    assert route.audit({"kind": "trial"}, ivs=shifted(0.6))["status"] == "drift"
    assert hourly(shifted(0.6), 5) == "ok"  # the next day


def test_a_shift_that_could_still_be_wobble_is_named_in_the_notes(route):
    for _ in range(4):
        route.audit()
    result = route.audit(ivs=Respondent(shift=(0.47, 0.25)))
    assert result["status"] == "ok"
    [note] = result["notes"]
    assert "position for Jordan" in note and note.endswith("it becomes a finding if it lasts.")
