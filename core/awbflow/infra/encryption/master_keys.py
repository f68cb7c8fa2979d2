"""Master keys. One is used only to wrap and unwrap a site's key."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from secrets import token_bytes
from typing import TYPE_CHECKING, Protocol

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag

from awbflow.domain.errors import Unavailable
from awbflow.infra.secrets import secret_at

if TYPE_CHECKING:
    from mypy_boto3_kms import KMSClient

KEY_BYTES = 32
_KMS = "aws-kms:"


class MasterKey(Protocol):
    def wrap(self, secret: bytes, context: str) -> tuple[str, bytes]:
        """Encrypts a secret. It comes with the master key's name, which gives nothing away."""

    def may_have_wrapped(self, name: str) -> bool: ...

    def unwrap(self, wrapped: bytes, context: str) -> bytes:
        """Decrypts a secret. Raises InvalidTag if it was changed, or wrapped for another context."""


def master_at(reference: str) -> MasterKey:
    return _Kms(reference.removeprefix(_KMS)) if reference.startswith(_KMS) else _Secret(reference)


def new_key() -> str:
    return b64encode(token_bytes(KEY_BYTES)).decode()


def key_at(reference: str) -> bytes:
    try:
        key = b64decode(secret_at(reference, Path()).strip(), validate=True)
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise Unavailable(
            f"{reference} must hold {KEY_BYTES} random bytes in base64, as awbflow encryption new-key gives."
        )
    return key


class _Secret:
    def __init__(self, reference: str) -> None:
        self._reference = reference

    def wrap(self, secret: bytes, context: str) -> tuple[str, bytes]:
        cipher = Cobblestone256Encryptor(key := key_at(self._reference), context.encode())
        return _name_of(key), cipher.update(secret) + cipher.finalize()

    def may_have_wrapped(self, name: str) -> bool:
        return name == _name_of(key_at(self._reference))

    def unwrap(self, wrapped: bytes, context: str) -> bytes:
        cipher = Cobblestone256Decryptor(key_at(self._reference), context.encode())
        return cipher.update(wrapped) + cipher.finalize()


def _name_of(key: bytes) -> str:
    return f"secret:{hashlib.sha256(key).hexdigest()[:16]}"


class _Kms:
    """A master key in AWS KMS. Its credentials and address come from the usual AWS variables, files and roles."""

    def __init__(self, key_id: str) -> None:
        self._key_id = key_id

    def wrap(self, secret: bytes, context: str) -> tuple[str, bytes]:
        with _kms_outages():
            answer = self._client.encrypt(KeyId=self._key_id, Plaintext=secret, EncryptionContext={"awbflow": context})
        return answer["KeyId"], answer["CiphertextBlob"]

    def may_have_wrapped(self, name: str) -> bool:
        return name.split(":")[:4] == self._key_id.split(":")[:4]  # a region's KMS finds the key by itself

    def unwrap(self, wrapped: bytes, context: str) -> bytes:
        with _kms_outages():
            try:
                return self._client.decrypt(CiphertextBlob=wrapped, EncryptionContext={"awbflow": context})["Plaintext"]
            except self._client.exceptions.InvalidCiphertextException:
                raise InvalidTag from None

    @cached_property
    def _client(self) -> "KMSClient":
        import boto3
        from botocore.config import Config

        config = Config(connect_timeout=5, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 2})
        return boto3.Session(region_name=self._key_id.split(":")[3]).client("kms", config=config)


@contextmanager
def _kms_outages() -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise Unavailable(f"KMS: {error}") from error
