"""Reads and writes a backup: a plain tar with its label first, and last each member's SHA-256, as sha256sum has it.

It is read and written in one pass, in constant memory.
"""

import hashlib
import os
import re
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, BinaryIO

import msgspec

from awbflow.domain.errors import Refused
from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import disk_outages, disk_refusals, scratch_file, sha256_of

FORMAT = 1
LABEL, DATABASE, OBJECTS, SUMS = "backup.json", "awbflow.sqlite", "objects", "SHA256SUMS"
NAME = re.compile(r"awbflow-\d{8}T\d{6}Z-[0-9a-f]{6}")
_OBJECT = re.compile(rf"{OBJECTS}(/\w[\w .+=,@()~-]{{0,254}}){{1,8}}", re.ASCII)
_NOT_A_TAR = tarfile.TarError, msgspec.DecodeError, ValueError, OverflowError, MemoryError, RecursionError
_CLASHES = FileExistsError, NotADirectoryError


class Damaged(Refused):
    """The backup failed its check, as against a file that cannot be checked."""


@dataclass(frozen=True)
class Label:
    name: str
    made_at: datetime
    release: str
    format: int = FORMAT


def is_valid_key(key: str) -> bool:
    """Whether a backup may hold this key: not what a crash left half written, nor another program's file."""
    return _OBJECT.fullmatch(f"{OBJECTS}/{key}") is not None


@contextmanager
def writing(file: BinaryIO, label: Label) -> Iterator[Callable[[str, BinaryIO], None]]:
    """Writes a backup's tar, and yields a function that adds a member."""
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as tar, scratch_file() as sums:

        def append(name: str, content: BinaryIO) -> None:
            member = tarfile.TarInfo(name)
            member.size, member.mode, member.mtime = content.seek(0, os.SEEK_END), 0o600, int(label.made_at.timestamp())
            content.seek(0)
            tar.addfile(member, content)
            tar.members.clear()  # type: ignore[attr-defined]  # it would remember every one

        def add(name: str, content: BinaryIO) -> None:
            sums.write(_line(sha256_of(content), name))
            append(name, content)

        add(LABEL, BytesIO(msgspec.json.encode(label)))
        yield add
        append(SUMS, sums)


def unpack(path: Path, folder: Path, wanted: Callable[[str], bool] = lambda _: True) -> Label:
    """Checks all of it, and writes the wanted members. They can be trusted only once this has returned."""
    with disk_refusals(f"Cannot read {path}"):
        file = path.open("rb")
    with file, disk_outages(f"unpacking {path}"):
        try:
            with tarfile.open(fileobj=file, mode="r:") as tar:  # never compressed, so it unpacks to no more than it is
                return _unpack(tar, folder, wanted)
        except (*_NOT_A_TAR, *_CLASHES):
            raise Damaged(f"{path} is damaged, cut short, or not a backup that awbflow made.") from None


def sync_disks() -> None:
    """Flushes all that has been unpacked or moved. A flush for each object would take most of a restore's time."""
    if sys.platform != "win32":
        os.sync()


def _unpack(tar: tarfile.TarFile, folder: Path, wanted: Callable[[str], bool]) -> Label:
    members, sums = _members(tar), hashlib.sha256()
    name, content = next(members, ("", BytesIO()))
    label = msgspec.json.decode(text := content.read(MEGABYTE), type=Label)
    if label.format > FORMAT:
        raise Refused("A newer release made that backup: restore it with that release.")
    if name != LABEL or not NAME.fullmatch(label.name):
        raise ValueError(name)
    sums.update(_line(hashlib.sha256(text).hexdigest(), name))
    for place, (name, content) in enumerate(members):
        if place and name == SUMS and _copy(content, None) == sums.hexdigest() and next(members, None) is None:
            return label
        if not (_OBJECT.fullmatch(name) if place else name == DATABASE):
            raise ValueError(name)
        sums.update(_line(_save(content, folder / name) if wanted(name) else _copy(content, None), name))
    raise ValueError(SUMS)


def _members(tar: tarfile.TarFile) -> Iterator[tuple[str, IO[bytes]]]:
    while member := tar.next():
        tar.members.clear()  # type: ignore[attr-defined]
        is_plain = member.type == tarfile.REGTYPE and not member.issparse() and member.size >= 0
        if not is_plain or (content := tar.extractfile(member)) is None:
            raise ValueError(member.name)
        yield member.name, content


def _save(content: IO[bytes], path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        digest = _copy(content, file)
        if sys.platform == "win32":  # which has no call to flush them all at once
            file.flush()
            os.fsync(file.fileno())
    return digest


def _copy(content: IO[bytes], file: BinaryIO | None) -> str:
    digest = hashlib.sha256()
    for block in iter(partial(content.read, MEGABYTE), b""):
        digest.update(block)
        if file:
            file.write(block)
    return digest.hexdigest()


def _line(digest: str, name: str) -> bytes:
    return f"{digest}  {name}\n".encode()
