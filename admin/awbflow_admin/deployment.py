"""Opens the deployment that a command works on: an embedded folder, or the cluster."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.db import migrations
from awbflow.db.time_limits import long_work
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.sites import DEFAULT_SITE, ChannelConfig, FolderChannel, HttpChannel, Site
from awbflow.domain.switches import Switch
from awbflow.domain.targets import FolderTarget
from awbflow.infra.disk import disk_refusals, make_folder
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.infra.settings import PREFIX, ClusterSettings, Settings, load
from awbflow.infra.telemetry import logs
from awbflow.operations import sites as site_ops
from awbflow.operations.setup import set_up
from awbflow.retention import checkpoints
from awbflow.retention.checkpoint_store import last_entry
from awbflow.sites import store as sites
from awbflow_admin.actor import command_actor, warn

INBOX = "INBOX"


@contextmanager
def connect(home: Path | None, *, create: bool = False, checked: bool = True) -> Iterator[tuple[Ports, Settings]]:
    """Opens the folder's ports, or else the cluster's. Unless `checked`, the database may be down or stale."""
    settings = load(Settings) if home else _cluster_settings()
    logs.configure("warning", as_json=False)
    is_new = home is not None and not (home / STATE_FOLDER).is_dir()
    if is_new and not create:
        raise Refused(f"{home} is not a folder that awbflow run or serve has used.")
    ports = Ports.cluster(settings) if isinstance(settings, ClusterSettings) else embedded(home or Path())
    if is_new:  # its name may have been mistyped
        warn(f"made a new output folder, {home}, since no run or serve had used it.")
    with closing(ports.database), _checkpointed(ports) if checked else nullcontext():
        yield ports, settings


@contextmanager
def _checkpointed(ports: Ports) -> Iterator[None]:
    """Refuses a stale database, and tells the store at once of what the command has changed."""
    migrations.check(ports.database)
    checkpoints.check(ports)
    with ports.database.reading() as db:
        before = last_entry(db)
    try:
        with long_work(3 * ports.database.limits.usual):  # nobody waits behind a command for its connection
            yield
    finally:
        with suppress(Unavailable):  # the next checkpoint has it
            with ports.database.reading() as db:
                has_changed = last_entry(db) != before
            if has_changed:
                checkpoints.write(ports)


def _cluster_settings() -> ClusterSettings:
    try:
        return load(ClusterSettings)
    except Refused:
        if any(os.environ.get(PREFIX + name) for name in ("DATABASE_URL", "KAFKA_BOOTSTRAP")):
            raise
        raise Refused(
            "Give --out DIR, the folder of awbflow run or serve."
            f" For a cluster, set {PREFIX}DATABASE_URL and {PREFIX}KAFKA_BOOTSTRAP."
        ) from None


@contextmanager
def transaction(home: Path | None, *, create: bool = False) -> Iterator[Connection]:
    with connect(home, create=create) as (ports, _), ports.database.transaction() as db:
        yield db


@contextmanager
def editing(home: Path | None, site: str, *, create: bool = False) -> Iterator[tuple[Connection, Site]]:
    """Opens a transaction, and yields it with the site as it stands, locked against other changes."""
    with transaction(home, create=create) as db:
        yield db, sites.get(db, site, lock=True)


def load_site(home: Path | None, name: str) -> Site:
    """Loads a site without making the folder, so that a list which is refused leaves nothing behind."""
    if home and not (home / STATE_FOLDER).is_dir():
        return Site(name, {})
    with connect(home) as (ports, _), ports.database.reading() as db:
        return sites.get(db, name)


def embedded(home: Path) -> Ports:
    """Opens a folder's ports. On first use it is set up, with a default site that delivers to the folder itself."""
    with disk_refusals(f"Cannot use {home} as the output folder"):
        make_folder(home.resolve() / STATE_FOLDER, private=True)
    ports = Ports.embedded(home.resolve())
    set_up(ports)
    with ports.database.transaction() as db:
        channels: dict[str, ChannelConfig] = {"http": HttpChannel(), "inbox": FolderChannel(INBOX, subfolders=True)}
        if sites.create(db, Site(DEFAULT_SITE, {"folder": FolderTarget(".")}, channels)):
            record(db, DEFAULT_SITE, "site.created")
    return ports


def record(
    db: Connection, site: str, action: str, subject: object = None, /, by: str | None = None, **facts: object
) -> None:
    """Writes a command's audit entry. `by` is what --by gave."""
    audit.record(db, site, command_actor(by), action, None if subject is None else str(subject), **facts)


def change_site(db: Connection, site: Site, action: str, subject: str | None = None) -> None:
    site_ops.change(db, site, command_actor(), action, subject)


def turn(home: Path | None, site: str, switch: Switch, *, on: bool, create: bool = False) -> Site:
    """Sets one of a site's switches, in a transaction of its own."""
    with transaction(home, create=create) as db:
        return site_ops.turn(db, site, switch, on, command_actor())
