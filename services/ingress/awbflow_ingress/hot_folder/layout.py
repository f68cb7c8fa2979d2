"""Lists a hot folder, and claims or keeps its files. Each move is a rename that one watcher wins."""

import errno
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from awbflow.domain.filenames import folder_path, is_clutter
from awbflow.domain.ids import new_id
from awbflow.domain.targets import OUTPUT_FOLDERS
from awbflow.infra.ports import STATE_FOLDER
from awbflow.operations.target_folder import MARKER

CLAIMS, SET_ASIDE, URGENT = ".awbflow-claims", "SET_ASIDE", "URGENT"
_TEMPORARY = (".tmp", ".temp", ".part", ".partial", ".crdownload", ".download", ".filepart", ".lock", ".$$$", "~")
_SYSTEM_FOLDERS = ("@eaDir", "#recycle", "#snapshot", "~snapshot", "$RECYCLE.BIN", "System Volume Information")
_NEVER_ENTERED = {*_SYSTEM_FOLDERS, "lost+found"}
_DEEPEST = 16  # a share can show a link to its own parent as a folder
_URGENT_CLAIM = "-urgent"
_AFTER_FOLDER, _LONGEST_FOLDER = "=", 160
_KEPT = "received"


@dataclass(frozen=True)
class InboxFile:
    path: Path
    size: int
    modified: int
    is_urgent: bool
    claim: str | None = None
    """The name of the folder that it was claimed into."""

    @property
    def folder(self) -> str:
        """Where in the inbox it lay. Its claim's name keeps that, so that a crash cannot lose it."""
        return unquote((self.claim or "").rpartition(_AFTER_FOLDER)[0])

    @property
    def mark(self) -> str:
        """A few characters that tell its claim from any other."""
        return (self.claim or "").removesuffix(_URGENT_CLAIM)[-8:]


def waiting(
    inbox: Path, *, subfolders: bool, left_alone: Collection[Path], on_error: Callable[[OSError], object]
) -> Iterator[InboxFile]:
    """The files yet to be claimed. Links are left alone: one could point at a file its sender may not read."""
    pending = [(inbox, False, 0)]
    while pending:
        folder, is_urgent, depth = pending.pop()
        entries = _entries(folder, on_error) if depth else list(os.scandir(folder))
        never_entered = _NEVER_ENTERED | _made_by_us(entries, is_inbox=not depth)
        for entry in entries:
            if is_clutter(entry.name) or entry.name.lower().endswith(_TEMPORARY):
                continue
            if entry.is_file(follow_symlinks=False):
                yield from _found(entry, on_error, is_urgent)
            elif entry.is_dir(follow_symlinks=False) and entry.name not in never_entered:
                says_urgent = entry.name.upper() == URGENT
                if (subfolders or says_urgent) and Path(entry.path) not in left_alone:
                    if depth < _DEEPEST:
                        pending.append((Path(entry.path), is_urgent or says_urgent, depth + 1))
                    else:
                        on_error(OSError(errno.ELOOP, f"it lies over {_DEEPEST} folders deep"))


def claimed(inbox: Path, on_error: Callable[[OSError], object]) -> Iterator[InboxFile]:
    for claim in _entries(inbox / CLAIMS, on_error):
        if claim.name == _KEPT or not claim.is_dir(follow_symlinks=False):
            continue
        if not (entries := _entries(Path(claim.path), on_error)):
            with suppress(OSError):  # left by a crash. If it was only about to be filled, that watcher tries again.
                Path(claim.path).rmdir()
        for entry in entries:
            if entry.is_file(follow_symlinks=False) and not is_clutter(entry.name):
                yield from _found(entry, on_error, claim.name.endswith(_URGENT_CLAIM), claim.name)


def claim(inbox: Path, file: InboxFile) -> InboxFile | None:
    """Moves a file into a claim folder of its own. None if another watcher has it."""
    folder = (
        inbox
        / CLAIMS
        / (_folder_mark(file.path.parent.relative_to(inbox)) + new_id() + (_URGENT_CLAIM if file.is_urgent else ""))
    )
    folder.parent.mkdir(exist_ok=True)
    folder.mkdir()
    try:
        path = file.path.rename(folder / file.path.name)
    except OSError as error:
        with suppress(OSError):
            folder.rmdir()
        if isinstance(error, FileNotFoundError):
            return None
        raise
    return InboxFile(path, file.size, file.modified, file.is_urgent, folder.name)


def is_unchanged(file: InboxFile) -> bool:
    with suppress(FileNotFoundError):
        status = file.path.stat()
        return (status.st_size, status.st_mtime_ns) == (file.size, file.modified)
    return False


def keep(inbox: Path, file: InboxFile) -> Path | None:
    """Move a claim among the received, under a name that tells every watcher in what state the file was read."""
    folder = inbox / CLAIMS / _KEPT / f"{file.claim}+{_state(file.size, file.modified)}"
    folder.parent.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):  # another watcher has moved it
        return file.path.parent.rename(folder)
    return None


def kept(inbox: Path) -> list[Path]:
    entries = _entries(inbox / CLAIMS / _KEPT, on_error=lambda _: None)
    return [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]


def has_changed(folder: Path) -> bool:
    statuses = [path.stat() for path in folder.iterdir() if not is_clutter(path.name)]
    return any(_state(one.st_size, one.st_mtime_ns) != folder.name.partition("+")[2] for one in statuses)


def claim_again(inbox: Path, folder: Path) -> None:
    folder.rename(inbox / CLAIMS / folder.name.partition("+")[0])


def _folder_mark(within_inbox: Path) -> str:
    """The start of a claim's name. It has as many of the innermost folders as fit."""
    names = (folder_path(str(within_inbox)) or "").split("/")
    marks = (quote("/".join(names[start:]), safe=" ") for start in range(len(names)))
    return next((mark + _AFTER_FOLDER for mark in marks if 0 < len(mark) <= _LONGEST_FOLDER), "")


def _made_by_us(entries: Collection[os.DirEntry[str]], *, is_inbox: bool) -> set[str]:
    """The names that are awbflow's own folders beside these entries. Anywhere else, a clerk may use them."""
    hidden = {entry.name for entry in entries if entry.name.startswith(".")}
    is_target = STATE_FOLDER in hidden or any(name.startswith(MARKER) for name in hidden)
    return {*(OUTPUT_FOLDERS if is_target else ()), *([SET_ASIDE] if is_inbox or CLAIMS in hidden else ())}


def _state(size: int, modified: int) -> str:
    """A file's size and time as text. The time is in whole seconds, on which two mounts of one share agree."""
    return f"{size}+{modified // 10**9}"


def _entries(folder: Path, on_error: Callable[[OSError], object]) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):  # another watcher or a person has just removed it
        pass
    except OSError as error:
        on_error(error)
    return []


def _found(
    entry: os.DirEntry[str], on_error: Callable[[OSError], object], is_urgent: bool, claim: str | None = None
) -> Iterator[InboxFile]:
    try:
        status = entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        pass
    except OSError as error:
        on_error(error)
    else:
        yield InboxFile(Path(entry.path), status.st_size, status.st_mtime_ns, is_urgent, claim)
