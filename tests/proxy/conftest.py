import pytest

from tests.support.proxy import refusing_port, serving
from tests.support.wire import Wire

POLICY = """
prompt: Be {persona} for {country}.
country: {from: [header, cdn, language], default: JO}
countries: {FI: {enabled: false}}
personas: {plain: plain, nurse: a nurse}
default_persona: plain
"""
CONFIG = """
audit_key: audit-secret
keys:
  web: web-secret
  narrow: {key: narrow-secret, routes: [bare]}
  slow: {key: slow-secret, rpm: 2}
proxy: {max_body_mb: 32}
routes:
  bot:
    upstream: {url: "WIRE/v1", model: bot-1, api_key: upstream-secret}
    policy: house.yaml
  bare: {upstream: {url: "WIRE/v1"}}
  deaf: {upstream: {url: "WIRE/v1", inject: user}, policy: house.yaml}
  azure:
    upstream:
      url: WIRE/openai/deployments/gpt
      headers: {api-key: azure-secret, X-Team: support}
      query: {api-version: 2024-10-21}
  down: {upstream: {url: "http://127.0.0.1:CLOSED/v1", api_key: upstream-secret}}
  "*":
    upstream: {url: "WIRE/any"}
    policy: house.yaml
    relay: [embeddings, files, chat]
"""


@pytest.fixture(scope="session")
def shared_wire():
    with Wire() as wire:
        yield wire


@pytest.fixture
def wire(shared_wire):
    shared_wire.reset()
    return shared_wire


@pytest.fixture(scope="session")
def shared_proxy(shared_wire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    (folder / "house.yaml").write_text(POLICY)
    with refusing_port() as closed:
        # By name, since HTTP clients keep no cookies for a bare address in any case.
        config = CONFIG.replace("WIRE", shared_wire.url.replace("127.0.0.1", "localhost"))
        with serving(folder, config.replace("CLOSED", str(closed)), key="web-secret") as proxy:
            yield proxy


@pytest.fixture
def proxy(shared_proxy, wire):
    return shared_proxy
