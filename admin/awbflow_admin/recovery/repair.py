"""Repairs what `awbflow verify` found, where it can. Nothing here removes an original that is not erased."""

from contextlib import suppress

from sqlalchemy import delete, select

from awbflow.db import tables
from awbflow.domain.errors import Conflict
from awbflow.infra.disk import sha256_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.queue import outbox
from awbflow.retention import erase_objects
from awbflow.submissions import clean_copies, store as submissions
from awbflow_admin.recovery.findings import BATCH_FILES, DERIVATIVES, Finding, Kind


def fix(ports: Ports, finding: Finding, signing_key: str | None) -> bool:
    """Repairs one finding. True if that is done, or for a batch's file, asked of the batch service."""
    site, key, subject = finding.site, finding.where, finding.subject or ""
    if finding.kind in DERIVATIVES:
        return _derivative(ports, key)
    if finding.kind in BATCH_FILES:
        with ports.database.transaction() as db:
            outbox.add(db, Envelope.new(site), BatchClosed(subject))
        return True
    if finding.kind in (Kind.ORIGINAL_MISSING, Kind.ORIGINAL_DAMAGED):
        return _from_a_twin(ports, site, subject, key)
    if finding.kind is Kind.ERASED_OBJECT_LEFT:
        with suppress(Conflict):  # a hold
            erase_objects.carry_out(ports, subject, signing_key)
        return not ports.objects.exists(key)
    return False


def _derivative(ports: Ports, key: str) -> bool:
    """Makes a clean copy again now. Any other derivative is dropped, to be made by whoever next needs it."""
    if keys.source_of_clean_copy(key):
        with suppress(MissingObject), clean_copies.opened(ports, key):
            return True
        return False
    ports.objects.delete(key)
    with ports.database.transaction() as db:
        db.execute(delete(tables.derivatives).filter_by(key=key))
    return True


def _from_a_twin(ports: Ports, site: str, submission_id: str, key: str) -> bool:
    """Restores an original from another submission with the same bytes."""
    file = tables.submissions.c
    with ports.database.reading() as db:
        sha256 = submissions.get(db, site, submission_id).sha256
        twins = db.scalars(select(file.original).filter_by(site=site, sha256=sha256).where(file.original != key)).all()
    for twin in twins:
        with suppress(MissingObject), ports.objects.open(twin) as content:
            if sha256_of(content) == sha256:
                ports.objects.put(key, content)
                with ports.database.reading() as db:  # afterwards: an erasure that commits later finds it itself
                    is_wanted = submissions.get(db, site, submission_id).original == key
                if not is_wanted:
                    ports.objects.purge(key)
                return True
    return False
