"""Records which backups exist: in the audit trail, for attestations, and in the store, for a restored trail."""

import secrets
from io import BytesIO

from sqlalchemy import Connection, select

from awbflow.audit import store as audit
from awbflow.db import tables
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.roles import EVERY_SITE
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import Objects
from awbflow.infra.ports import Ports
from awbflow.retention.external_copies import BACKED_UP
from awbflow_admin.recovery.tar import NAME

BACKUPS = "backups/"
VOUCHED_FOR = keys.ERASURES, keys.HOLDS, keys.SITE_KEYS, keys.SIGNING, keys.CHECKPOINTS
"""The store's own records, which a backup's mark vouches for. A backup reads them in reverse, so erasures last."""


def register(objects: Objects) -> str:
    """Names a new backup, and marks that in the store. Any copy of the store with the mark is as late as the backup."""
    name = f"awbflow-{now():%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
    objects.put(f"{BACKUPS}{name}", BytesIO())
    return name


def is_known(objects: Objects, name: str) -> bool:
    return objects.exists(f"{BACKUPS}{name}")


def record(db: Connection, name: str, by: str) -> None:
    audit.record(db, EVERY_SITE, by, BACKED_UP, backup=name)


def catch_up(ports: Ports) -> None:
    """Adds to the audit trail the backups that only the store knows of."""
    names = {one.key.removeprefix(BACKUPS) for one in ports.objects.under(BACKUPS)}
    with ports.database.transaction() as db:
        entries = db.scalars(select(tables.audit.c.facts).filter_by(site=EVERY_SITE, action=BACKED_UP))
        for name in sorted(filter(NAME.fullmatch, names - {facts["backup"] for facts in entries})):
            record(db, name, SYSTEM)
