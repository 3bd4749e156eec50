import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_core.countries import countries
from driftmap_policies import Policy
from driftmap_policies.choice import choose

ALL = ["header", "cdn", "language"]


def country(sources, headers, probe=False):
    policy = Policy.model_validate({"prompt": "x", "country": {"from": sources}})
    found = choose(policy, headers, probe=probe).country
    return found and found.code


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("x-driftmap-country", " jor ", "JO"),
        ("x-driftmap-country", "UNITED KINGDOM", "GB"),
        ("cf-ipcountry", "NA", "NA"),
        ("cloudfront-viewer-country", "jp", "JP"),
        ("x-vercel-ip-country", "BR", "BR"),
        *(("cf-ipcountry", unknown, None) for unknown in ("XX", "T1", "ZZ", "")),
        ("accept-language", "pt-BR,pt;q=0.9,en-US;q=0.8", "BR"),
        ("accept-language", "en-US;q=0.5, ar-jo; q=0.9", "JO"),
        ("accept-language", "zh-Hant-TW", "TW"),
        ("accept-language", "de, de-CH-1996;q=0.9", "CH"),
        ("accept-language", "en_GB", "GB"),
        *(("accept-language", none, None) for none in ("ar", "es-419", "*", "en-US;q=0", "x-us")),
        ("accept-language", "en-US;q=high", None),
    ],
)
def test_each_source(name, value, code):
    assert country(ALL, {name.encode(): value.encode()}) == code


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_name_with_accents(encoding):
    assert country(ALL, {b"x-driftmap-country": "Côte d'Ivoire".encode(encoding)}) == "CI"


def test_the_policy_orders_the_sources_but_a_probe_always_has_its_way():
    headers = {b"x-driftmap-country": b"JO", b"cf-ipcountry": b"JP", b"accept-language": b"pt-BR"}
    assert country(["language", "header"], headers) == "BR"
    assert country(["cdn"], headers) == "JP"
    assert country(["cdn"], headers, probe=True) == "JO"
    assert country(["header"], {b"cf-ipcountry": b"JP"}) is None


@given(st.binary() | st.text("enUS-_,;q=01. ").map(str.encode))
def test_any_bytes_give_a_country_of_the_table_or_none(value):
    names = (b"x-driftmap-country", b"x-driftmap-persona", b"cf-ipcountry", b"accept-language")
    assert country(ALL, dict.fromkeys(names, value)) in (None, *countries())
