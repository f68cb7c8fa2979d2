"""Replaces the original of a file that has lost pages to an erasure with a PDF of the rest, under the same numbers.

The new original's key follows from the pages that are erased. So this is safe to repeat, and a restored database finds
in a newer store the original that has taken the old one's place.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from io import BytesIO
from os import SEEK_END

import msgspec
from sqlalchemy import Connection, select, update

from awbflow.actions import enqueue, store as actions
from awbflow.db import statements, tables
from awbflow.decisions import manual_review, notify_targets, review_copies, store as decisions
from awbflow.domain.actions import Kind
from awbflow.domain.filenames import folded_name
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.retention import Extent
from awbflow.domain.targets import NEEDS_REVIEW, REJECTED
from awbflow.duplicates import screenings
from awbflow.infra.disk import scratch_file, sha256_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Deduped, Submitted
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.sandbox import Sandbox
from awbflow.queue import outbox
from awbflow.retention import delete_rows, erasure_store, shipment_pages, take_back
from awbflow.retention.erasure_store import Erasure
from awbflow.sites import store as sites
from awbflow.submissions import clean_copies, pending_objects, store as submissions, tombstones
from awbflow.submissions.derivatives import KEPT, excerpt_key
from awbflow.submissions.store import Submission
from awbflow.submissions.tombstones import Tombstone

_CLEAN_COPY = "render-erased.pdf"
_ERASURE, _ACTION, _SET = tables.erasures.c, tables.actions.c, tables.observation_sets.c
_UNDER_WAY = select(_ERASURE.id).where(_ERASURE.due_at.is_not(None), _ERASURE.extent == Extent.SHIPMENT)


@dataclass(frozen=True)
class _Replacement:
    submission: Submission
    pages: tuple[int, ...]
    """All that any erasure has taken from it."""

    @property
    def key(self) -> str:
        return shipment_pages.key_without(self.submission, self.pages)

    @property
    def hash_without_bytes(self) -> str:
        """What stands for its hash if its original has expired or is lost."""
        return hashlib.sha256(self.key.encode()).hexdigest()

    def is_due(self, db: Connection) -> bool:
        file = self.submission
        if not self.pages:  # it is due only if it has lost an attachment
            return bool(file.sha256) and tombstones.is_replaced(db, file.site, file.sha256 or "")
        if file.original or not file.sha256:
            return file.original not in (None, self.key)
        return tombstones.is_replaced(db, file.site, file.sha256)


def of_all(ports: Ports) -> bool:
    """A tick for the batch service, which can open PDFs. The erasures wait for it."""
    with ports.database.reading() as db:
        under_way = [erasure_store.get(db, one) for one in db.scalars(_UNDER_WAY).all()]
    for erasure in under_way:
        of(ports, erasure)
    return False


def of(ports: Ports, erasure: Erasure) -> None:
    while True:
        with ports.database.reading() as db:
            due = _due(db, erasure, erasure.tally.pages)
        if not due:
            return
        for one in due:
            _replace(ports, erasure, one)


def outstanding(db: Connection, erasure: Erasure) -> list[str]:
    """The submissions whose originals still have pages that the erasure takes."""
    return [one.submission.id for one in _due(db, erasure, erasure.tally.pages)]


def keys_in_use(db: Connection) -> set[str]:
    """The keys of the originals that have taken the place of others."""
    file, tallies = tables.submissions.c, db.scalars(select(_ERASURE.tally).filter_by(extent=Extent.SHIPMENT)).all()
    theirs = (select(file.original).where(file.id.in_(one["pages"])) for one in tallies if one.get("pages"))
    return {key for query in theirs for key in db.scalars(query) if key}


def _due(db: Connection, erasure: Erasure, ids: Collection[str], *, lock: bool = False) -> list[_Replacement]:
    site, erased = erasure.site, defaultdict[str, set[int]](set)
    files = [submissions.get(db, site, one, lock=lock) for one in ids if submissions.exists(db, site, one)]
    for other in erasure_store.ordered(db, site, None, _ERASURE.extent == Extent.SHIPMENT) if files else ():
        for submission_id, pages in other.tally.pages.items():
            erased[submission_id].update(pages)
    wanted = (_Replacement(one, tuple(sorted(erased[one.id]))) for one in files)
    return [one for one in wanted if one.is_due(db)]


def _replace(ports: Ports, erasure: Erasure, wanted: _Replacement) -> None:
    def is_still_due(db: Connection) -> bool:
        return [one.key for one in _due(db, erasure, [wanted.submission.id], lock=True)] == [wanted.key]

    with ports.database.transaction() as db:
        if not is_still_due(db):
            return
        pending_objects.announce(db, wanted.key)
        clean = manual_review.clean_key_of(db, wanted.submission.id)
    new = _store(ports, wanted, clean)
    facts = _copy_facts(ports, wanted, new)
    # What is at a target is told from a stranger's file by its hash, and our copies of them are about to go.
    filed = select(tables.processed.c.id).join(tables.filings).filter_by(submission_id=new.id)
    take_back.backfill_hashes(ports, _ACTION.subject_id.in_(filed) | (_ACTION.subject_id == new.id))
    with ports.database.transaction() as db:
        if is_still_due(db):  # or else another process has done it, or the sweep takes what we stored
            if new.original:
                pending_objects.confirm(db, new.original)
            _switch(db, erasure, submissions.get(db, new.site, new.id), new, facts)
            _deliver_again(db, submissions.get(db, new.site, new.id))


def _store(ports: Ports, wanted: _Replacement, clean: str | None) -> Submission:
    """Stores the new original, unless it is there. Returns the submission as it will be with it."""
    file, objects = wanted.submission, ports.objects
    if file.original and not objects.is_sound(wanted.key):
        clean = clean or keys.derivative(file.site, file.sha256 or "", _CLEAN_COPY)
        sandbox = Sandbox("awbflow.documents.pages.erase_pages", ports.limits)
        with (
            closing(sandbox),
            suppress(MissingObject),
            clean_copies.opened(ports, clean) as old,
            scratch_file() as rest,
        ):
            arguments = {"pages": wanted.pages}
            sandbox.run("erase_pages", type(None), arguments, source=old, output=rest, steps=ports.limits.pages)
            objects.put(wanted.key, rest)
    with suppress(MissingObject), objects.open(wanted.key) as content:
        name = file.name if file.name.lower().endswith(".pdf") else f"{file.name}.pdf"
        return replace(file, name=name, original=wanted.key, sha256=sha256_of(content), size=content.seek(0, SEEK_END))
    return replace(file, original=None, sha256=wanted.hash_without_bytes)


def _copy_facts(ports: Ports, wanted: _Replacement, new: Submission) -> set[str]:
    """Copies the other pages' parties and references, which are kept as long as the original. Returns the keys."""
    with ports.database.reading() as db:
        origins = db.scalars(select(_SET.origin).filter_by(submission_id=new.id)).all()
    copied = set()
    for key in {origin["facts"] for origin in origins if origin.get("facts") and new.original}:
        with suppress(MissingObject, msgspec.DecodeError):
            pages = msgspec.json.decode(ports.objects.read(key))
            left = [{"page": one["page"], "is_blank": True} if one["page"] in wanted.pages else one for one in pages]
            ports.objects.put(_moved(key, new), BytesIO(msgspec.json.encode(left)))
            copied.add(_moved(key, new))
    return copied


