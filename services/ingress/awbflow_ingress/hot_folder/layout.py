"""What lies in a hot folder, and the moves between its parts. Each move is one rename, which only one watcher wins."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from awbflow.domain.filenames import is_clutter
from awbflow.domain.ids import new_id
from awbflow.domain.sites import OUTPUT_FOLDERS

CLAIMS, SET_ASIDE, URGENT = ".awbflow-claims", "SET_ASIDE", "URGENT"
_TEMPORARY = (".tmp", ".temp", ".part", ".partial", ".crdownload", ".download", ".filepart", ".lock", ".$$$", "~")
_NEVER_ENTERED = {SET_ASIDE, *OUTPUT_FOLDERS, "@eaDir", "#recycle", "$RECYCLE.BIN", "lost+found"}
_DEEPEST = 8
_URGENT_CLAIM = "-urgent"


@dataclass(frozen=True)
class Found:
    path: Path
    size: int
    modified: int
    is_urgent: bool
    claim: str | None = None
    """The name of the folder that it was claimed into."""


def waiting(inbox: Path, *, subfolders: bool, other_inboxes: Collection[Path]) -> Iterator[Found]:
    """Links are left alone: one could point at a file that its sender may not read."""
    pending = [(inbox, False, 0)]
    while pending:
        folder, is_urgent, depth = pending.pop()
        for entry in _entries(folder) if depth else list(os.scandir(folder)):
            if is_clutter(entry.name) or entry.name.lower().endswith(_TEMPORARY):
                continue
            if entry.is_file(follow_symlinks=False):
                yield from _found(entry, is_urgent)
            elif entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER_ENTERED and depth < _DEEPEST:
                says_urgent = depth == 0 and entry.name.upper() == URGENT
                if (subfolders or says_urgent) and Path(entry.path) not in other_inboxes:
                    pending.append((Path(entry.path), is_urgent or says_urgent, depth + 1))


def claimed(inbox: Path) -> Iterator[Found]:
    for claim in _entries(inbox / CLAIMS):
        if not claim.is_dir(follow_symlinks=False):
            continue
        if not (entries := _entries(Path(claim.path))):
            with suppress(OSError):  # left by a crash. If it was only about to be filled, that watcher tries again.
                Path(claim.path).rmdir()
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield from _found(entry, claim.name.endswith(_URGENT_CLAIM), claim.name)


def claim(inbox: Path, file: Found) -> Found | None:
    """None if another watcher has it or, on Windows, its writer still does."""
    folder = inbox / CLAIMS / (new_id() + (_URGENT_CLAIM if file.is_urgent else ""))
    folder.parent.mkdir(exist_ok=True)
    folder.mkdir()
    try:
        path = file.path.rename(folder / file.path.name)
    except (FileNotFoundError, PermissionError):
        with suppress(FileNotFoundError):
            folder.rmdir()
        return None
    return Found(path, file.size, file.modified, file.is_urgent, folder.name)


def is_unchanged(file: Found) -> bool:
    with suppress(FileNotFoundError):
        status = file.path.stat()
        return (status.st_size, status.st_mtime_ns) == (file.size, file.modified)
    return False


def remove(file: Found) -> None:
    if is_unchanged(file):
        with suppress(FileNotFoundError):
            file.path.unlink()
            file.path.parent.rmdir()


def set_aside(inbox: Path, file: Found, why: str) -> None:
    """Under a name that is its own, beside a note."""
    assert file.claim
    mark = file.claim.removesuffix(_URGENT_CLAIM)[-8:]
    aside = inbox / SET_ASIDE / f"{file.path.stem[:40]} ({mark}){file.path.suffix[:12]}"
    aside.parent.mkdir(exist_ok=True)
    note = aside.with_name(f"{aside.name}.why.txt")
    with suppress(FileExistsError), note.open("x", encoding="utf-8") as text:
        text.write(f"This file was set aside because {why}.\n")
    with suppress(FileNotFoundError):
        file.path.rename(aside)
        file.path.parent.rmdir()


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Another watcher or a person may have just removed the folder."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _found(entry: os.DirEntry[str], is_urgent: bool, claim: str | None = None) -> Iterator[Found]:
    with suppress(FileNotFoundError):
        status = entry.stat(follow_symlinks=False)
        yield Found(Path(entry.path), status.st_size, status.st_mtime_ns, is_urgent, claim)
