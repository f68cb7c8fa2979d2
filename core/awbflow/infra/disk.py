"""Local files that survive a power cut, and scratch files that leave nothing behind."""

import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from awbflow.domain.errors import Refused, Unavailable


def write_durably(path: Path, content: BinaryIO) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())


def sha256_of(content: BinaryIO) -> str:
    content.seek(0)
    return hashlib.file_digest(cast(BufferedReader, content), "sha256").hexdigest()


def sync_folder(folder: Path) -> None:
    """Make a new or renamed entry durable. Windows has no such call, and journals the change itself."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: Path, *, private: bool = False) -> None:
    """Makes it and its parents. If `private`, a new one is closed to other accounts, though its parents are not."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)
        sync_folder(folder.parent)


def make_private(*paths: Path) -> None:
    """Closes those that exist to other accounts, as far as the file system has modes and they are ours to change."""
    for path in paths:
        with suppress(OSError):
            if is_open_to_others(path):
                path.chmod(path.stat().st_mode & stat.S_IRWXU)


def is_open_to_others(path: Path) -> bool:
    return sys.platform != "win32" and bool(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))


@contextmanager
def disk_outages(what: str) -> Iterator[None]:
    """Turns OSError into Unavailable: a full, failing or unmounted disk is a broken dependency, not a document."""
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{what}: {error.strerror}") from error


@contextmanager
def disk_refusals(what: str) -> Iterator[None]:
    """Turns OSError into Refused, for a path that a person gave. `what` says what could not be done."""
    try:
        yield
    except OSError as error:
        raise Refused(f"{what}: {error.strerror}.") from None


@contextmanager
def scratch_file() -> Iterator[BinaryIO]:
    with disk_outages("scratch space"), TemporaryFile() as file:
        yield cast(BinaryIO, file)
