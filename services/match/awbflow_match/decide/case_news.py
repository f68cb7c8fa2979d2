"""Compares some open cases with the list: whether it has changed in anything that deciding them asks of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from awbflow.decisions import case_index
from awbflow.domain.formats import named
from awbflow.domain.sites import Site
from awbflow.lists import awaited_references, changes, houses, list_formats, references, removals
from awbflow_match.list_snapshot import ListSnapshot, neighbourhood


@dataclass(frozen=True)
class OpenCase:
    id: str
    list_seen: int
    routine: bool
    cut_off: datetime | None
    latest_set: str
    formats: Sequence[str]
    """That it was read for."""
    numbers: set[str]
    """Those in it and its relatives, those of which they may be misreadings, and those that are proposed."""


class CaseNews:
    def __init__(self, db: Connection, site: Site, version: int, cases: Sequence[OpenCase]) -> None:
        self._version, behind = version, [case for case in cases if case.list_seen < version]
        is_asked = behind and site.finds_formats
        self._formats = set(named(list_formats.in_force(db, site.name, version))) if is_asked else set()
        self._by_reference = awaited_references.take_affected(db, site.name, {one.id: one.list_seen for one in behind})
        self._hashes = awaited_references.of(db, [case.id for case in cases])
        self._awbs_by_hash = references.awbs_by_short_hash(db, site.name, set().union(*self._hashes.values()))
        asked = set().union(*map(self._asked_by, behind))
        self._last_changes = changes.last_changes(db, site.name, asked), houses.last_changes(db, site.name, asked)
        self._removed_in = removals.since(db, site.name, min(case.list_seen for case in behind)) if behind else {}
        self._removed = ListSnapshot(self._removed_in.keys())
        spans = {span for case in cases for value in case.numbers for span in self._spans(case, value)}
        self._empty = changes.empty(db, site.name, spans)

    def could_change(self, case: OpenCase) -> bool:
        return (seen := case.list_seen) < self._version and (
            case.id in self._by_reference
            or not self._formats <= set(named(case.formats))
            or any(last.get(value, 0) > seen for value in self._asked_by(case) for last in self._last_changes)
            or any(self._has_other_neighbours(case, value) for value in case.numbers)
        )

    def keys_of(self, case: OpenCase) -> Iterator[str]:
        """The keys by which any later change that could concern it finds it."""
        yield from self._asked_by(case)
        hashes = self._hashes.get(case.id)
        yield from [case_index.ANY_REFERENCE] if hashes is None else map(case_index.reference_key, hashes)
        for value in case.numbers:
            if (span := self._spans(case, value)[0]) in self._empty:
                yield from map(case_index.block_key, span[:2])

    def _asked_by(self, case: OpenCase) -> set[str]:
        return case.numbers.union(*(self._awbs_by_hash.get(one, ()) for one in self._hashes.get(case.id, ())))

    def _has_other_neighbours(self, case: OpenCase, value: str) -> bool:
        """Whether it has gained its first listed neighbour, or lost one with no grace."""
        _, then, since = self._spans(case, value)
        has_gained = then in self._empty and since not in self._empty
        return has_gained or any(self._removed_in[one] > case.list_seen for one in self._removed.neighbours(value))

    def _spans(self, case: OpenCase, value: str) -> tuple[changes.Span, changes.Span, changes.Span]:
        """A number's neighbourhood now, when the case last met the list, and at any time since."""
        near, now, then = neighbourhood(value), self._version, min(case.list_seen, self._version)
        return (*near, now, now), (*near, then, then), (*near, then, now)
