"""The object store's interface, and its errors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO


class MissingObject(Exception):
    """The store answered, and has nothing of use under the key."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


class DamagedObject(MissingObject):
    """The object is not as it was stored."""


@dataclass(frozen=True, slots=True)
class ObjectInfo:
    key: str
    size: int
    written_at: datetime


class Objects(ABC):
    """Bytes under keys that we make ourselves. Every method raises Unavailable when the store is broken."""

    @abstractmethod
    def set_up(self) -> None:
        """Create the store. Safe to repeat."""

    @abstractmethod
    def check(self) -> None:
        """Raises Unavailable unless the store can be used."""

    @abstractmethod
    def put(self, key: str, content: BinaryIO) -> None:
        """Store a seekable file from its start. The object appears whole or not at all, and is durable on return."""

    @abstractmethod
    def open(self, key: str) -> AbstractContextManager[BinaryIO]:
        """The object as a seekable file, without holding a large one in memory."""

    def stream(self, key: str) -> AbstractContextManager[BinaryIO]:
        """Opens the object for one pass from its start."""
        return self.open(key)

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def under(self, prefix: str) -> Iterator[ObjectInfo]:
        """Lists the objects with a prefix, in no set order. What a crash left half written is among them."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Deletes an object. Safe to repeat."""

    def purge(self, prefix: str) -> None:
        """Deletes all under it, with any earlier versions that the store keeps."""
        for stored in self.under(prefix):
            self.delete(stored.key)

    def read(self, key: str) -> bytes:
        with self.stream(key) as content:
            return content.read()
