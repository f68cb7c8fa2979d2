"""Ranks the numbers that were read in a file, for the case screen and for the doubts about a person's filing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field

import msgspec
from sqlalchemy import Connection, select

from awbflow.db.tables import observations
from awbflow.decisions.store import CurrentDecision
from awbflow.domain.decisions import Caption, Disposition, Filing, Observation, Source
from awbflow.domain.formats import is_valid
from awbflow.domain.outcomes import UNAIDED, Reason
from awbflow.domain.reading import SPOTTER, Hidden
from awbflow.domain.sites import Site
from awbflow.lists import houses, store as lists
from awbflow.lists.houses import Consolidation

MOST_SIGHTINGS = 5000
_MOST_NEIGHBOURHOODS = 100
_NEAR = 2500  # 250 serials, with their check digit: a little further than match looks for a rival
_ILLEGIBLE = Reason.UNREADABLE_NUMBER, Reason.READINGS_DISAGREE, Reason.WRONG_CHECK_DIGIT
_HELD_BY_POLICY = Reason.TOO_UNCERTAIN, Reason.SLICE_FAILS_GATE, Reason.NOT_AUTOMATED, Reason.ALL_TO_REVIEW
_DOUBTS_OF_ONE_NUMBER = Reason.NOT_LISTED, Reason.UNCONFIRMED_NUMBER, Reason.PRINT_FAILED


@dataclass(frozen=True)
class Candidate:
    value: str
    is_listed: bool
    passes_check: bool
    seen: tuple[Observation, ...]
    """The best to look at comes first."""
    is_backed: bool = False
    """The system proposes it, or its serial is among listed ones."""
    links: Consolidation = field(default_factory=Consolidation)

    @property
    def is_shipments(self) -> bool:
        """Whether it is, or very likely is, some shipment's number."""
        is_said = self.is_announced or any(one.caption is Caption.MENTION or one.is_prefixed for one in self.seen)
        return self.is_listed or self.is_backed or (self.passes_check and is_said)

    @property
    def is_whole(self) -> bool:
        """Whether it could be filed as it was read."""
        return self.is_listed or (any(one.is_whole for one in self.seen) and "?" not in self.value)

    @property
    def pages(self) -> list[int]:
        return sorted({one.page for one in self.seen if one.page})

    @property
    def places(self) -> set[int]:
        return {one.place for one in self.seen}

    @property
    def readers(self) -> list[Observation]:
        """Each reader's best sighting."""
        return _best(self.seen, lambda one: (one.source, one.reader))

    @property
    def printed(self) -> list[Observation]:
        """Each place's best sighting."""
        return _best(self.seen, lambda one: one.place)

    @property
    def is_announced(self) -> bool:
        return any(one.caption in (Caption.NUMBER, Caption.MASTER) or one.source is Source.BARCODE for one in self.seen)

    @property
    def is_something_else(self) -> bool:
        return all(one.caption is Caption.CONTRARY or (one.is_lookalike and not one.caption) for one in self.seen)

    @property
    def is_master(self) -> bool:
        """Whether it is only the master number of pieces. On the first piece's label it is also that piece's own."""
        captions = {one.caption for one in self.seen}
        return Caption.MASTER in captions and Caption.NUMBER not in captions and not self.links.houses


def sightings(db: Connection, decision: CurrentDecision | None, pages: Sequence[int] = ()) -> list[Observation]:
    """A decision's observations, or none for an unaided case. A person learns of the reading only through this.

    With `pages`, it gives only those on these pages or on none.
    """
    if decision is None or decision.reason in UNAIDED or not decision.pins.observations:
        return []
    query = select(observations.c.detail).filter_by(set_id=decision.pins.observations[-1])
    page = observations.c.detail["page"].as_integer()
    query = query.where(page.in_(pages) | page.is_(None)) if pages else query
    found = db.scalars(query.order_by(observations.c.position).limit(MOST_SIGHTINGS)).all()
    return msgspec.convert(found, list[Observation])


def ranked(
    db: Connection, site: Site, decision: CurrentDecision | None, seen: Sequence[Observation]
) -> list[Candidate]:
    """The candidates, best first by today's list, less hidden text, stray codes and slips beside a good reading."""
    if decision is None:
        return []
    by_value = defaultdict(list)
    for one in sorted(seen, key=_display_order):
        if one.hidden in (None, Hidden.OBSCURED):
            by_value[one.value].append(one)
    version, formats = lists.current_version(db, site.name), site.formats
    listed = lists.listed(db, site.name, version, by_value)
    valid = {value for value in by_value if is_valid(value, formats)}
    known = {one.awb for one in decision.proposals} | _near_listed(db, site.name, version, valid - listed)
    links = houses.consolidations(db, site.name, by_value)
    every = [
        Candidate(value, value in listed, value in valid, tuple(its), value in known, links[value])
        for value, its in by_value.items()
    ]
    return list(_worth_a_look(sorted(every, key=_rank), is_illegible=decision.reason in _ILLEGIBLE))


