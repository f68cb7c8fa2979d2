"""A folder that stands for a share, and the stage that watches it."""

import shutil
from contextlib import contextmanager

from awbflow.infra.settings import Settings
from awbflow_outbox.delivery.target_watcher import TargetWatcher


def unmount(share):
    """It leaves an empty folder, as a mount point is."""
    share.rename(share.with_name(f"{share.name} unmounted"))
    share.mkdir()


def mount(share):
    shutil.rmtree(share)
    share.with_name(f"{share.name} unmounted").rename(share)


@contextmanager
def unmounted(share):
    unmount(share)
    yield
    mount(share)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def survey(ports, watcher=None):
    """One round, waited for, and a second that reports what it found."""
    watcher = watcher or TargetWatcher(Settings())
    for _ in range(2):
        watcher.tick(ports)
        watcher._errands.wait(60)
    return watcher
