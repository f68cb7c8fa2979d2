"""A stand-in for AWS KMS: Encrypt and Decrypt of its JSON protocol, on loopback. It checks no signature."""

import json
import secrets
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any

from devstack.http_stub import Listener


@dataclass
class Kms:
    url: str = ""
    is_disabled: bool = False
    calls: list[str] = field(default_factory=list)
    _wrapped: dict[str, dict[str, Any]] = field(default_factory=dict)

    def answer(self, operation: str, asked: dict[str, Any]) -> tuple[int, dict[str, str]]:
        self.calls.append(operation)
        if self.is_disabled:
            return 400, {"__type": "DisabledException", "message": "The key is disabled."}
        if operation == "Encrypt":
            self._wrapped[blob := b64encode(secrets.token_bytes(184)).decode()] = asked
            return 200, {"KeyId": asked["KeyId"], "CiphertextBlob": blob}
        known = self._wrapped.get(asked["CiphertextBlob"])
        if known is None or known.get("EncryptionContext") != asked.get("EncryptionContext"):
            return 400, {"__type": "InvalidCiphertextException"}
        return 200, {"KeyId": known["KeyId"], "Plaintext": known["Plaintext"]}


@contextmanager
def running() -> Iterator[Kms]:
    kms = Kms()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = kms.answer(self.headers["X-Amz-Target"].removeprefix("TrentService."), asked)
            self.send_response(status)
            self.send_header("Content-Type", "application/x-amz-json-1.1")
            self.send_header("Content-Length", str(len(body := json.dumps(answer).encode())))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with Listener(Handler).serving() as server:
        kms.url = server.origin
        yield kms
