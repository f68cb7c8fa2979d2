"""Signed statements, with Ed25519. What is signed is the statement as JSON, with sorted keys and no spaces."""

import json
from base64 import b64decode, b64encode
from typing import Any

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from awbflow.domain.errors import Refused


class Signed(msgspec.Struct):
    statement: dict[str, Any]
    public_key: str
    signature: str


def public_key(signer: Ed25519PrivateKey) -> str:
    return b64encode(signer.public_key().public_bytes_raw()).decode()


def signed(statement: object, signer: Ed25519PrivateKey) -> str:
    plain = json.loads(msgspec.json.encode(statement))
    whole = Signed(plain, public_key(signer), b64encode(signer.sign(canonical(plain))).decode())
    return msgspec.json.format(msgspec.json.encode(whole)).decode() + "\n"


def verify(content: bytes, *, if_unsigned: str, if_changed: str) -> Signed:
    """Verifies a statement against the key that it names. Whether that key is trusted is for the caller to judge."""
    try:
        whole = msgspec.convert(json.loads(content), Signed)  # json knows the encodings that Windows saves in
        key, signature = b64decode(whole.public_key), b64decode(whole.signature)
        Ed25519PublicKey.from_public_bytes(key).verify(signature, canonical(whole.statement))
    except (msgspec.ValidationError, ValueError, RecursionError):
        raise Refused(if_unsigned) from None
    except InvalidSignature:
        raise Refused(if_changed) from None
    return whole


def canonical(statement: object) -> bytes:
    return json.dumps(statement, sort_keys=True, separators=(",", ":")).encode()
