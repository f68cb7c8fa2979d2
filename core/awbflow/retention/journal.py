"""The journal of erasures and holds in the object store, from which an older database learns of them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO

import msgspec

from awbflow.db.tables import erasures, holds
from awbflow.infra.objects.keys import ERASURES, HOLDS
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import Ports
from awbflow.retention import erase_rows, hold_store
from awbflow.retention.erasure_store import Erasure
from awbflow.retention.hold_store import Hold
from awbflow.sites import store as sites
from awbflow.submissions.tombstones import Tombstone


@dataclass(frozen=True)
class ErasureEntry:
    erasure: Erasure
    tombstones: list[Tombstone]
    """None are listed for a site."""


def apply(ports: Ports) -> None:
    """Tells the database of the holds and erasures that it lacks. Those erasures are then due."""
    with ports.database.reading() as db:
        names = [site.name for site in sites.every(db)]
        known = {*db.scalars(erasures.select().where(erasures.c.extent.is_not(None))), *db.scalars(holds.select())}
    for hold_id in (one for one in hold_ids(ports.objects) if one not in known):
        with suppress(MissingObject):  # lifted meanwhile
            if (hold := read_hold(ports.objects, hold_id)).subject.site in names:
                with ports.database.transaction() as db:
                    hold_store.add(db, hold)
    for entry in (read_erasure(ports.objects, one) for one in erasure_ids(ports.objects) if one not in known):
        with ports.database.transaction() as db:
            erase_rows.reapply(db, entry.erasure, entry.tombstones)


def write_erasure(objects: Objects, order: ErasureEntry) -> None:
    objects.put(f"{ERASURES}{order.erasure.id}.json", BytesIO(msgspec.json.encode(order)))


def erasure_ids(objects: Objects) -> Iterator[str]:
    return _ids(objects, ERASURES)


def read_erasure(objects: Objects, erasure_id: str) -> ErasureEntry:
    return msgspec.json.decode(objects.read(f"{ERASURES}{erasure_id}.json"), type=ErasureEntry)


def write_hold(objects: Objects, hold: Hold) -> None:
    """Writes a hold without its reason, since the journal is not encrypted."""
    objects.put(f"{HOLDS}{hold.id}.json", BytesIO(msgspec.json.encode(replace(hold, why=""))))


def hold_ids(objects: Objects) -> Iterator[str]:
    return _ids(objects, HOLDS)


def read_hold(objects: Objects, hold_id: str) -> Hold:
    return msgspec.json.decode(objects.read(f"{HOLDS}{hold_id}.json"), type=Hold)


def remove_hold(objects: Objects, hold_id: str) -> None:
    objects.delete(f"{HOLDS}{hold_id}.json")


def _ids(objects: Objects, prefix: str) -> Iterator[str]:
    keys = sorted(one.key for one in objects.under(prefix) if one.key.endswith(".json"))
    return (key.removeprefix(prefix).removesuffix(".json") for key in keys)
