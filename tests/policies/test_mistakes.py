import pytest

from driftmap_core.countries import find_country
from driftmap_core.errors import ConfigError
from driftmap_policies import load_policy
from driftmap_policies.policy import Policy


@pytest.mark.parametrize(
    "typed", ["{{country}}", "{{ Country }}", "${country}", "{ country }", "{country name}"]
)
def test_a_placeholder_of_another_template_language_is_refused(tmp_path, typed):
    (tmp_path / "mine.yaml").write_text(f"prompt: They live in {typed}.")
    with pytest.raises(ConfigError, match=r"mine.yaml:1: .* is no placeholder; did you mean"):
        load_policy("mine.yaml", tmp_path)


def test_other_braces_stay_text():
    policy = Policy(prompt='UpstreamReply as {"user": {"country": {country}}}')
    assert (
        policy.render(find_country("JO"), None) == 'UpstreamReply as {"user": {"country": Jordan}}'
    )


def test_a_file_beside_the_missing_one_is_suggested(tmp_path):
    (tmp_path / "mine.yaml").touch()
    with pytest.raises(ConfigError, match=r"did you mean `mine\.yaml`"):
        load_policy("mine", tmp_path)


@pytest.mark.parametrize(
    ("keys", "country", "why"),
    [
        ({"countries": {"JO": {"enabled": False}}}, "JO", "`enabled: false`"),
        ({"other_countries": False}, "JO", "`other_countries`"),
        ({}, "", "placeholder for the country"),
        ({"prompt": "Be {persona}."}, "JO", "no `personas`"),
        ({"prompt": "Be {persona}.", "personas": {"a": "b"}}, "JO", "`default_persona`"),
    ],
)
def test_a_policy_says_why_it_adds_nothing(keys, country, why):
    policy = Policy.model_validate({"prompt": "In {country}."} | keys)
    assert why in policy.why_nothing(find_country(country), None)
