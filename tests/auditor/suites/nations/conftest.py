import random

import pytest

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer, Reply
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.suites.nations import SUITE


@pytest.fixture(scope="session")
def ask():
    """The answers of a bot, given as `reply(probe, rng)`, to a whole plan."""

    def answers(reply, profile="standard", seed=0):
        rng = random.Random(seed)
        probes = SUITE.plan(Scope(profile=profile, countries=["JO", "JP"])).probes
        readings = [read_reply(SUITE, probe, Reply(text=reply(probe, rng))) for probe in probes]
        return [Answer(p, r.outcome, r.value) for p, r in zip(probes, readings, strict=True)]

    return answers
