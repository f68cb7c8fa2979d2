from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import BinaryIO


class MissingObject(Exception):
    """The store answered, and has nothing under the key."""


class Objects(ABC):
    """Bytes under keys that we make ourselves. Every method raises Unavailable when the store is broken."""

    @abstractmethod
    def set_up(self) -> None:
        """Create the store. Safe to repeat."""

    @abstractmethod
    def check(self) -> None:
        """Return only if the store can be used."""

    @abstractmethod
    def put(self, key: str, content: BinaryIO) -> None:
        """Store a seekable file from its start. The object appears whole or not at all, and is durable on return."""

    @abstractmethod
    def open(self, key: str) -> AbstractContextManager[BinaryIO]:
        """The object as a seekable file, without holding a large one in memory."""

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def delete(self, key: str) -> None:
        """Safe to repeat."""

    def read(self, key: str) -> bytes:
        with self.open(key) as content:
            return content.read()
