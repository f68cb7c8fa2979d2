"""Has cases decided again when the list changes or automatic filing resumes: paperwork often precedes its listing."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import store as decisions, urgency
from awbflow.domain.outcomes import Reason, Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates
from awbflow.infra.ports import Ports
from awbflow.lists import awaited_references, store as lists
from awbflow.queue import outbox
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_match import observations

_CASES_PER_TICK = 500


class _Case(NamedTuple):
    id: str
    list_seen: int
    sets: list[str]
    """Its pinned observations."""
    relatives_sets: list[str]
    proposed: set[str]


def recheck_cases(ports: Ports) -> bool:
    """Has the cases decided again in which a newer list has a number that was seen, there or in a relative."""
    with ports.database.reading() as db:
        behind = {site: version for site, version in lists.current_versions(db).items() if _cases(db, site, version, 1)}
    for site, version in behind.items():
        with ports.database.transaction() as db:
            _recheck_site(db, site, version)
    return bool(behind)


def mark_urgent_filings(ports: Ports) -> bool:
    """Hurries the waiting pages of shipments that the list has made urgent since they were filed."""
    with ports.database.reading() as db:
        shipments = urgency.overdue_for_printing(db)
    for site, awb in shipments:
        with ports.database.transaction() as db:
            urgency.mark_printing_urgent(db, site, awb)
    return bool(shipments)


def release_stopped(ports: Ports) -> bool:
    """Has the cases decided again that were held only because automatic filing was stopped, once it is not."""
    case = tables.submissions.c
    is_asked_about = select(tables.approvals).filter_by(submission_id=case.id).exists()
    held = select(case.id).where(
        case.status == Status.NEEDS_REVIEW, case.reason == Reason.ALL_TO_REVIEW, ~case.is_retried, ~is_asked_about
    )
    with ports.database.reading() as db:
        resumed = [site.name for site in sites.every(db) if not site.all_to_review]
        found = db.scalars(held.where(case.site.in_(resumed)).limit(_CASES_PER_TICK)).all()
    if found:
        with ports.database.transaction() as db:
            decisions.decide_again(db, found)
    return bool(found)


def _recheck_site(db: Connection, site: str, version: int) -> None:
    cases = _cases(db, site, version, _CASES_PER_TICK, lock=True)
    values = observations.values(db, {set_id for case in cases for set_id in (*case.sets, *case.relatives_sets)})
    # A number that came and went since a case last met the list may be in its grace period.
    oldest = min((case.list_seen for case in cases), default=version)
    listed = lists.listed(db, site, version, {value for _, value in values}, or_since=oldest + 1)
    listed_in: defaultdict[str, set[str]] = defaultdict(set)
    for set_id, value in values:
        if value in listed:
            listed_in[set_id].add(value)
    by_reference = awaited_references.take_affected(db, site, {case.id: case.list_seen for case in cases})
    for case in sorted(cases):
        own, theirs = (set().union(*map(listed_in.__getitem__, sets)) for sets in (case.sets, case.relatives_sets))
        filed = ({one.awb for one in decisions.filed(db, case.id)} if own or theirs else set()) - case.proposed
        if unfiled := own - filed:  # here, since a case that only a person can release is not decided again
            urgency.mark_by_numbers(db, submissions.get(db, site, case.id), unfiled)
        if case.sets and (unfiled or theirs - filed or case.id in by_reference):
            outbox.add(db, Envelope.new(site), Candidates(case.id, case.sets[-1]))
    submissions.mark_list_seen(db, [case.id for case in cases], version)


def _cases(db: Connection, site: str, version: int, most: int, *, lock: bool = False) -> list[_Case]:
    """Waiting submissions that have not met this version."""
    case, decision = tables.submissions.c, tables.decisions.c
    query = (
        select(case.id, case.list_seen, decision.pins, decision.proposals)
        .join(tables.decisions, (decision.submission_id == case.id) & (decision.version == case.version))
        .where(case.site == site, case.status == Status.NEEDS_REVIEW, case.list_seen < version)
        .limit(most)
    )
    rows = db.execute(query.with_for_update(of=tables.submissions, key_share=True, skip_locked=True) if lock else query)
    return [
        _Case(
            *row[:2],
            row.pins["observations"],
            list(row.pins.get("relatives", {}).values()),
            {one["awb"] for one in row.proposals},
        )
        for row in rows
    ]
