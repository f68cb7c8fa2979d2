"""The second half of an erasure: the objects go, and it is attested. Every step is safe to repeat.

A worker that was killed between writing an object and seeing the tombstone leaves that object behind. So each
erasure is gone over once more, when no write from before it can still be under way.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from importlib.metadata import version

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection

from awbflow.actions import store as actions
from awbflow.audit import store as audit
from awbflow.batches import print_queue, store as batches
from awbflow.db import tables
from awbflow.decisions import results_file
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.retention import Extent, ExternalCopies, summed
from awbflow.infra import signing
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed
from awbflow.infra.objects import keys
from awbflow.infra.ports import Ports
from awbflow.queue import outbox
from awbflow.retention import (
    attestations,
    delete_rows,
    erase_rows,
    erasure_store,
    external_copies,
    journal,
    replace_originals,
    take_back,
)
from awbflow.retention.erasure_store import Erasure
from awbflow.retention.journal import ErasureEntry
from awbflow.submissions import tombstones
from awbflow.submissions.pending_objects import LONGEST_WRITE

NOT_COVERED = (
    "Copies that others have made of what is listed under elsewhere or taken_back, paper included.",
    "The files as their senders still have them, such as in a mailbox or a hot folder.",
    "Backups, snapshots and log archives of the database and the store that awbflow was not told of.",
    "What was delivered or downloaded in a time that a restore of the database has lost.",
    "Earlier exports of the audit trail, which may have file names and senders.",
    "Ids, hashes, air waybill numbers and codes in the audit trail, lists, daily sequences, logs and topics.",
)
_REPLACING = timedelta(seconds=2)
_BATCH = tables.batches.c
_HAS_FILES = _BATCH.pdf.is_not(None) | _BATCH.finished_at.is_(None)


def carry_out(ports: Ports, erasure_id: str, signing_key: str | None) -> Erasure:
    with ports.database.reading() as db:
        erasure = erasure_store.get(db, erasure_id)
    replace_originals.of(ports, erasure)
    for _ in steps(ports, erasure_id, signing_key):
        pass
    with ports.database.reading() as db:
        return erasure_store.get(db, erasure_id)


def steps(ports: Ports, erasure_id: str, signing_key: str | None) -> Iterator[None]:
    """Carries out an erasure, and yields wherever it may be left off. It waits while an original is to be replaced."""
    with ports.database.reading() as db:
        erasure = erasure_store.get(db, erasure_id)
        must_wait = bool(replace_originals.outstanding(db, erasure))
    _write_journal(ports, erasure)
    if must_wait:
        with ports.database.transaction() as db:
            erasure_store.change(db, erasure.id, due_at=now() + _REPLACING)
        return
    yield from _clear_site(ports, erasure) if erasure.extent is Extent.SITE else _clear_some(ports, erasure)
    if erasure.extent:
        results_file.refresh(ports)
    yield from attest(ports, erasure_id, signing_key)
    with ports.database.transaction() as db:
        finished_at = erasure_store.get(db, erasure_id, lock=True).finished_at or now()
        is_last = finished_at + LONGEST_WRITE <= now()
        erasure_store.change(db, erasure.id, due_at=None if is_last else now() + LONGEST_WRITE)
        if is_last and erasure.extent in (None, Extent.SITE):  # there are millions, and their erased rows say as much
            tombstones.forget(db, erasure.id)


def attest(ports: Ports, erasure_id: str, signing_key: str | None) -> Iterator[None]:
    """Marks it finished and signs what is so by now. It is signed afresh once more files have been taken back."""
    with ports.database.reading() as db:
        is_attested = erasure_store.get(db, erasure_id).extent is not None
    if is_attested:
        audit.seal(ports.database)
    signer = attestations.signers(ports.objects, signing_key)[0] if is_attested else None
    while True:
        with ports.database.transaction() as db:
            if not take_back.count_ended(db, erasure_id):  # with the last of them, so that no crash leaves it unsigned
                erasure = _finish(db, erasure_id, signer)
                break
        yield
    _write_journal(ports, erasure)
    if is_attested:
        ports.database.truncate_wal()


def attest_changed(ports: Ports, signing_key: str | None) -> Iterator[None]:
    """Attests afresh every finished erasure whose files have been taken back since it was signed."""
    with ports.database.reading() as db:
        erasure_ids = take_back.changed_erasures(db)
    for erasure_id in erasure_ids:
        yield from attest(ports, erasure_id, signing_key)


def _finish(db: Connection, erasure_id: str, signer: Ed25519PrivateKey | None) -> Erasure:
    before, awaited = erasure_store.get(db, erasure_id), take_back.uncounted(db, erasure_id)
    tally = replace(before.tally, awaiting_removal=sum(one.count for one in awaited))
    erasure = replace(before, tally=tally, finished_at=before.finished_at or now())
    if erasure != before:
        attestation = signer and signing.signed(_statement(db, erasure, awaited), signer)
        erasure_store.change(db, erasure.id, finished_at=erasure.finished_at, attestation=attestation, tally=tally)
    if before.finished_at is None:
        audit.record(db, erasure.site, SYSTEM, "erasure.finished", erasure.id, **tally.removed)
    return erasure_store.get(db, erasure_id)


def _write_journal(ports: Ports, erasure: Erasure) -> None:
    """Copies an erasure to the journal. Retention needs none: it would remove the same again."""
    if erasure.extent:
        with ports.database.reading() as db:
            stones = [] if erasure.extent is Extent.SITE else tombstones.of(db, erasure.id)
        journal.write_erasure(ports.objects, ErasureEntry(erasure, stones))


def _clear_some(ports: Ports, erasure: Erasure) -> Iterator[None]:
    site = erasure.site
    with ports.database.reading() as db:
        stones = tombstones.of(db, erasure.id)
    for key in (*filter(None, (one.original for one in stones)), *erasure.tally.pieces):
        ports.objects.purge(key)
        yield
    for sha256 in {*filter(None, (one.sha256 for one in stones)), *erasure.tally.cached}:
        with ports.database.transaction() as db:
            if is_unused := not tombstones.still_in_use(db, site, [sha256]):
                delete_rows.contents(db, site, [sha256])
        if is_unused:
            ports.objects.purge(keys.derivative(site, sha256))
        yield
    take_back.backfill_hashes(ports, take_back.of(erasure.id), actions.OPEN)
    for batch_id in erasure.tally.batch_ids:
        ports.objects.purge(keys.of_batch(site, batch_id))
        with ports.database.transaction() as db:
            for batch in batches.newest(db, 1, _BATCH.id == batch_id, _HAS_FILES):
                if erasure.extent or print_queue.placed_in(db, batch.first_id):
                    outbox.add(db, Envelope.new(site), BatchClosed(batch.id))  # to make them again, of the other pages
                else:
                    batches.mark_cleared(db, batch)
        yield


def _clear_site(ports: Ports, erasure: Erasure) -> Iterator[None]:
    is_more = True
    while is_more:
        with ports.database.transaction() as db:
            if not (is_more := erase_rows.erase_more_of_site(db, erasure)):
                delete_rows.site(db, erasure.site)
        yield
    take_back.backfill_hashes(ports, take_back.of(erasure.id), actions.OPEN)
    ports.objects.keyring.destroy(erasure.site)  # first, which at once shuts every copy of its objects
    while first := next(ports.objects.under(keys.of_site(erasure.site)), None):
        ports.objects.purge("/".join(first.key.split("/")[:4]))  # a 256th of one kind
        yield
    ports.objects.purge(keys.of_site(erasure.site))


def _statement(db: Connection, erasure: Erasure, awaited: list[ExternalCopies]) -> dict[str, object]:
    tally = erasure.tally
    stones = [] if erasure.extent is Extent.SITE else tombstones.of(db, erasure.id)
    backups = external_copies.backups(db, tally.oldest_at) if tally.oldest_at else ()
    return {
        "kind": "awbflow erasure",
        "release": version("awbflow"),
        **{name: getattr(erasure, name) for name in ("id", "site", "extent", "name", "ordered_by", "ordered_at")},
        "finished_at": erasure.finished_at,
        "attested_at": now(),
        "submissions": [one.submission_id for one in stones if not one.is_of_replaced],
        "pages": tally.pages,
        "removed": tally.removed,
        "taken_back": tally.taken_back,
        "remaining": tally.remaining,
        "elsewhere": summed([*tally.elsewhere, *awaited, *backups]),
        "not_covered": NOT_COVERED,
        "audit_head": str(audit.head(db, erasure.site)),
    }
