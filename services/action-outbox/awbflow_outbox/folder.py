"""Delivery to a folder: write a hidden file, commit `staged`, then rename it without replacing.

After a crash, a staged file that is missing has been delivered, even if the printer has since taken it away.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

from awbflow.db import actions
from awbflow.db.actions import Action, State
from awbflow.disk import sha256_of, sync_folder, write_durably
from awbflow.ports import Ports
from awbflow_outbox.rename import rename_without_replacing


def put(ports: Ports, action: Action, target_path: str) -> bool:
    """False if a later attempt has taken over."""
    folder = ports.home / target_path / action.folder
    if action.state == State.STAGED and action.staged_as:
        staged = folder / action.staged_as
        if not staged.exists():
            folder.stat()  # an unmounted share says nothing of what was delivered
            return True
    else:
        staged = _stage(ports, action, folder)

    for name in _names(action):
        if (folder / name).exists() and staged.exists():
            continue
        with ports.database.transaction() as db:
            if not actions.mark_staged(db, action, target_path, staged.name, name):
                if actions.get(db, action.id).staged_as != staged.name:
                    staged.unlink(missing_ok=True)
                return False
        with suppress(FileExistsError):
            rename_without_replacing(staged, folder / name)
            sync_folder(folder)
            return True
    raise FileExistsError(0, "every name for the file is taken")


def take_back(ports: Ports, delivered: Action) -> None:
    """Remove a delivered file, unless someone has changed it or put another in its place."""
    assert delivered.staged_in
    assert delivered.delivered_as
    path = ports.home / delivered.staged_in / delivered.folder / delivered.delivered_as
    with suppress(FileNotFoundError):
        with path.open("rb") as there, ports.objects.open(delivered.object) as ours:
            is_unchanged = sha256_of(there) == sha256_of(ours)
        if is_unchanged:
            path.unlink()


def _stage(ports: Ports, action: Action, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)  # never the target itself: if that is missing, a share is not mounted
    *abandoned, staged = (
        folder / f".awbflow-{action.id}-{n}.part" for n in range(max(1, action.attempts - 20), action.attempts + 1)
    )
    for path in abandoned:
        path.unlink(missing_ok=True)
    with ports.objects.open(action.object) as content:
        write_durably(staged, content)
    sync_folder(folder)
    return staged


def _names(action: Action) -> Iterator[str]:
    """Scanners reuse names without end, so after a few versions the action's id sets the file apart."""
    name = PurePath(action.name)
    yield action.name
    for mark in (*(f"v{version}" for version in range(2, 100)), action.id):
        yield f"{name.stem}_{mark}{name.suffix}"
