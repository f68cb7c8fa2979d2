"""Verifies a site's audit hash chain from its first entry, in constant memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, select

from awbflow.audit import entries
from awbflow.audit.store import UNSEALED
from awbflow.db import paging
from awbflow.db.database import Database
from awbflow.db.tables import audit, audit_reasons
from awbflow.domain.audit import Head, hash_of, hash_of_reason, hashed_fields

_MOST_NAMED = 20


@dataclass
class ChainCheck:
    head: Head
    """The last entry that was looked at."""
    faults: int = 0
    named: list[str] = field(default_factory=list)
    """The first few faults."""

    def add_fault(self, fault: str) -> None:
        self.faults += 1
        if len(self.named) < _MOST_NAMED:
            self.named.append(fault)


def verify(database: Database, site: str, noted: Iterable[Head] = ()) -> ChainCheck:
    """Checks the chain and any noted heads. Links use stored hashes, so one change is one fault and hides none."""
    verdict, hashes = ChainCheck(Head(site)), defaultdict(set)
    for head in noted:
        if head.site == site and head.position:
            hashes[head.position].add(head.hash)
    try:
        for entry in _walk(database, audit, (audit.c.site == site) & ~UNSEALED, "position", "number"):
            if fault := _fault_in(entry, verdict.head):
                verdict.add_fault(fault)
            if hashes.pop(entry.position, set()) - {entry.hash}:
                verdict.add_fault(f"Position {entry.position} is not the head that was noted: the chain was rewritten.")
            if entry.position > verdict.head.position:
                verdict.head = Head(site, entry.position, entry.hash)
    except (ValueError, TypeError):  # SQLite stores anything in any column
        verdict.add_fault(f"An entry within {entries.AT_A_TIME:,} of position {verdict.head.position} is unreadable.")
        return verdict
    if (furthest := max(hashes, default=0)) > verdict.head.position:
        verdict.add_fault(
            f"It ends at position {verdict.head.position}, but {furthest} was noted: its end was cut off."
        )
    for reason in _walk(database, audit_reasons, audit_reasons.c.site == site, "hash"):
        if hash_of_reason(reason.salt, reason.text) != reason.hash:
            verdict.add_fault(f"The reason with the hash {reason.hash!a} was changed.")
    return verdict


def _fault_in(entry: Row[Any], before: Head) -> str | None:
    first, last = before.position + 1, entry.position - 1
    if entry.position < first:
        return f"Entry {entry.number} is a second at position {entry.position}: one was inserted."
    if entry.position > first:
        return f"Position {first} was removed." if first == last else f"Positions {first} to {last} were removed."
    if hash_of(hashed_fields(entry, entry.position, entry.sealed_at, before.hash)) != entry.hash:
        return (
            f"Position {entry.position} (entry {entry.number}) was changed, moved or inserted, or follows one that was."
        )
    return None


def _walk(database: Database, table: Table, which: ColumnElement[bool], *order: str) -> Iterator[Row[Any]]:
    return chain.from_iterable(paging.pages(database, select(table).where(which), entries.AT_A_TIME, *table.c[order]))
