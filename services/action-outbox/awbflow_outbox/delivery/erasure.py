"""Carries out an erasure at a target: a file is removed, and a batch is swapped for one without the erased pages."""

from dataclasses import replace
from functools import partial

from awbflow.actions import store as actions
from awbflow.batches import store as batches
from awbflow.batches.store import Batch
from awbflow.db import statements, tables
from awbflow.domain.retention import CopyState
from awbflow.domain.targets import PENDING_PRINT
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed
from awbflow.infra.objects import keys
from awbflow.queue import outbox
from awbflow.retention import take_back
from awbflow.submissions import tombstones
from awbflow_outbox.targets.adapters import FileStore
from awbflow_outbox.targets.attempt import Attempt, DeliveryError

BEING_REMADE = "its batch has yet to be made again without the erased pages"


def erase_at_target(attempt: Attempt, store: FileStore) -> str:
    """Removes or replaces a delivered file, and returns the receipt that the erasure counts."""
    ours, database = attempt.action, attempt.ports.database
    if ours.staged_as or not ours.delivered_as:
        store.discard_staged(ours)  # first: if it is published meanwhile, it is found next
    if not ours.delivered_as:
        return take_back.NOT_THERE
    take_back.backfill_hashes(attempt.ports, tables.actions.c.id == ours.id, actions.OPEN)
    with database.reading() as db:
        # A batch's delivery outlasts the erasure, and knows what has been put in its place since.
        *_, delivered = actions.get(db, ours.id), *actions.where(db, tables.actions.c.id == ours.undoes)
        has_others = ours.folder == PENDING_PRINT and not tombstones.is_site_erased(db, ours.site)
        batch = batches.find(db, ours.site, delivered.subject_id) if has_others else None
    way = store.erase(attempt, delivered, partial(_with_remake, attempt, batch) if batch else None)
    if way is CopyState.REPLACED:
        with database.transaction() as db:
            statements.change(db, tables.actions, {"sha256": actions.get(db, ours.id).sha256}, id=delivered.id)
    elif way is CopyState.CHANGED and not delivered.sha256:  # nothing tells whether it is ours
        return CopyState.DELIVERED
    elif way is CopyState.COLLECTED and delivered.id == ours.id and ours.staged_as:
        return CopyState.PERHAPS_DELIVERED
    return way


def _with_remake(attempt: Attempt, batch: Batch) -> Attempt:
    """The same attempt, with the batch's new file as its content. Asks for that if it is not there."""
    if (key := batch.file_for(attempt.action.name)) and attempt.ports.objects.is_sound(key):
        return replace(attempt, action=replace(attempt.action, object=key))
    with attempt.ports.database.transaction() as db:
        if not (batch := batches.get(db, batch.site, batch.id, lock=True)).pdf:  # a cleared one would not be built
            batches.replace_files(db, batch, *keys.unmade_batch_files(batch.site, batch.id))
        outbox.add(db, Envelope.new(batch.site), BatchClosed(batch.id))
    raise DeliveryError(BEING_REMADE)