def suggested(decision: CurrentDecision, found: Sequence[Candidate]) -> str | None:
    """The number that one key may accept unchosen. Where there is anything to choose between, there is none."""
    if len({(one.reason, one.awb) for one in decision.documents if one.disposition is Disposition.OPEN}) > 1:
        return None
    if decision.reason in _HELD_BY_POLICY and len(decision.proposals) == 1:
        return decision.proposals[0].awb
    is_alone = len(found) == 1 and found[0].is_whole and found[0].is_shipments and len(decision.proposals) <= 1
    if not (is_alone and decision.reason in _DOUBTS_OF_ONE_NUMBER):
        return None
    return found[0].value if all(one.awb == found[0].value for one in decision.proposals) else None


def left_out(filings: Sequence[Filing], found: Sequence[Candidate]) -> list[tuple[int, str]]:
    """Pages that show a shipment's number and would not be filed under it, each with that number."""
    filed = {one.awb: set(one.pages) for one in filings}
    chosen = {place for one in found if one.value in filed for place in one.places}
    pages_with = {one.value: set(one.pages) for one in found}

    def is_expected(one: Candidate, page: int) -> bool:
        """Whether it is the master on a house's page, or one of several houses on their master's."""
        if any(page in filed.get(house, ()) for house in one.links.houses):
            return True
        is_masters = any(page in filed.get(master, ()) for master in one.links.masters)
        return is_masters and sum(page in pages_with[other.value] for other in found if other.links.masters) > 1

    return sorted(
        {
            (seen.page, one.value)
            for one in found
            if one.is_shipments and not one.is_master
            for seen in one.seen
            if seen.page and seen.page not in filed.get(one.value, ()) and seen.caption is not Caption.OTHER_SHIPMENT
            if one.value in filed or seen.place not in chosen  # else the person has chosen between two readings
            if not is_expected(one, seen.page)
        }
    )


def _best(seen: Sequence[Observation], kind: Callable[[Observation], object]) -> list[Observation]:
    best: dict[object, Observation] = {}
    for one in seen:
        best.setdefault(kind(one), one)
    return list(best.values())


def _display_order(seen: Observation) -> tuple[bool, bool, bool, bool, float]:
    """A sort key that puts printed digits first, since a person can check those and cannot check bars."""
    is_weak = seen.reader == SPOTTER or seen.source is Source.REPAIR
    return not seen.box, seen.source is Source.BARCODE, seen.caption is not Caption.NUMBER, is_weak, -seen.confidence


def _near_listed(db: Connection, site: str, version: int, values: Set[str]) -> set[str]:
    """The values that lie near listed serials. Shippers draw consecutive ones, so these are no phone numbers."""
    ranges = {
        value: (str(max(int(value) - _NEAR, 0)).zfill(len(value)), str(int(value) + _NEAR).zfill(len(value)))
        for value in sorted(filter(str.isdigit, values))[:_MOST_NEIGHBOURHOODS]
    }
    found = lists.between(db, site, version, ranges.values())[0] if ranges else set()
    return {value for value, (low, high) in ranges.items() if any(low <= awb <= high for awb in found)}


def _rank(one: Candidate) -> tuple[int, ...]:
    is_master = one.is_master or bool(one.links.houses)
    doubts = is_master, not one.is_listed, not one.is_announced, one.is_something_else, not one.passes_check
    return not one.is_shipments, *doubts, not one.is_whole, min(one.places)


def _worth_a_look(ranked: Sequence[Candidate], *, is_illegible: bool) -> Iterator[Candidate]:
    """Filters the candidates. Bare numbers count only for want of a better, or if one may be the trouble."""
    shown: set[int] = set()
    has_shipment = any(one.is_shipments for one in ranked)
    for one in ranked:
        is_stray = one.is_something_else or all(seen.is_enclosed for seen in one.seen)
        is_bare = one.passes_check and one.is_whole and not has_shipment
        is_unsettled = one.is_announced or any(seen.hidden for seen in one.seen) or is_illegible
        is_new = one.passes_check or not one.places <= shown
        if one.is_shipments or (not is_stray and is_new and (is_bare or is_unsettled)):
            shown |= one.places
            yield one
