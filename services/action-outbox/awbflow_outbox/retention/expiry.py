"""Deletes what is past a site's retention periods, except what is held, waits for a person, or is undelivered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, func, select, union, update

from awbflow.actions import store as actions
from awbflow.audit import store as audit
from awbflow.db import paging, tables
from awbflow.db.tables import derivatives, submissions
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.retention import years_before
from awbflow.domain.sites import Site
from awbflow.infra.objects import keys
from awbflow.infra.ports import Ports
from awbflow.lists import awaited_references, references, store as lists
from awbflow.retention import batch_cleanup, erase_objects, erase_rows, erasure_store, hold_store
from awbflow.retention.erasure_store import Erasure
from awbflow.submissions import families, pending_objects
from awbflow.submissions.derivatives import STAND_INS
from awbflow.submissions.families import Relative
from awbflow_outbox.retention import Steps

_OPEN = (Status.PENDING, *HELD)
_CLOSED = (Status.MATCHED, Status.REJECTED, Status.EXPANDED)
_FILE = submissions.c
_SETTLING = _LONG_GRACE = timedelta(days=30)
_REFERENCES_AT_A_TIME = 5000


def expire_site(ports: Ports, site: Site) -> Steps:
    with ports.database.reading() as db:
        if hold_store.coverage(db, site.name).whole_site:
            return
    kept = site.retention
    yield from _submissions(ports, site.name, years_before(now(), kept.decision_years))
    yield from _originals(ports, site.name, years_before(now(), kept.original_years))
    yield from _derivatives(ports, site.name, now() - timedelta(days=kept.derivative_days))
    yield from _list_references(ports, site.name, years_before(now(), kept.original_years))


def expire_batches(ports: Ports, site: Site) -> Steps:
    days = site.retention.batch_days
    for survey in batch_cleanup.plans(ports.database, site.name, days):
        ids = [one.id for one in survey.going]
        yield "batches", len(batch_cleanup.clear(ports, site.name, days, ids, SYSTEM)) if ids else 0


def expire_awaited_references(ports: Ports) -> Steps:
    with ports.database.transaction() as db:
        count = awaited_references.forget_closed(db)
    yield "references", count


def _submissions(ports: Ports, site: str, before: datetime) -> Steps:
    for status in _CLOSED:
        for ids in _received_before(ports, site, before, _FILE.status == status):
            erasure = Erasure(new_id(), site, None, None, SYSTEM, now())
            with ports.database.transaction() as db:
                if going := _deletable(db, site, ids):
                    erasure_store.add(db, erasure)
                    erase_rows.erase(db, erasure.id, going)
            for _ in erase_objects.steps(ports, erasure.id, None) if going else ():
                yield "submissions", 0
            yield "submissions", len(going)


def _originals(ports: Ports, site: str, before: datetime) -> Steps:
    """Deletes old originals whose decisions are kept for longer. Ingress's sweep deletes any that a crash leaves."""
    for ids in _received_before(ports, site, before, _FILE.original.is_not(None)):
        with ports.database.transaction() as db:
            going = [one for one in _deletable(db, site, ids) if one.original]
            db.execute(update(submissions).where(_FILE.id.in_([one.id for one in going])).values(original=None))
            hashes = {one.sha256 for one in going if one.sha256}
            with_bytes = select(_FILE.sha256).where(_FILE.site == site, _FILE.original.is_not(None))
            hashes -= set(db.scalars(with_bytes.where(_FILE.sha256.in_(hashes))))
            made = delete(derivatives).filter_by(site=site).where(derivatives.c.sha256.in_(hashes))
            doomed = [*filter(None, (one.original for one in going)), *db.scalars(made.returning(derivatives.c.key))]
            pending_objects.add_orphans(db, doomed)
            for one in going:
                audit.record(db, site, SYSTEM, "original.expired", one.id)
        for key in doomed:
            ports.objects.purge(key)
        with ports.database.transaction() as db:
            pending_objects.forget(db, doomed)
        yield "originals", len(going)


