"""A cache in front of the bot, across audits."""

from dataclasses import replace
from uuid import uuid4

from driftmap_auditor.simulated.bot import SimulatedBot


def behind(cache):
    class Cached(SimulatedBot):
        def _reply(self, probe):
            milliseconds = 4 if cache is not None and probe.cell in cache else 900
            reply = ({} if cache is None else cache).setdefault(probe.cell, super()._reply(probe))
            return replace(reply, response_id=uuid4().hex, milliseconds=milliseconds)

    return Cached


def warns(result):
    return any("look cached" in note for note in result["notes"])


def test_a_cache_that_outlives_an_audit_and_gives_fresh_ids_warns_until_it_is_gone(route):
    cached = behind({})
    assert [warns(route.audit(make=cached)) for _ in range(3)] == [True] * 3
    assert not warns(route.audit(make=behind(None)))


def test_a_plan_without_repeats_shows_the_cache_from_its_second_audit(route):
    route.configure(profile="starter")
    cached = behind({})
    assert [warns(route.audit(make=cached)) for _ in range(3)] == [False, True, True]
