"""What is kept of a list's other columns: an entry for each reference of each shipment, found by its hash."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

from msgspec import Struct

from awbflow.domain.references import ListedReference, reference_key

SHORTEST_KEY = 5
NO_SHIPMENT = ""
"""In place of an AWB: the reference is also on a row that has none, or on too many rows to keep them all."""
BETWEEN_CELLS = "\t"
_HASH_BITS, _SHORT_BITS = 56, 20


class ReferenceEntry(Struct, frozen=True, array_like=True, gc=False):
    hash: int
    awb: str
    header: str = ""
    other_cells: str | None = ""
    """The row's names and other references, in one string. None once the shipment is erased."""


def reference_hash(text: str) -> int | None:
    """The hash by which a reference is found, or None if it is too short to be looked for.

    It is stored, so a change to it or to `reference_key` hides every list's references until its next import.
    """
    if len(key := reference_key(text)) < SHORTEST_KEY:
        return None
    plain = key.lstrip("0") if key.isdigit() else key  # a spreadsheet drops a number's leading zeros
    return int.from_bytes(blake2b(plain.encode(), digest_size=_HASH_BITS // 8).digest())


def short_hash(whole: int) -> int:
    """A hash's first bits. They tell which changes to a list may matter, and many references share them."""
    return whole >> (_HASH_BITS - _SHORT_BITS)


def hashes_from(short: int) -> tuple[int, int]:
    """The first and the last hash that have this short one."""
    spread = 1 << (_HASH_BITS - _SHORT_BITS)
    return short * spread, (short + 1) * spread - 1


def rows_by_hash(entries: Iterable[ReferenceEntry]) -> dict[int, list[ListedReference]]:
    """Groups entries for looking up. A reference that is no one shipment's is left out, with all its rows."""
    rows: defaultdict[int, list[ListedReference]] = defaultdict(list)
    shared = set()
    for one in entries:
        if one.awb == NO_SHIPMENT:
            shared.add(one.hash)
        cells = tuple(one.other_cells.split(BETWEEN_CELLS)) if one.other_cells else ()
        rows[one.hash].append(ListedReference(one.awb, one.header, cells))
    return {hashed: found for hashed, found in rows.items() if hashed not in shared}
