"""Takes in the originals whose records a restore has lost. Only once every erasure has been carried out.

Each stays where it lies, and its submission commits with its event, so this is safe to interrupt and to repeat.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from os import SEEK_END
from typing import Any
from uuid import UUID

from sqlalchemy import Row, select

from awbflow.db import tables
from awbflow.decisions import urgency
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import derived_id, new_id, now
from awbflow.domain.retention import Extent, Subject, years_before
from awbflow.infra.disk import sha256_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Submitted
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject, ObjectInfo
from awbflow.infra.ports import Ports
from awbflow.queue import outbox
from awbflow.retention import hold_store, journal
from awbflow.retention.hold_store import Hold
from awbflow.sites import store as sites
from awbflow.submissions import pending_objects, store as submissions, tombstones
from awbflow.submissions.store import Submission
from awbflow_admin.recovery import records
from awbflow_admin.recovery.records import ORIGINALS, Claim
from awbflow_admin.recovery.salvage import Salvage

CHANNEL = "recovered"


@dataclass
class Adopted:
    taken: int = 0
    damaged: int = 0
    siteless: Counter[str] = field(default_factory=Counter)
    """By the name of a site that the database lacks."""
    held_sites: list[str] = field(default_factory=list)


def run(ports: Ports, salvage: Salvage, by: str) -> Adopted:
    done = Adopted()
    with ports.database.reading() as db:
        known = {site.name: site for site in sites.every(db)}
        erased = {name for name in known if tombstones.is_site_erased(db, name)}
        held = {name for name in known if hold_store.active(db, name)}
    originals = (one for one in ports.objects.under(keys.SITES) if records.kind_of(one.key) == ORIGINALS)
    for page in records.pages(originals):
        with ports.database.reading() as db:
            claims = records.claims(db, [one.key for one in page])
        # One that was only announced may have got its submission since, and the sweep would take it.
        loose = [one for one in page if claims.get(one.key) is not Claim.SUBMISSION]
        earlier = salvage.submissions([one.key for one in loose]) if loose else {}
        for one in sorted(loose, key=_received_at):
            if (site := known.get(records.site_of(one.key))) is None:
                done.siteless[records.site_of(one.key)] += 1
            elif claims.get(one.key) is Claim.CONDEMNED:
                ports.objects.purge(one.key)
            elif _received_at(one) < years_before(now(), site.retention.original_years) and site.name not in held:
                ports.objects.purge(one.key)  # retention had taken it, and an older store has brought it back
            elif site.name not in erased:
                is_sound = _adopt(ports, one, earlier.get(one.key), by)
                done.taken += is_sound
                done.damaged += not is_sound
    done.held_sites = [name for name in sorted(held) if _widen_holds(ports, name)]
    return done


def _adopt(ports: Ports, stored: ObjectInfo, earlier: Row[Any] | None, by: str) -> bool:
    key, site = stored.key, records.site_of(stored.key)
    try:
        with ports.objects.open(key) as content:
            sha256, size = sha256_of(content), content.seek(0, SEEK_END)
            content.seek(0)
            name = f"recovered-{sha256[:12]}{'.pdf' if content.read(5) == b'%PDF-' else ''}"
    except MissingObject:
        return False
    new = Submission(new_id(), site, CHANNEL, derived_id(CHANNEL, key), name, size, sha256, key, _received_at(stored))
    with ports.database.transaction() as db:
        if earlier:
            new = replace(new, name=earlier.name, sender=earlier.sender, urgent=earlier.urgent)
            # A member's id is left to its container, which is unpacked again.
            is_taken = submissions.exists(db, site, earlier.id) or submissions.by_source(db, site, earlier.source_key)
            if not (earlier.parent_id or is_taken):
                new = replace(new, id=earlier.id, channel=earlier.channel, source_key=earlier.source_key)
        if submissions.add(db, new, by):
            pending_objects.forget(db, [key])
            urgency.mark_by_name(db, new)
            outbox.add(db, Envelope.new(site), Submitted(new.id, sha256, key))
    return True


def _received_at(stored: ObjectInfo) -> datetime:
    """When an original was received, from the time in its key, which outlasts any copying."""
    try:
        return min(now(), datetime.fromtimestamp((UUID(stored.key.rpartition("/")[2]).int >> 80) / 1000, UTC))
    except (ValueError, OverflowError, OSError):
        return stored.written_at


def _widen_holds(ports: Ports, site: str) -> bool:
    """Holds the whole site if a held submission's record is lost, since any recovered file may be that one."""
    with ports.database.transaction() as db:
        by_id = (one for one in hold_store.active(db, site) if one.subject.extent is Extent.SUBMISSION)
        lost = next((one for one in by_id if not submissions.exists(db, site, one.subject.name)), None)
        if not (lost and db.scalar(select(tables.submissions.c.id).filter_by(site=site, channel=CHANNEL).limit(1))):
            return False
        why = f"Hold {lost.id} is on a submission that was recovered under a new id."
        hold = Hold(derived_id(lost.id, CHANNEL), Subject(site, Extent.SITE, site), why, SYSTEM, now())
        is_new = hold_store.add(db, hold)
    if is_new:
        journal.write_hold(ports.objects, hold)
    return is_new
