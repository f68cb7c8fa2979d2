"""Orders the removal of an erasure's files from folder and S3 targets, and counts what became of each.

Each removal is an action whose subject is the erasure. It has the file's name, so it is deleted once it is counted.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, func, select, update

from awbflow.actions import store as actions
from awbflow.db import tables
from awbflow.domain.actions import Action, Kind, Result, State
from awbflow.domain.ids import derived_id
from awbflow.domain.retention import MOST_NAMED, TAKEN_BACK, CopyState, Extent, ExternalCopies, summed
from awbflow.infra.disk import sha256_of
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.retention import delete_rows, erasure_store, external_copies
from awbflow.retention.descendants import Descendants
from awbflow.retention.erasure_store import Erasure

NOT_THERE = "it had not arrived"
"""The receipt for a file that was at most begun. Any other is a Way."""
_ACTION = tables.actions.c
_AT_A_TIME = 200
_REMAKING = timedelta(minutes=1)  # unless the batch is made again sooner


def order(db: Connection, erasure: Erasure, found: Descendants, puts: list[Action]) -> None:
    """Queues an action to take back each delivery. `puts` are as they stood before their batches lost their files."""
    to_remake = {one.id for one in found.batches if one.pdf and erasure.extent is not Extent.SITE}
    for put in puts:
        same = "site", "target", "folder", "name", "object", "staged_in", "staged_at", "delivered_as", "sha256"
        values = {name: getattr(put, name) for name in same} | {"id": derived_id(erasure.id, put.id), "undoes": put.id}
        staged_as = None if put.state is State.DONE else put.staged_as
        delay = _REMAKING if put.subject_id in to_remake else timedelta()
        actions.add(db, [put.subject_id], delay, **values, subject_id=erasure.id, kind=Kind.ERASE, staged_as=staged_as)


def backfill_hashes(ports: Ports, *which: ColumnElement[bool]) -> None:
    """Hashes our copies of delivered files before they go. Release 0.1.0 kept no hash of a batch in a folder."""
    with ports.database.reading() as db:
        lacking = actions.where(db, *which, _ACTION.sha256.is_(None), _ACTION.delivered_as.is_not(None))
    for one in (one for one in lacking if one.object):
        with suppress(MissingObject), ports.objects.open(one.object or "") as content:
            both, digest = _ACTION.id.in_((one.id, one.undoes)), sha256_of(content)
            with ports.database.transaction() as db:
                db.execute(update(tables.actions).where(both, _ACTION.sha256.is_(None)).values(sha256=digest))


def of(erasure_id: str) -> ColumnElement[bool]:
    return _ACTION.subject_id == erasure_id


def count_ended(db: Connection, erasure_id: str) -> bool:
    """Moves some ended removals into the erasure's tally. True if that leaves some."""
    tally = erasure_store.get(db, erasure_id, lock=True).tally
    found = db.scalars(select(_ACTION.id).where(of(erasure_id), ~actions.OPEN).limit(_AT_A_TIME + 1)).all()
    ids = found[:_AT_A_TIME]
    attempt = tables.action_attempts.c
    done = select(attempt.action_id, attempt.detail).where(attempt.action_id.in_(ids), attempt.result == Result.DONE)
    receipts = dict(db.execute(done).all())
    ended = list(_outcomes(actions.where(db, _ACTION.id.in_(ids)), receipts))
    tally.taken_back = summed([*tally.taken_back, *(one for one in ended if one.way in TAKEN_BACK)])
    tally.elsewhere = summed([*tally.elsewhere, *(one for one in ended if one.way not in TAKEN_BACK)])
    if ids:
        erasure_store.change(db, erasure_id, tally=tally)
        delete_rows.drop_actions(db, _ACTION.id.in_(ids))
    return len(found) > len(ids)


def uncounted(db: Connection, erasure_id: str) -> list[ExternalCopies]:
    """The files that have yet to be taken back. A site may have millions, so only the first are named."""
    first = db.scalars(select(_ACTION.id).where(of(erasure_id)).order_by(_ACTION.number).limit(MOST_NAMED)).all()
    named = summed(
        external_copies.of_put(one, CopyState.AWAITING_REMOVAL) for one in actions.where(db, _ACTION.id.in_(first))
    )
    names = {(one.place, one.what): one.names for one in named}
    place, at = (_ACTION.target, _ACTION.folder), func.coalesce(_ACTION.staged_at, _ACTION.created_at)
    counts = select(*place, func.count(), func.min(at), func.max(at)).where(of(erasure_id)).group_by(*place)
    found = [ExternalCopies(CopyState.AWAITING_REMOVAL, *row) for row in db.execute(counts)]
    return [replace(one, names=names.get((one.place, one.what), ())) for one in found]


def changed_erasures(db: Connection) -> list[str]:
    """The finished erasures of which some removals have ended since they were attested."""
    erasure = tables.erasures.c
    has_ended = select(_ACTION.id).where(_ACTION.subject_id == erasure.id, ~actions.OPEN).exists()
    finished = select(erasure.id).where(erasure.extent.is_not(None), erasure.finished_at.is_not(None))
    return list(db.scalars(finished.where(has_ended)))


def _outcomes(ended: list[Action], receipts: dict[str, str]) -> Iterator[ExternalCopies]:
    """What became of each file. One whose removal was dropped, or settled by a person, is not known to be gone."""
    for one in ended:
        if (receipt := receipts.get(one.id)) != NOT_THERE:
            unsure = CopyState.DELIVERED if one.delivered_as and not one.staged_as else CopyState.PERHAPS_DELIVERED
            yield external_copies.of_put(one, CopyState(receipt) if receipt in tuple(CopyState) else unsure)
