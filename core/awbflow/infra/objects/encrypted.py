"""A store whose objects are checked at every read, and encrypted if there is a master key.

An object starts with one line of fixed length, which gives its content's SHA-256 or the id of its site's key.
An encrypted one is bound to its own place, so it opens under no other name and at no other site.
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag

from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import disk_outages, scratch_file, sha256_of
from awbflow.infra.encryption.keyring import Keyring
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import DamagedObject, MissingObject, ObjectInfo, Objects
from awbflow.infra.telemetry import metrics

_HEADER_BYTES = 80
_HEADER = re.compile(rb"awbflow1 (?:clear ([0-9a-f]{64})|key ([0-9a-f-]{36}) {30})\n")
_BLOCK = MEGABYTE // 4
_MOST_IN_MEMORY = 4 * MEGABYTE


class EncryptedObjects(Objects):
    def __init__(self, store: Objects, keyring: Keyring) -> None:
        self.store = store
        self.keyring = keyring

    def set_up(self) -> None:
        self.store.set_up()

    def check(self) -> None:
        self.store.check()

    def put(self, key: str, content: BinaryIO) -> None:
        if (owner := keys.owner_of(key)) is None:
            self.store.put(key, content)
            return
        with disk_outages("scratch space"), SpooledTemporaryFile(_MOST_IN_MEMORY) as sealed:
            if site_key := self.keyring.current(owner):
                cipher = Cobblestone256Encryptor(site_key.secret, key.encode())
                sealed.write(_header(f"key {site_key.id}"))
                content.seek(0)
                for block in _blocks(content):
                    sealed.write(cipher.update(block))
                sealed.write(cipher.finalize())
            else:
                sealed.write(_header(f"clear {sha256_of(content)}"))
                content.seek(0)
                shutil.copyfileobj(content, sealed, _BLOCK)
            self.store.put(key, cast(BinaryIO, sealed))

    @contextmanager
    def open(self, key: str) -> Iterator[BinaryIO]:
        with scratch_file() as content:
            self.copy(key, content)
            content.seek(0)
            yield content

    def read(self, key: str) -> bytes:
        self.copy(key, content := BytesIO())
        return content.getvalue()

    def copy(self, key: str, content: BinaryIO) -> bool:
        """Copies an object out, and returns whether it is encrypted. Trust the copy only once this has returned."""
        try:
            with disk_outages("object store"), self.store.stream(key) as stored:
                return self._decrypt(key, stored, content)
        except DamagedObject:
            metrics.DAMAGED_OBJECTS.inc()
            raise

    def is_sound(self, key: str) -> bool:
        with suppress(MissingObject), self.open(key):
            return True
        return False

    def exists(self, key: str) -> bool:
        return self.store.exists(key)

    def under(self, prefix: str) -> Iterator[ObjectInfo]:
        return self.store.under(prefix)

    def delete(self, key: str) -> None:
        self.store.delete(key)

    def purge(self, prefix: str) -> None:
        self.store.purge(prefix)

    def _decrypt(self, key: str, stored: BinaryIO, content: BinaryIO) -> bool:
        if (owner := keys.owner_of(key)) is None:
            shutil.copyfileobj(stored, content, _BLOCK)
            return False
        if (header := _HEADER.fullmatch(stored.read(_HEADER_BYTES))) is None:
            raise DamagedObject(key)
        if header[1]:
            digest = hashlib.sha256()
            for block in _blocks(stored):
                digest.update(block)
                content.write(block)
            if digest.hexdigest() != header[1].decode():
                raise DamagedObject(key)
            return False
        try:
            cipher = Cobblestone256Decryptor(self.keyring.named(owner, header[2].decode()).secret, key.encode())
            for block in _blocks(stored):
                content.write(cipher.update(block))
            content.write(cipher.finalize())
        except (InvalidTag, MissingObject):
            raise DamagedObject(key) from None
        return True


def _header(words: str) -> bytes:
    return f"awbflow1 {words}".ljust(_HEADER_BYTES - 1).encode() + b"\n"


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK), b"")
