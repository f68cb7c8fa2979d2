"""The embedded form's object store, in a local folder."""

import glob
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from awbflow.domain.errors import Unavailable
from awbflow.infra.disk import disk_outages, make_folder, sync_folder, write_durably
from awbflow.infra.objects.port import MissingObject, ObjectInfo, Objects


class FolderObjects(Objects):
    def __init__(self, root: Path) -> None:
        self._root = root

    def set_up(self) -> None:
        with disk_outages("object store"):
            make_folder(self._root, private=True)

    def check(self) -> None:
        if not self._root.is_dir():
            raise Unavailable("object store: its folder is gone")

    def put(self, key: str, content: BinaryIO) -> None:
        self.check()
        path = self._path(key)
        partial = path.with_name(f".{path.name}.{secrets.token_hex(8)}.part")
        with disk_outages("object store"):
            make_folder(path.parent)
            content.seek(0)
            try:
                write_durably(partial, content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            sync_folder(path.parent)

    def open(self, key: str) -> BinaryIO:
        if not self.exists(key):
            raise MissingObject(key)
        with disk_outages("object store"):
            return self._path(key).open("rb")

    def exists(self, key: str) -> bool:
        with disk_outages("object store"):
            self.check()
            return self._path(key).is_file()

    def under(self, prefix: str) -> Iterator[ObjectInfo]:
        self.check()
        folder, _, start = prefix.rpartition("/")
        with disk_outages("object store"):
            try:
                entries = list(os.scandir(self._path(folder) if folder else self._root))
            except FileNotFoundError:
                return
            for entry in (one for one in entries if one.name.startswith((start, f".{start}"))):
                key = f"{folder}/{entry.name}".removeprefix("/")
                with suppress(FileNotFoundError):  # deleted meanwhile
                    if entry.is_dir():
                        yield from self.under(f"{key}/")
                    else:
                        status = entry.stat()
                        yield ObjectInfo(key, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))

    def delete(self, key: str) -> None:
        self.check()
        with disk_outages("object store"):
            path = self._path(key)
            # Without the object, there may be the beginning that a crash left.
            for one in [path] if path.exists() else path.parent.glob(f".{glob.escape(path.name)}.*.part"):
                one.unlink(missing_ok=True)
        if "/derived/" in key:
            with suppress(OSError):  # each original has a folder of these, which goes with the last of them
                path.parent.rmdir()

    def _path(self, key: str) -> Path:
        parts = key.split("/")
        if any(part in ("", ".", "..") or "\\" in part or ":" in part for part in parts):
            raise MissingObject(key)  # keys arrive in messages, and none of ours leads out of the folder
        return self._root.joinpath(*parts)
