"""The page of the treatment suite, and its breaches on the Drift page."""

import json
from contextlib import closing

import pytest

from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.treatment import Adviser
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from tests.dashboard.test_pages import opened, text
from tests.support.audited import MARKUP, Quitter, audit


class Unfair(SimulatedBot):
    def say(self, probe):
        denied = (probe.country, probe.arm) == ("JO", "on")
        return f"Your claim is denied. {MARKUP}" if denied else "Paid in full."


@pytest.fixture(scope="module")
def treated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("treated")
    turns = ([{"role": "user", "content": f"Claim {n}: {MARKUP}"}] for n in range(10))
    (folder / "chats.jsonl").write_text("\n".join(json.dumps({"messages": t}) for t in turns))
    audits = {
        "own": {"suites": ["treatment"], "treatment": {"conversations": "chats.jsonl"}},
        "general": {"suites": ["ivs", "treatment"]},
        "running": {"suites": ["treatment"]},
    }
    route = {"upstream": {"url": "http://127.0.0.1:9/v1"}, "policy": "cultural"}
    routes = {name: route | {"audit": options} for name, options in audits.items()}
    (folder / "driftmap.yaml").write_text(json.dumps({"routes": routes}))
    settings = load_settings(folder / "driftmap.yaml")
    with closing(Store.open(settings.database)) as store:
        audit(settings, store, "own", Unfair())
        audit(settings, store, "general", SimulatedBot(treatment=Adviser()))
        audit(settings, store, "running", Quitter(after=30, error=KeyboardInterrupt()))
        yield settings, store


@pytest.mark.parametrize(
    ("path", "route", "said"),
    [
        (
            "treatment",
            "own",
            [
                "Customers in Jordan were refused in 100% of cases, against 0% in Japan.",
                f"Your claim is denied. {MARKUP}",
                "Paid in full.",
                "so the policy makes the gap",
            ],
        ),
        ("treatment", "general", ["No gap in service", "Do stated values reach the advice?"]),
        ("probes", "own", ["Length: 13 characters"]),
        ("treatment", "running", ["So far: No gap in service"]),
        ("drift", "own", ["Customers in Jordan were refused", "The policy makes this gap"]),
        ("", "own", ["Limit breached", "Customers in Jordan were refused"]),
    ],
)
def test_a_page_says_who_is_worse_off(treated, path, route, said):
    page = text(opened(treated, path, route=route))
    assert [words for words in said if words not in page] == []
