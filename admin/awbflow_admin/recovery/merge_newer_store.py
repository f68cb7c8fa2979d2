"""Merges a newer copy of the store into an unpacked backup: the erasure journal, keys, and later originals."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from awbflow.domain.errors import Refused, Unavailable
from awbflow.infra.disk import make_private
from awbflow.infra.encryption.keyring import Keyring
from awbflow.infra.encryption.master_keys import MasterKey
from awbflow.infra.objects import keys
from awbflow.infra.objects.folder import FolderObjects
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import STATE_FOLDER
from awbflow.retention import journal
from awbflow_admin.recovery import backup_registry, records, tar
from awbflow_admin.recovery.tar import Label


def locate(path: Path, label: Label, scratch: Path, have: Objects) -> Path:
    """The newer store's folder: in a later backup, in an embedded folder, or `path` itself."""

    def is_wanted(member: str) -> bool:
        key = member.removeprefix(f"{tar.OBJECTS}/")
        return not key.startswith(keys.SITES) or (records.kind_of(key) == records.ORIGINALS and not have.exists(key))

    if path.is_dir():
        make_private(path / STATE_FOLDER)
        folder = path / STATE_FOLDER / tar.OBJECTS if (path / STATE_FOLDER).is_dir() else path
    elif tar.unpack(path, scratch, is_wanted).name == label.name:
        raise Refused(f"{path} is the same backup, and knows of nothing later.")
    else:
        folder = scratch / tar.OBJECTS
    if not backup_registry.is_known(FolderObjects(folder), label.name):
        raise Refused(f"{path} does not know of {label.name}: it is older than that, or another deployment's.")
    return folder


def add_records(source: Objects, store: Objects, masters: Sequence[MasterKey]) -> None:
    for prefix in *backup_registry.VOUCHED_FOR, backup_registry.BACKUPS:
        for key in filter(tar.is_valid_key, (one.key for one in source.under(prefix))):
            if not store.exists(key) or _is_better(source, key, masters):
                _copy(source, store, key)


def add_originals(source: Objects, store: Objects) -> None:
    for key in filter(tar.is_valid_key, (one.key for one in source.under(keys.SITES))):
        if records.kind_of(key) == records.ORIGINALS and not store.exists(key):
            _copy(source, store, key)


def _is_better(source: Objects, key: str, masters: Sequence[MasterKey]) -> bool:
    """Whether the newer copy should win: an erasure has since finished, or a key opens with today's master keys."""
    *folders, name = key.removesuffix(".json").split("/")
    with suppress(msgspec.DecodeError, MissingObject, Unavailable):
        if key.startswith(keys.ERASURES):
            return journal.read_erasure(source, name).erasure.finished_at is not None
        if key.startswith(keys.SITE_KEYS):
            return bool(Keyring(source, masters).named(folders[-1], name))
    return False


def _copy(source: Objects, store: Objects, key: str) -> None:
    with source.open(key) as content:
        store.put(key, content)
