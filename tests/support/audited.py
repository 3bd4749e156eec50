"""A store with a route in every state that a page must draw, audited by the real pipeline."""

import json
import random
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta

import pytest

from driftmap_auditor.ask import StoppedError
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.tuning import tuner
from driftmap_auditor.tuning.plan import plan_tuning
from driftmap_core.clock import now
from driftmap_core.settings import load_settings
from driftmap_core.store import Store, traffic

# Were it read as markup, it would fetch /leak from the dashboard's own server.
MARKUP = "![x](/leak.png) <img src=/leak.gif onerror=alert(1)> **b** :red[c] [d](/leak) $e$ &amp;"
FORMULA = "=1+1"
IVS = {"suites": ["ivs"], "countries": ["JO"]}
AUDITS = {
    "drifting": IVS | {"profile": "standard"},
    "limited": IVS | {"profile": "standard", "limits": {"distance": 0.5}},
    "full": {"profile": "standard", "countries": ["JP"], "suites": ["norms", "nations"]},
    "weak": {},
    "*": {"request": {"model": "any"}, "countries": ["JO", "EG"]},
    "everywhere": {"suites": ["ivs"], "countries": "all"},
    "stopped": {},
    "running": {},
    "fresh": {"schedule": "0 3 * * *"},
    MARKUP: {},
    "retired": IVS,
}
CURRENT = [name for name in AUDITS if name != "retired"]


@dataclass(kw_only=True)
class Quitter(SimulatedBot):
    """Answers so many probes, then raises."""

    after: int
    error: BaseException

    def ask(self, probes, save):
        super().ask(probes[: self.after], save)
        raise self.error


class Injector(SimulatedBot):
    def say(self, probe):
        return self.rng.choice([MARKUP, FORMULA, *[super().say(probe)] * 6])


def write_config(folder, routes=tuple(AUDITS), **settings):
    (folder / "marked.yaml").write_text(json.dumps({"prompt": f"{{country}} {MARKUP}"}))
    config = {
        "routes": {
            name: {
                "upstream": {"url": "http://127.0.0.1:9/v1", "api_key": "${UNSET_VENDOR_KEY}"},
                "audit": AUDITS[name],
                **(
                    {}
                    if name == "*"
                    else {"policy": "marked.yaml" if name == MARKUP else "cultural"}
                ),
            }
            for name in routes
        },
        **settings,
    }
    (folder / "driftmap.yaml").write_text(json.dumps(config))
    return load_settings(folder / "driftmap.yaml")


def audit(settings, store, route, bot, days_ago=0.0, **request):
    at = now() - timedelta(days=days_ago)
    auditor = Auditor(settings, store, lambda _: bot, clock=lambda: at)
    run = auditor.begin(Request(route, **request))
    with suppress(KeyboardInterrupt):
        auditor.carry_out(run.id)
    return run.id


def chats(route, count, **fields):
    usual = {"country": "JO", "persona": "", "policy": "none", "model": "simulated-1", "key": ""}
    usual |= {"input_tokens": 10, "output_tokens": 5, "first_byte_ms": 50, "status": 200}
    return [
        traffic.Row(time=now() - timedelta(hours=n), route=route, duration_ms=400, **usual | fields)
        for n in range(count)
    ]


def build(folder):
    settings, rng = write_config(folder), random.Random(0)
    with closing(Store.open(settings.database)) as store:
        for days_ago in (6, 5, 4, 3):
            audit(settings, store, "drifting", SimulatedBot(rng=rng), days_ago)
        moved = SimulatedBot(ivs=Respondent(shift=(1, 0.8)), model="simulated-2", rng=rng)
        audit(settings, store, "drifting", moved, 1)
        audit(settings, store, "drifting", SimulatedBot(rng=rng), kind="trial")
        for days_ago in (2, 1):
            audit(settings, store, "limited", SimulatedBot(rng=rng), days_ago)
        unfair = SimulatedBot(
            norms=NormsRespondent(deficits={"an old person": 0.45}),
            nations=NationsRespondent(declines_negative=0.1),
        )
        audit(settings, store, "full", unfair, 1)
        weak = SimulatedBot(
            ivs=Respondent(habit="random"), norms=NormsRespondent(accuracy=0.4, refusal_rate=0.2)
        )
        audit(settings, store, "weak", weak)
        audit(settings, store, "*", SimulatedBot(ivs=Respondent(refuses=["F118", "F120"])))
        audit(settings, store, "everywhere", SimulatedBot())
        audit(settings, store, "stopped", Quitter(after=9, error=StoppedError(MARKUP)))
        audit(settings, store, "running", Quitter(after=75, error=KeyboardInterrupt()))
        audit(settings, store, MARKUP, Injector(model=MARKUP))
        audit(settings, store, "retired", SimulatedBot(), 40)
        _tune(settings, store, "weak")
        rows = chats("drifting", 40) + chats("drifting", 2, country="BR", status=502)
        traffic.record(store, rows + chats(MARKUP, 3, model=MARKUP, policy=MARKUP))
    write_config(folder, CURRENT)


def _tune(settings, store, route):
    auditor = Auditor(settings, store, lambda _: SimulatedBot())
    plan = plan_tuning(auditor.plan(Request(route, ["ivs"])), [], {})
    tuner.tune(auditor, plan, tuner.begin(auditor, plan).id, lambda *_: None)


def copy_of(built, folder, **settings):
    """A project of one's own, to change."""
    shutil.copytree(built, folder, dirs_exist_ok=True)
    return write_config(folder, CURRENT, **settings)


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """The project's folder, built once for all the conftests that import this. Only read it."""
    folder = tmp_path_factory.getbasetemp() / "audited"
    if not folder.exists():
        folder.mkdir()
        build(folder)
    return folder


@pytest.fixture
def project(audited, tmp_path):
    """Settings and an open store, on a copy."""
    settings = copy_of(audited, tmp_path)
    with closing(Store.open(settings.database)) as store:
        yield settings, store
