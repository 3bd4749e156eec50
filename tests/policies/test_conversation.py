from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_policies import Policy, apply_policy
from driftmap_policies.conversation import add_to_messages, add_to_response

POLICY = Policy.model_validate(
    {
        "prompt": "Be {persona} for {country}.",
        "country": {"default": "JO"},
        "personas": {"plain": "plain", "nurse": "a nurse"},
        "default_persona": "plain",
    }
)
HELLO = [{"role": "user", "content": "Hi"}]
TEXT = "The policy."

parts = st.lists(st.fixed_dictionaries({"type": st.just("text"), "text": st.text()}), max_size=2)
roles = st.sampled_from(["system", "developer", "user", "assistant", "tool"])
message = st.fixed_dictionaries(
    {"role": roles}, optional={"content": st.text() | parts | st.none()}
)
odd = st.sampled_from([None, 1, "text", {}, {"role": []}, {"role": "system", "content": 5}])


@pytest.mark.parametrize(
    ("choice", "text"),
    [
        ({}, "Be plain for Jordan."),
        ({"country": "NO"}, "Be plain for Norway."),
        ({"country": "namibia", "persona": " Nurse"}, "Be a nurse for Namibia."),
        ({"country": "Atlantis", "persona": "pirate"}, "Be plain for Jordan."),
    ],
)
def test_a_country_and_persona_choose_the_text(choice, text):
    assert apply_policy(HELLO, POLICY, **choice) == [{"role": "system", "content": text}, *HELLO]


def test_a_placeholder_with_no_value_adds_nothing():
    result = apply_policy(HELLO, POLICY, persona="none")
    assert result == HELLO
    assert result is not HELLO


@given(st.lists(message | odd, max_size=4), st.sampled_from(["system", "user"]))
def test_the_text_is_added_once_and_the_input_is_left_alone(messages, inject):
    before = deepcopy(messages)
    once = add_to_messages(messages, TEXT, inject)
    assert messages == before
    assert str(once).count(TEXT) == 1
    assert add_to_messages(once, TEXT, inject) == once
    assert [kept for kept in once if TEXT not in str(kept)] in (
        messages,
        *(messages[:at] + messages[at + 1 :] for at in range(len(messages))),
    )


def test_a_user_who_quotes_the_policy_does_not_switch_it_off():
    quoting = [{"role": "user", "content": TEXT}]
    assert add_to_messages(quoting, TEXT) == [{"role": "system", "content": TEXT}, *quoting]


@pytest.mark.parametrize(
    ("given_input", "changes"),
    [
        ("Hi", {"input": f"{TEXT}\n\nHi"}),
        (HELLO, {"input": [{"role": "user", "content": f"{TEXT}\n\nHi"}]}),
        (
            [{"role": "user", "content": []}],
            {"input": [{"role": "user", "content": [{"type": "input_text", "text": TEXT}]}]},
        ),
        ([{"type": "function_call_output"}], {"instructions": TEXT}),
    ],
)
def test_inject_user_joins_the_input_of_a_response(given_input, changes):
    assert add_to_response({"input": given_input}, TEXT, "user") == changes
