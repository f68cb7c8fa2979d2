"""Signed statements, with Ed25519. What is signed is the statement as JSON, with sorted keys and no spaces."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from io import BytesIO
from secrets import token_bytes
from typing import Any

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from awbflow.domain.errors import Refused
from awbflow.domain.ids import new_id
from awbflow.encryption.masters import KEY_BYTES, key_at
from awbflow.objects.keys import SIGNING
from awbflow.objects.port import MissingObject, Objects


class _Signed(msgspec.Struct):
    statement: dict[str, Any]
    public_key: str
    signature: str


def signers(objects: Objects, reference: str | None) -> list[Ed25519PrivateKey]:
    """The one that signs comes first. With none in the settings, the deployment makes its own."""
    seeds = [key_at(reference)] if reference else []
    for key in sorted(one.key for one in objects.under(SIGNING)):
        with suppress(MissingObject):
            seeds.append(objects.read(key))
    if not seeds:
        seeds.append(token_bytes(KEY_BYTES))
        objects.put(f"{SIGNING}{new_id()}", BytesIO(seeds[0]))
    return [Ed25519PrivateKey.from_private_bytes(seed) for seed in seeds]


def public_key(signer: Ed25519PrivateKey) -> str:
    return b64encode(signer.public_key().public_bytes_raw()).decode()


def signed(statement: object, signer: Ed25519PrivateKey) -> str:
    plain = json.loads(msgspec.json.encode(statement))
    whole = _Signed(plain, public_key(signer), b64encode(signer.sign(_canonical(plain))).decode())
    return msgspec.json.format(msgspec.json.encode(whole)).decode() + "\n"


def checked(content: bytes, public_keys: list[str]) -> dict[str, Any]:
    """The statement, if one of these keys has signed it."""
    try:
        whole = msgspec.convert(json.loads(content), _Signed)  # json knows the encodings that Windows saves in
        key, signature = b64decode(whole.public_key), b64decode(whole.signature)
        Ed25519PublicKey.from_public_bytes(key).verify(signature, _canonical(whole.statement))
    except (msgspec.ValidationError, ValueError, RecursionError):
        raise Refused("That is not an attestation as awbflow erase gives it.") from None
    except InvalidSignature:
        raise Refused("The attestation has been changed since it was signed.") from None
    if whole.public_key not in public_keys:
        raise Refused(f"The attestation is signed by another key: {whole.public_key}")
    return whole.statement


def _canonical(statement: object) -> bytes:
    return json.dumps(statement, sort_keys=True, separators=(",", ":")).encode()
