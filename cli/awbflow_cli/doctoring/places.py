"""A site's folders and secrets. Its mailboxes, archive and webhooks are not called."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from awbflow.disk import disk_outages
from awbflow.domain.errors import Unavailable
from awbflow.domain.mail import MailChannel
from awbflow.domain.sites import FolderChannel, Site
from awbflow.domain.targets import FolderTarget, NewerTarget, S3Target, WebhookTarget
from awbflow.references import secret_at
from awbflow_cli.deployment import INBOX
from awbflow_cli.doctoring.findings import Finding, Level, guarded, ok
from awbflow_cli.wiring import Service

Users = tuple[Service, ...]
_SHARE_SECONDS = 10
_INGRESS, _OUTBOX = (Service.INGRESS,), (Service.ACTION_OUTBOX,)


def examine(site: Site, home: Path, service: Service | None, *, is_embedded: bool) -> Iterator[Finding]:
    """In a cluster each is given only to the services that use it, so only there is its absence a failure."""

    def look(what: str, users: Users, finding: Callable[[], str], mend: str) -> Iterator[Finding]:
        if service is None or service in users:
            is_needed = is_embedded or service is not None
            where = "" if is_needed else f" That matters only where {' or '.join(users)} runs."
            level = Level.FAILED if is_needed else Level.WARNING
            yield from guarded("sites", _labelled(f"{site.name}, {what}", finding), mend + where, level)

    for what, users, path in _folders_of(site):
        if is_embedded and path == INBOX and not (home / path).exists():
            continue  # serve makes it, and run needs none
        yield from look(what, users, partial(_writable, home / path), "Create or mount it, and let this user write.")
    for what, users, reference in secrets_of(site):
        mend = "Set the variable." if reference.startswith("env:") else "Mount the file, with the secret as one line."
        yield from look(what, users, partial(_present, reference, home), mend)
    for name in (name for name, target in site.targets.items() if isinstance(target, NewerTarget)):
        text = f"{site.name}, target {name}: only a newer release knows its kind, so its deliveries wait."
        yield Finding("sites", Level.WARNING, text, "Finish the upgrade, or set the target again with awbflow targets.")


def secrets_of(site: Site) -> Iterator[tuple[str, Users, str]]:
    for_mail = {name for one in site.channels.values() if isinstance(one, MailChannel) for name in one.secrets}
    for name, reference in site.secrets.items():
        yield f"secret {name}", _INGRESS if name in for_mail else (Service.MATCH, Service.DEDUP), reference
    for name, target in site.targets.items():
        if isinstance(target, WebhookTarget):
            yield f"secret of target {name}", _OUTBOX, target.secret
        elif isinstance(target, S3Target) and target.secret_key:
            yield f"secret of target {name}", _OUTBOX, target.secret_key
    if site.paperless:
        users = *_INGRESS, *_OUTBOX, *([Service.TAGGING] if site.tagging else [])
        yield "token for paperless", users, site.paperless.token
    if site.tagging and site.tagging.token:
        yield "token for the model", (Service.TAGGING,), site.tagging.token
    if (smtp := site.notifying.smtp) and smtp.password:
        yield "SMTP password", (Service.CONSOLE,), smtp.password


def _folders_of(site: Site) -> Iterator[tuple[str, Users, str]]:
    for name, target in site.targets.items():
        if isinstance(target, FolderTarget):
            yield f"target {name}", _OUTBOX, target.path
    for channel in site.channels.values():
        if isinstance(channel, FolderChannel):
            yield "hot folder", _INGRESS, channel.path


def _labelled(label: str, finding: Callable[[], str]) -> Iterator[Finding]:
    """On a thread that can be left behind, since nothing can end a call to a hung share."""
    answers = SimpleQueue[str | Exception]()

    def ask() -> None:
        try:
            answers.put(finding())
        except Exception as error:  # noqa: BLE001
            answers.put(error)

    Thread(target=ask, daemon=True).start()
    try:
        answer = answers.get(timeout=_SHARE_SECONDS)
    except Empty:
        answer = Unavailable(f"no answer in {_SHARE_SECONDS} seconds")
    if isinstance(answer, Exception):
        raise Unavailable(f"{label}: {answer}") if isinstance(answer, Unavailable) else answer
    yield ok("sites", f"{label}: {answer}")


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
