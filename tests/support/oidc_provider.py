"""An OpenID provider on loopback. It signs in whoever `claims` describes, with no form."""

import json
import secrets
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT, SECRET = "awbflow", "its-secret"


def new_key():
    return ECKey.generate_key(parameters={"kid": "1"})


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.published = self.key = new_key()
        self.claims, self.codes = {}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, (path, _, query) = self.server, self.path.partition("?")
        if path == "/authorize":
            provider.codes[code := secrets.token_hex()] = asked = dict(parse_qsl(query))
            self._send(
                302, {}, Location=f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            )
        elif path == "/keys":
            self._send(200, {"keys": [provider.published.as_dict(private=False)]})
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            about = {name: provider.issuer + path for name, path in paths.items()}
            self._send(200, about | {"id_token_signing_alg_values_supported": ["ES256"]})

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        is_client = self.headers["Authorization"] == "Basic " + b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if not is_client or (asked.get("code_challenge"), asked.get("redirect_uri")) != (
            challenge,
            form["redirect_uri"],
        ):
            return self._send(400, {"error": "invalid_grant"})
        at = int(time.time())
        claims = {
            "iss": provider.issuer,
            "sub": "7",
            "aud": CLIENT,
            "iat": at,
            "exp": at + 300,
            "nonce": asked["nonce"],
        }
        id_token = jwt.encode({"alg": "ES256", "kid": "1"}, claims | provider.claims, provider.key)
        return self._send(200, {"access_token": "unused", "token_type": "Bearer", "id_token": id_token})

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
