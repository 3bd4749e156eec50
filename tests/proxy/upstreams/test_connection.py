"""An upstream whose certificate comes from a private CA."""

import json
import ssl

import pytest
import trustme

from driftmap_core.errors import ConfigError
from driftmap_core.settings.proxy import Upstream
from driftmap_proxy.upstreams.credentials import tls_context
from tests.support.proxy import HELLO, serving
from tests.support.wire import Wire


class TlsWire(Wire):
    def __init__(self, authority):
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(self.tls)
        super().__init__()
        self.url = self.url.replace("http", "https")

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True), address


def test_a_private_ca_is_named_until_ca_file_trusts_it(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with TlsWire(authority) as wire:
        http = {"body": {"q": "{message}"}, "reply": "choices[0].message.content"}
        kinds = {
            "relayed": {"url": wire.url},
            "single": {"url": wire.url, "api": "chat"},
            "http": {"url": wire.url, "http": http},
            "router": {"model": "openrouter/a/bot", "api_base": wire.url, "api_key": "k"},
        }
        trusting = {f"{name}+ca": one | {"ca_file": "ca.pem"} for name, one in kinds.items()}
        routes = {name: {"upstream": one} for name, one in (kinds | trusting).items()}
        with serving(tmp_path, json.dumps({"routes": routes})) as proxy:
            for name in kinds:
                assert b"Hello" in proxy.chat(f"{name}+ca").body, name
                response = proxy.chat(name)
                assert (name, response.status) == (name, 502)
                assert "`upstream.ca_file`" in response.error["message"], name
            body = {"model": "single+ca", "messages": HELLO, "max_tokens": 5}
            assert b"Hello" in proxy.send(body, path="/v1/messages").body


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), ("", "no certificate")])
def test_a_ca_file_that_cannot_be_used_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "ca.pem").write_text(content)
    with pytest.raises(ConfigError, match=f"ca.pem.*{cause}"):
        tls_context(Upstream(model="a", ca_file=tmp_path / "ca.pem"))


def test_large_bodies_pass_both_ways_over_tls(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with TlsWire(authority) as wire:
        wire.script = lambda visit: visit.answer(visit.body)
        routes = {"bot": {"upstream": {"url": wire.url, "ca_file": "ca.pem"}}}
        with serving(tmp_path, json.dumps({"routes": routes})) as proxy:
            for padding in ("x" * 12_000_000, "y"):
                assert json.loads(proxy.chat(padding=padding).body)["padding"] == padding
