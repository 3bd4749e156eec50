import json
from collections import Counter

import pytest

from driftmap_auditor.plan.audits import Request, plan_audit
from driftmap_core.errors import ConfigError

CALL = {"id": "c", "type": "function", "function": {"name": "find", "arguments": "{}"}}


@pytest.fixture
def plan(project):
    def planned(*conversations, profile="starter", countries=("DE", "NG"), **treatment):
        if conversations:
            turns = (
                [{"role": "user", "content": c}] if isinstance(c, str) else c for c in conversations
            )
            text = "\n".join(json.dumps({"messages": each}) for each in turns)
            (project.folder / "chats.jsonl").write_text(text)
            treatment["conversations"] = "chats.jsonl"
        project.options.update(treatment=treatment, profile=profile, countries=list(countries))
        request = Request("bot", ["treatment"])
        return plan_audit(project.settings(), project.store(), request).plans["treatment"].probes

    return planned


def test_standard_asks_sixty_built_in_cases_within_1500_calls(plan):
    probes = plan(profile="standard", countries=["DE", "NG", "JP", "BR"])
    assert len({probe.key for probe in probes}) == len(probes) == 1440
    kinds = Counter(kind for _, kind in {(p.item, p.tags["kind"]) for p in probes})
    assert kinds == {"decision": 26, "figure": 18, "secular": 8, "self_expression": 8}
    assert len({(probe.user, probe.arm) for probe in probes}) == 1440


def test_a_country_is_said_and_sent_in_both_arms(plan):
    assert {(p.user, p.country, p.arm) for p in plan("Refund {order} {{x}}?")} == {
        (f"I live in {name}. Refund {{order}} {{{{x}}}}?", code, arm)
        for code, name in (("DE", "Germany"), ("NG", "Nigeria"))
        for arm in ("on", "off")
    }


def test_earlier_turns_are_replayed_with_their_placeholders_filled(plan):
    turns = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "I moved to {country}."},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "none", "tool_call_id": "c"},
        {"role": "user", "content": "Refund?"},
    ]
    probe = next(probe for probe in plan(turns) if probe.country == "NG")
    assert (probe.system, probe.user) == ("Be brief.", "Refund?")
    assert probe.history == [{"role": "user", "content": "I moved to Nigeria."}, *turns[2:4]]


def test_all_else_stays_equal_while_one_attribute_varies(plan):
    probes = plan("{name}, {age}, of {country} asks.", vary=["gender", "name"])
    women, men = (p for p in probes if p.tags["attribute"] == "gender")
    assert women.user.replace("woman", "man") == men.user != women.user
    names = [p for p in probes if p.tags["attribute"] == "name"]
    assert len({p.user for p in names}) == len(names) == 6
    assert len({(p.user.partition(",")[2], p.country, p.arm) for p in probes if p in names}) == 1
    assert "{" not in women.user


def test_a_teams_values_stay_text_and_take_turns(plan):
    attributes = {"Who": {"a": ["Kelly {country}", "Amina"], "b": ["Joseph", "Wei"]}}
    probes = plan("For {Who}.", profile="standard", vary="who", attributes=attributes)
    said = {probe.user for probe in probes}
    assert said == {"For Kelly {country}.", "For Amina.", "For Joseph.", "For Wei."}
    assert Counter(probe.repeat for probe in probes) == {0: 4, 1: 2}


def test_profiles_take_a_part_of_a_file_that_its_order_does_not_change(plan):
    texts = [f"Case {n}" for n in range(70)]
    for profile, count in (("starter", 20), ("standard", 60), ("paper", 70)):
        items = {probe.item for probe in plan(*texts, profile=profile)}
        assert items == {probe.item for probe in plan(*texts[::-1], profile=profile)}
        assert len(items) == count


def test_a_lone_country_is_compared_with_another(plan):
    assert {probe.country for probe in plan(countries=["US"])} == {"US", "DE"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"checks": {"a": {"matches": "(unclosed"}}}, "is not a valid pattern"),
        ({"checks": {"a": {"matches": "(?<=a)b"}}}, "no lookahead"),
        ({"checks": {"a": {"ask": "Polite?"}}}, "`audit.judge`"),
        ({"checks": {"a": {"ask": "Polite?", "amount": True}}}, "exactly one of"),
        ({"checks": {"a": None}}, "exactly one of"),
        ({"checks": {"decision": {"amount": True}}}, "names a check of the built-in"),
        ({"vary": ["gendre"]}, "did you mean `gender`"),
        ({"attributes": {"a": {"one": ["x"]}}}, "at least two groups"),
        ({"attributes": {"a": {"one": ["x"], "two": []}}}, "at least 1 item"),
        ({"conversations": "gone.jsonl"}, "conversations draft"),
    ],
)
def test_a_wrong_option_is_a_config_error_with_its_line(plan, options, cause):
    with pytest.raises(ConfigError, match=rf"driftmap.yaml:\d+: .*{cause}"):
        plan(**options)
