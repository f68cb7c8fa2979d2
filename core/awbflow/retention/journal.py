"""The journal of erasures and holds in the object store, from which an older database learns of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO

import msgspec

from awbflow.infra.objects.keys import ERASURES, HOLDS
from awbflow.infra.objects.port import Objects
from awbflow.retention.erasure_store import Erasure
from awbflow.retention.hold_store import Hold
from awbflow.submissions.tombstones import Tombstone


@dataclass(frozen=True)
class ErasureEntry:
    erasure: Erasure
    tombstones: list[Tombstone]
    """None are listed for a site."""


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
