"""Encrypts a form's stored response with a key derived from the form itself.

A response may hold a password's link, a session cookie or a file's name. Its key comes from the form's random token,
which is stored nowhere, so neither the database nor a backup can give any of that back.
"""

import hmac
from dataclasses import dataclass

import msgspec
from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from starlette.responses import Response


@dataclass(frozen=True)
class StoredResponse:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes
    sign_in: str | None
    """The hash of the one that it was for."""

    def response(self) -> Response:
        response = Response(self.body, self.status)
        response.raw_headers = list(self.headers)
        return response


@dataclass(frozen=True)
class FormKey:
    """The id and encryption key of one filled-in form. Another token, address or value gives another."""

    id: str
    key: bytes

    @classmethod
    def of(cls, token: str, *content: str | bytes) -> "FormKey":
        secret = hmac.digest(token.encode(), msgspec.msgpack.encode(content), "sha512")
        return cls(secret[:32].hex(), secret[32:])

    def encrypt(self, answer: StoredResponse) -> bytes:
        cipher = Cobblestone256Encryptor(self.key, self.id.encode())
        return cipher.update(msgspec.msgpack.encode(answer)) + cipher.finalize()

    def decrypt(self, sealed: bytes) -> StoredResponse:
        cipher = Cobblestone256Decryptor(self.key, self.id.encode())
        return msgspec.msgpack.decode(cipher.update(sealed) + cipher.finalize(), type=StoredResponse)
