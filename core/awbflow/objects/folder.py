import glob
import secrets
from pathlib import Path
from typing import BinaryIO

from awbflow.disk import disk_outages, make_folder, sync_folder, write_durably
from awbflow.domain.errors import Unavailable
from awbflow.objects.port import MissingObject, Objects


class FolderObjects(Objects):
    def __init__(self, root: Path) -> None:
        self._root = root

    def set_up(self) -> None:
        with disk_outages("object store"):
            make_folder(self._root)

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

    def delete(self, key: str) -> None:
        self.check()
        with disk_outages("object store"):
            path = self._path(key)
            # Without the object, there may be the beginning that a crash left.
            for one in [path] if path.exists() else path.parent.glob(f".{glob.escape(path.name)}.*.part"):
                one.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        parts = key.split("/")
        if any(part in ("", ".", "..") or "\\" in part or ":" in part for part in parts):
            raise MissingObject(key)  # keys arrive in messages, and none of ours leads out of the folder
        return self._root.joinpath(*parts)
