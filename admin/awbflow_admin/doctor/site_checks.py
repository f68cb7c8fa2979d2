"""Checks a site's folders and secrets. Its mailboxes, archive and webhooks are not called."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from awbflow.actions import folder_faults
from awbflow.actions.folder_faults import HOT_FOLDER
from awbflow.domain.errors import Unavailable
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget, NewerTarget
from awbflow.infra.disk import disk_outages
from awbflow.infra.ports import Ports
from awbflow.infra.secrets import secret_at
from awbflow.operations.target_folder import TargetFolder
from awbflow_admin.deployment import INBOX
from awbflow_admin.doctor.findings import Finding, Level, guarded, ok
from awbflow_admin.status_storage import with_timeout
from awbflow_admin.wiring import Service

UsedBy = tuple[Service, ...]
_INGRESS, _OUTBOX = (Service.INGRESS,), (Service.ACTION_OUTBOX,)


def examine(site: Site, ports: Ports, service: Service | None, *, is_embedded: bool) -> Iterator[Finding]:
    """Checks each folder and secret. In a cluster, its absence is a failure only for a service that uses it."""

    def look(what: str, users: UsedBy, finding: Callable[[], str], mend: str) -> Iterator[Finding]:
        if service is None or service in users:
            is_needed = is_embedded or service is not None
            where = "" if is_needed else f" That matters only where {' or '.join(users)} runs."
            level = Level.FAILED if is_needed else Level.WARNING
            yield from guarded("sites", _labelled(f"{site.name}, {what}", finding), mend + where, level)

    home, mount = ports.home, "Create or mount it, and let this user write."
    for name, target in site.folder_targets.items():
        mend = f"{mount} For a new folder, run awbflow targets accept {name} --site {site.name}."
        yield from look(f"target {name}", _OUTBOX, partial(_marked_and_writable, ports, target), mend)
    for path in (one.path for one in site.hot_folders):
        if not (is_embedded and path == INBOX) or (home / path).exists():  # serve makes it, and run needs none
            yield from look("hot folder", _INGRESS, partial(_writable, home / path), mount)
    if not (is_embedded or service):
        with ports.database.reading() as db:
            reported = folder_faults.of(db, site.name)
        for name, trouble in reported.items():
            what = "hot folder, as ingress" if name == HOT_FOLDER else f"target {name}, as action-outbox"
            yield Finding(
                "sites", Level.FAILED, f"{site.name}, {what} sees it: {trouble.cause}.", "See awbflow status."
            )
    for what, users, reference in secrets_of(site):
        mend = "Set the variable." if reference.startswith("env:") else "Mount the file, with the secret as one line."
        yield from look(what, users, partial(_present, reference, home), mend)
    for name in (name for name, target in site.targets.items() if isinstance(target, NewerTarget)):
        text = f"{site.name}, target {name}: only a newer release knows its kind, so its deliveries wait."
        yield Finding("sites", Level.WARNING, text, "Finish the upgrade, or set the target again with awbflow targets.")


def secrets_of(site: Site) -> Iterator[tuple[str, UsedBy, str]]:
    for_mail = {name for one in site.mailboxes.values() for name in one.secrets}
    for name, reference in site.secrets.items():
        yield f"secret {name}", _INGRESS if name in for_mail else (Service.MATCH, Service.DEDUP), reference
    for name, target in site.targets.items():
        if target.secret_reference:
            yield f"secret of target {name}", _OUTBOX, target.secret_reference
    if site.paperless:
        users = *_INGRESS, *_OUTBOX, *([Service.TAGGING] if site.tagging else [])
        yield "token for paperless", users, site.paperless.token
    if site.tagging and site.tagging.token:
        yield "token for the model", (Service.TAGGING,), site.tagging.token
    if (smtp := site.notifying.smtp) and smtp.password:
        yield "SMTP password", (Service.CONSOLE,), smtp.password


def _labelled(label: str, finding: Callable[[], str]) -> Iterator[Finding]:
    try:
        yield ok("sites", f"{label}: {with_timeout(finding)}")
    except Unavailable as outage:
        raise Unavailable(f"{label}: {outage}") from outage


def _marked_and_writable(ports: Ports, target: FolderTarget) -> str:
    if trouble := TargetFolder(ports.database, ports.home, target, may_mark=False).trouble():
        raise Unavailable(trouble.cause)
    return _writable(ports.home / target.path)


def _writable(folder: Path) -> str:
    # Hidden, so that neither a hot folder nor a printer takes it.
    with disk_outages(str(folder)), tempfile.NamedTemporaryFile(dir=folder, prefix=".awbflow-doctor-") as file:
        file.write(b"awbflow")
        file.flush()
        os.fsync(file.fileno())
    return f"{folder} took a write."


def _present(reference: str, home: Path) -> str:
    secret_at(reference, home)
    return f"{reference} can be read."
