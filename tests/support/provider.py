"""An OpenID Connect provider on loopback, which signs in whoever gives a name."""

import base64
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = {"client_id": "driftmap", "client_secret": "shared-secret"}
FORM = "<form method=post><label>Email <input name=email></label><button>Continue</button></form>"


class Provider(ThreadingHTTPServer):
    """A `minimal` one rejects `prompt=select_account`, and gives the e-mail only in userinfo."""

    def __init__(self, minimal=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(auto_kid=True)
        self.minimal = minimal
        self.codes = {}
        self.users = {}  # by access token

    def document(self, path):
        return {
            "/keys": {"keys": [self.key.as_dict(private=False)]},
            "/.well-known/openid-configuration": {
                "issuer": self.issuer,
                "authorization_endpoint": f"{self.issuer}/authorize",
                "token_endpoint": f"{self.issuer}/token",
                "userinfo_endpoint": f"{self.issuer}/userinfo",
                "jwks_uri": f"{self.issuer}/keys",
                "id_token_signing_alg_values_supported": ["RS256"],
            },
        }.get(path)

    def tokens(self, code):
        at = int(time.time())
        claims = {"iss": self.issuer, "aud": CLIENT["client_id"], "iat": at, "exp": at + 3600}
        header = {"alg": "RS256", "kid": self.key.kid}
        user = self.users[code] = self.codes.pop(code)
        stated = {name: user[name] for name in ("sub", "nonce")} if self.minimal else user
        signed = jwt.encode(header, claims | stated, self.key)
        return {"id_token": signed, "access_token": code, "token_type": "Bearer"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if document := self.server.document(self.path):
            self.answer(200, json.dumps(document))
        elif self.path == "/userinfo":
            token = self.headers["authorization"].removeprefix("Bearer ")
            self.answer(200, json.dumps(self.server.users[token]))
        elif self.server.minimal and "prompt=select_account" in self.path:
            self.answer(400, json.dumps({"error": "unsupported prompt value requested"}))
        else:
            self.answer(200, FORM, "text/html")

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        credentials = base64.b64encode(":".join(CLIENT.values()).encode()).decode()
        if self.path != "/token":
            asked, code = dict(parse_qsl(urlsplit(self.path).query)), secrets.token_hex()
            self.server.codes[code] = {"sub": form["email"], "nonce": asked["nonce"], **form}
            back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            self.answer(303, "", location=back)
        elif self.headers["authorization"] == f"Basic {credentials}":
            self.answer(200, json.dumps(self.server.tokens(form["code"])))
        else:
            self.answer(401, json.dumps({"error": "invalid_client"}))

    def answer(self, status, body, kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def provider(minimal=False):
    """Gives the `oidc:` section that reaches it."""
    with Provider(minimal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {"issuer": server.issuer, **CLIENT}
        finally:
            server.shutdown()
