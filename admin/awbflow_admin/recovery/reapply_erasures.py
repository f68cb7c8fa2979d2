"""Brings the database and the store to agree on holds and erasures, whichever of the two is older."""

from dataclasses import dataclass, field

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.retention import Extent
from awbflow.infra.objects.port import Objects
from awbflow.infra.ports import Ports
from awbflow.retention import erase_objects, erase_rows, erasure_store, hold_store, journal
from awbflow.retention.journal import ErasureEntry
from awbflow.sites import store as sites
from awbflow.submissions import families, pending_objects
from awbflow_admin.recovery import backup_registry, records

_FILE = tables.submissions.c


@dataclass
class ErasuresReapplied:
    erasures: int = 0
    holds: int = 0
    """That stand."""
    stopped: list[str] = field(default_factory=list)
    """Why, for each site's erasure that a later hold has stopped."""


def run(ports: Ports, signing_key: str | None) -> ErasuresReapplied:
    check_journal(ports.objects)
    backup_registry.catch_up(ports)  # first, for the attestations
    for order in (journal.read_erasure(ports.objects, one) for one in journal.erasure_ids(ports.objects)):
        with ports.database.transaction() as db:
            _orphan_originals(db, order)
    journal.apply(ports)
    for order in (journal.read_erasure(ports.objects, one) for one in journal.erasure_ids(ports.objects)):
        with ports.database.transaction() as db:
            _erase_aliases(db, order)
        if order.erasure.extent is Extent.SITE:
            _lift_earlier_holds(ports, order.erasure)
    with ports.database.reading() as db:
        names = [site.name for site in sites.every(db)]
        every = [one.id for name in names for one in erasure_store.ordered(db, name)]
        standing = [hold for name in names for hold in hold_store.active(db, name)]
    done = ErasuresReapplied(holds=len(standing))
    for hold in standing:
        journal.write_hold(ports.objects, hold)
    for erasure_id in every:
        try:
            erase_objects.carry_out(ports, erasure_id, signing_key)
            done.erasures += 1
        except Conflict as hold_in_the_way:
            done.stopped.append(str(hold_in_the_way))
    return done


def check_journal(objects: Objects) -> None:
    for ids, read in (journal.erasure_ids, journal.read_erasure), (journal.hold_ids, journal.read_hold):
        for one in ids(objects):
            try:
                read(objects, one)
            except msgspec.DecodeError:
                raise Refused(f"The ledger's entry {one} is damaged. Put a sound copy in its place.") from None


def _orphan_originals(db: Connection, order: ErasureEntry) -> None:
    """Marks for removal the original of an erased member that was unpacked again: its tombstone names another."""
    for page in records.pages(order.tombstones):
        theirs = select(_FILE.original).where(_FILE.id.in_([one.submission_id for one in page]))
        pending_objects.add_orphans(db, {*filter(None, db.scalars(theirs))} - {one.original for one in page})


def _erase_aliases(db: Connection, order: ErasureEntry) -> None:
    """Erases submissions whose original was erased under another id, as after an earlier restore adopted it."""
    for page in records.pages(filter(None, (one.original for one in order.tombstones))):
        if ids := set(db.scalars(select(_FILE.id).where(_FILE.original.in_(page)))) - order.erasure.tally.pages.keys():
            sites.get(db, order.erasure.site, lock=True)
            family = families.of(db, order.erasure.site, ids, lock=True)
            erase_rows.erase(db, order.erasure.id, families.with_containers_and_members(family, ids))


def _lift_earlier_holds(ports: Ports, erasure: erasure_store.Erasure) -> None:
    """Lifts holds from before a site's erasure, since none stood when it was ordered or when it finished."""
    with ports.database.reading() as db:
        standing = hold_store.active(db, erasure.site)
    for hold in (one for one in standing if one.placed_at < (erasure.finished_at or erasure.ordered_at)):
        journal.remove_hold(ports.objects, hold.id)
        with ports.database.transaction() as db:
            hold_store.lift(db, hold, SYSTEM, "It had been lifted before the site was erased.")
