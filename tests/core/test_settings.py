from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from driftmap_auditor.suites import check_options
from driftmap_core.errors import ConfigError
from driftmap_core.settings import load_settings

BROKEN = YAML(typ="safe").load(Path(__file__).with_name("broken.yaml"))
CLEAN = """\
routes:
  a:
    upstream: {url: "http://127.0.0.1:9/v1", model: 3.10, inject: user}
    audit:
      countries: [NO, NA]
      suites: [ivs, norms]
      profile: standard
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "driftmap.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path)

    return load


@pytest.mark.parametrize("case", BROKEN, ids=lambda case: case["error"])
def test_a_wrong_config_names_file_line_and_cause(load, tmp_path, case):
    with pytest.raises(ConfigError) as caught:
        for route in load(case["config"]).routes.values():
            check_options(route.audit)
    assert str(caught.value).startswith(f"{tmp_path}/driftmap.yaml:{case['error']}")
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_pasted_no_break_space_is_named(load):
    with pytest.raises(ConfigError, match="line 6 has a no-break space"):
        load(CLEAN.replace("suites: ", "suites:\xa0"))


@pytest.mark.parametrize("typed", ["5.5", "5.5%", "5.5 %"])
def test_a_percent_may_have_its_sign(load, typed):
    route = f"{{upstream: {{model: m}}, rollout: {{policy: cultural, percent: {typed}}}}}"
    assert load(f"routes: {{a: {route}}}").routes["a"].rollout.percent == 5.5


def test_values_stay_as_typed(load):
    route = load(CLEAN).routes["a"]
    assert route.audit.countries == ["NO", "NA"]
    assert route.upstream.model == "3.10"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n"),
        f"# My bot\n---\n{CLEAN}",
        CLEAN.replace("routes", "Routes").replace("profile: standard", "PROFILE: Standard"),
        CLEAN.replace("[NO, NA]", "norway, NAM").replace("[ivs, norms]", "IVS, Norms"),
        CLEAN.replace("/v1", "/v1/") + "alerts:\nkeys:\n",
    ],
)
def test_a_config_as_people_save_it_reads_the_same(load, saved):
    assert load(saved).model_dump() == load(CLEAN).model_dump()


def test_a_variable_is_needed_only_by_whoever_reads_it(load, monkeypatch):
    monkeypatch.setenv("BOT_HOST", "127.0.0.1")
    monkeypatch.delenv("VENDOR_KEY", raising=False)
    upstream = (
        load(
            "routes:\n a:\n  upstream:\n   url: http://${BOT_HOST}/v1\n   api_key: ${VENDOR_KEY}\n"
            "   model: $${LITERAL}\n"
        )
        .routes["a"]
        .upstream
    )
    assert (upstream.url, upstream.model) == ("http://127.0.0.1/v1", "${LITERAL}")
    with pytest.raises(ConfigError, match=r"yaml:5: the environment variable VENDOR_KEY is not"):
        _ = upstream.api_key


def test_even_a_required_key_may_wait_for_its_variable(load):
    oidc = '{issuer: "https://id.internal", client_id: c, client_secret: "${NO_SUCH_SECRET}"}'
    settings = load(f"{CLEAN}dashboard: {{access: {{oidc: {oidc}}}}}")
    with pytest.raises(ConfigError, match="NO_SUCH_SECRET is not set"):
        _ = settings.dashboard.access.oidc.client_secret


def test_a_variable_is_text_and_never_more_config(load, monkeypatch):
    monkeypatch.setenv("MODEL", "x, url: http://127.0.0.1:9} # ${MODEL}")
    upstream = load('routes: {a: {upstream: {model: "${MODEL}"}}}').routes["a"].upstream
    assert (upstream.model, upstream.url) == ("x, url: http://127.0.0.1:9} # ${MODEL}", None)


def test_paths_are_relative_to_the_file(load, tmp_path):
    settings = load(CLEAN + "      system_prompt: prompts/a.txt\n")
    assert settings.routes["a"].audit.system_prompt == tmp_path / "prompts/a.txt"
    assert settings.database == f"sqlite:///{tmp_path}/driftmap.db"
    assert settings.signing_key == tmp_path / "driftmap.key"


def test_request_fields_keep_their_json_types(load):
    fields = '{t: 0.70, n: 2, on: true, s: "2", none: null, user: NO, v: 1.2.3e4, l: [1, a]}'
    assert load(f"{CLEAN}      request: {fields}\n").routes["a"].audit.request == {
        **{"t": 0.7, "n": 2, "on": True, "s": "2", "none": None},
        **{"user": "NO", "v": "1.2.3e4", "l": [1, "a"]},
    }


def test_routes_can_share_settings_by_anchor(load):
    routes = load(
        "routes:\n a: &a {upstream: {model: x}, policy: p}\n b: {<<: *a, policy: q}"
    ).routes
    assert (routes["b"].upstream.model, routes["b"].policy) == ("x", "q")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a: " + "[" * 5000, "nested deeper"),
        ("a: &a [*a]", "nested deeper"),
        ("#" * 2**21, "larger than the limit"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)),
            "more than 100,000 values",
        ),
        ("routes: café".encode("cp1252"), "not UTF-8"),
    ],
    ids=["deep", "circular", "large", "aliases", "latin"],
)
def test_a_file_past_the_limits_is_refused(load, content, cause):
    with pytest.raises(ConfigError, match=cause):
        load(content)


@given(
    st.integers(0, len(CLEAN)), st.integers(0, 12), st.text(":-[]{}&*!|>'\"\n #$a1,?", max_size=6)
)
def test_any_slip_of_the_hand_loads_or_is_explained(load, at, cut, typed):
    try:
        settings = load(CLEAN[:at] + typed + CLEAN[at + cut :])
    except ConfigError as error:
        assert "driftmap.yaml:" in str(error)
    else:
        assert settings.routes
