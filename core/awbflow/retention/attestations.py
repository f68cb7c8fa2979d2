"""The keys that sign attestations, and the check of one."""

from contextlib import suppress
from io import BytesIO
from secrets import token_bytes
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from awbflow.domain.errors import Refused
from awbflow.domain.ids import new_id
from awbflow.infra.encryption.master_keys import KEY_BYTES, key_at
from awbflow.infra.objects.keys import SIGNING
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.signing import verify


def signers(objects: Objects, reference: str | None) -> list[Ed25519PrivateKey]:
    """The signing keys, the current one first. With none in the settings, the deployment makes its own."""
    seeds = [key_at(reference)] if reference else []
    for key in sorted(one.key for one in objects.under(SIGNING)):
        with suppress(MissingObject):
            seeds.append(objects.read(key))
    if not seeds:
        seeds.append(token_bytes(KEY_BYTES))
        objects.put(f"{SIGNING}{new_id()}", BytesIO(seeds[0]))
    return [Ed25519PrivateKey.from_private_bytes(seed) for seed in seeds]


def verified_statement(content: bytes, public_keys: list[str]) -> dict[str, Any]:
    """The statement, if one of these keys has signed it."""
    unsigned = "That is not an attestation as awbflow erase gives it."
    whole = verify(content, if_unsigned=unsigned, if_changed="The attestation has been changed since it was signed.")
    if whole.public_key not in public_keys:
        raise Refused(f"The attestation is signed by another key: {whole.public_key}")
    return whole.statement