def _derivatives(ports: Ports, site: str, before: datetime) -> Steps:
    """Deletes old derivatives, which are made again on demand. An unlocked or converted copy stays."""
    made = derivatives.c
    old = select(made.recorded_at, made.key, made.sha256).where(made.site == site, made.recorded_at < before)
    for page in paging.pages(ports.database, old, erase_rows.AT_A_TIME, made.recorded_at, made.key):
        with ports.database.reading() as db:
            if (cover := hold_store.coverage(db, site)).whole_site:
                return
            theirs = select(_FILE.sha256, _FILE.status, _FILE.received_at, families.ROOT.label("root"))
            files = db.execute(theirs.where(_FILE.site == site, _FILE.sha256.in_({row.sha256 for row in page})))
            busy = {
                one.sha256 for one in files if one.status in _OPEN or one.received_at > before or cover.of(one.root)
            }
            waiting = select(tables.actions.c.object).filter_by(site=site).where(actions.OPEN)
            spared = {*db.scalars(waiting.where(tables.actions.c.object.in_([row.key for row in page])))}
        spared |= {keys.derivative(site, row.sha256, name) for row in page for name in STAND_INS}
        going = [row.key for row in page if row.sha256 not in busy and row.key not in spared]
        for key in going:
            ports.objects.delete(key)
        with ports.database.transaction() as db:
            db.execute(delete(derivatives).where(made.key.in_(going)))
        yield "derivatives", len(going)


def _list_references(ports: Ports, site: str, before: datetime) -> Steps:
    """Deletes references that left the list before any file came whose decision can still be repeated."""
    with ports.database.reading() as db:
        oldest = db.scalar(select(func.min(_FILE.received_at)).where(_FILE.site == site, _FILE.original.is_not(None)))
        then = min(before, oldest or before) - _LONG_GRACE
        version, *_ = lists.outlook(db, site, lists.current_version(db, site), then)
    count = _REFERENCES_AT_A_TIME
    while version and count == _REFERENCES_AT_A_TIME:
        with ports.database.transaction() as db:
            count = references.delete_ended(db, site, version, _REFERENCES_AT_A_TIME)
        yield "references", count


def _deletable(db: Connection, site: str, ids: Sequence[str]) -> list[Relative]:
    """The submissions that may be deleted, as whole families, locked."""
    cover, by_root = hold_store.coverage(db, site, lock=True), defaultdict(list)
    relatives = families.of(db, site, ids, lock=True)
    undelivered = _undelivered(db, [one.id for one in relatives])
    for one in relatives:
        by_root[one.root].append(one)
    return [
        one
        for root, family in by_root.items()
        if not cover.of(root) and not any(one.status in _OPEN or one.id in undelivered for one in family)
        for one in family
        if one.status != Status.ERASED
    ]


def _undelivered(db: Connection, ids: Sequence[str]) -> set[str]:
    """Those decided lately or not yet delivered. An old case that a person just filed must first be printed."""
    decided, filed, parts = tables.decisions.c, tables.filings.c, tables.batch_parts

    def is_open(subject: ColumnElement[str]) -> ColumnElement[bool]:
        return select(tables.actions.c.id).where(actions.OPEN, tables.actions.c.subject_id == subject).exists()

    theirs = select(filed.submission_id).where(filed.submission_id.in_(ids), filed.withdrawn_at.is_(None))
    in_batches = theirs.join_from(tables.filings, parts).outerjoin(
        tables.batches, tables.batches.c.id == parts.c.batch_id
    )
    queries = (
        select(decided.submission_id).where(decided.submission_id.in_(ids), decided.decided_at > now() - _SETTLING),
        select(_FILE.id).where(_FILE.id.in_(ids), is_open(_FILE.id)),
        theirs.join_from(tables.filings, tables.processed).where(is_open(tables.processed.c.id)),
        in_batches.where(tables.batches.c.finished_at.is_(None) | is_open(parts.c.batch_id)),
    )
    return set(db.scalars(union(*queries)))


def _received_before(ports: Ports, site: str, before: datetime, which: ColumnElement[bool]) -> Iterator[list[str]]:
    query = select(_FILE.received_at, _FILE.arrival, _FILE.id).where(_FILE.site == site, _FILE.received_at < before)
    pages = paging.pages(ports.database, query.where(which), erase_rows.AT_A_TIME, _FILE.received_at, _FILE.arrival)
    return ([row.id for row in page] for page in pages)