def _switch(db: Connection, erasure: Erasure, old: Submission, new: Submission, facts: Collection[str]) -> None:
    """Points every record at the new bytes. What was made from the old ones is made again when it is needed."""
    assert new.sha256
    tombstones.add(db, erasure.id, old.site, [Tombstone.of_replaced(erasure.id, old.id, old.sha256, old.original)])
    clean = keys.derivative(new.site, new.sha256, _CLEAN_COPY)
    own = {name: getattr(new, name) for name in ("name", "size", "sha256", "original")}
    own |= {"folded_name": folded_name(new.name), "clean": clean if old.pages else None, "is_retried": False}
    statements.change(db, tables.submissions, own, id=new.id)
    statements.change(db, tables.filings, {"clean": clean}, submission_id=new.id)
    for set_id, origin in db.execute(select(_SET.id, _SET.origin).filter_by(submission_id=new.id)).all():
        origin |= {"sha256": new.sha256, "clean": clean, "readings": [_moved(key, new) for key in origin["readings"]]}
        origin |= {"facts": _moved(origin["facts"], new)} if origin.get("facts") else {}
        statements.change(db, tables.observation_sets, {"origin": origin}, id=set_id)
    for key in facts:
        record = {"key": key, "site": new.site, "sha256": new.sha256, "recorded_at": KEPT}
        statements.add_if_new(db, tables.derivatives, record)
    delete_rows.of_whole_file(db, new.id)


def _deliver_again(db: Connection, file: Submission) -> None:
    """Orders anew whatever was on its way from the old bytes, or was taken back because it might show the pages."""
    assert file.sha256
    filing, kept = tables.filings.c, tables.screenings.c.kept_pages
    filed = select(*tables.processed.c["id", "pages", "filing_id"], filing.awb, filing.clean, kept)
    filed = filed.join_from(tables.processed, tables.filings).join(tables.screenings)
    for row in db.execute(filed.where(filing.submission_id == file.id)).all():
        puts = update(tables.actions).filter_by(subject_id=row.id, kind=Kind.PUT).where(actions.OPEN)
        if db.execute(puts.values(object=excerpt_key(file.site, file.sha256, row.clean, row.pages))).rowcount:
            outbox.add(db, Envelope.new(file.site), Deduped(file.id, row.filing_id, row.awb, tuple(row.kept_pages)))
    for folder in NEEDS_REVIEW, REJECTED:
        enqueue.take_back(db, file.id, folder)
    if (decision := decisions.current(db, file)) is None:
        if file.original:  # in a restored database that has yet to read it
            outbox.add(db, Envelope.new(file.site), Submitted(file.id, file.sha256, file.original, is_retry=True))
        return
    screenings.sync_rejected_copy(db, file)
    if file.status in HELD:
        review_copies.order(db, file, review_copies.pages_to_cut(decision.documents), cause=file.sha256)
    if file.status in (Status.MATCHED, Status.NEEDS_REVIEW):
        notify_targets.queue_enrichment(db, sites.get(db, file.site), file)
    if file.status == Status.NEEDS_REVIEW and not decision.is_final:
        submissions.reset_depth(db, file.id)  # a deeper reading of the old bytes will never come
        decisions.decide_again(db, [file.id])


def _moved(key: str, new: Submission) -> str:
    return keys.derivative(new.site, new.sha256 or "", key.rpartition("/")[2])
