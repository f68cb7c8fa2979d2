"""Has cases decided again when the list changes or automatic filing resumes: paperwork often precedes its listing."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import store as decisions, urgency
from awbflow.domain.decisions import Disposition
from awbflow.domain.formats import named
from awbflow.domain.outcomes import Reason, Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates
from awbflow.infra.ports import Ports
from awbflow.lists import awaited_references, houses, list_formats, store as lists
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
    has_proposals: bool


def recheck_cases(ports: Ports) -> bool:
    """Has cases decided again for which a newer list has an open page's number, or gains any that was seen.

    So are those that were read before the list had one of its formats, and those that show a house with a new master.
    """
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
    known = {seen: lists.listed(db, site, seen, listed) for seen in {case.list_seen for case in cases}}
    unread = {seen for seen in known if _has_new_formats(db, site, seen, version)}
    regrouped = {seen: houses.changed_since(db, site, listed, seen) for seen in known}
    for case in sorted(cases):
        shown = set().union(*(listed_in[set_id] for set_id in (*case.sets, *case.relatives_sets)))
        unfiled = _meet_open_pages(db, site, case.id) if shown or case.has_proposals else set()
        is_news = shown - known[case.list_seen] or shown & unfiled or shown & regrouped[case.list_seen]
        if case.sets and (is_news or case.id in by_reference or case.list_seen in unread):
            outbox.add(db, Envelope.new(site), Candidates(case.id, case.sets[-1]))
    submissions.mark_list_seen(db, [case.id for case in cases], version)


def _has_new_formats(db: Connection, site: str, seen: int, version: int) -> bool:
    """Whether the site takes its formats from the list, and that has gained one since the version `seen`."""
    if not sites.get(db, site).finds_formats:
        return False
    before, after = (set(named(list_formats.in_force(db, site, one))) for one in (seen, version))
    return not after <= before


def _meet_open_pages(db: Connection, site: str, submission_id: str) -> set[str]:
    """Sets a case's urgency by its open pages' numbers, and returns those that are not merely another document's."""
    submission = submissions.get(db, site, submission_id)
    standing = decisions.current(db, submission)
    assert standing
    numbers = urgency.numbers_for_open_pages(db, standing.pins.observations, standing.documents)
    decisions.hurry_case(db, submission, numbers)  # here, since one that only a person can release is not decided again
    filed = {one.awb for one in standing.documents if one.disposition is Disposition.FILED}
    return numbers - (filed - {one.awb for one in standing.proposals})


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
            bool(row.proposals),
        )
        for row in rows
    ]
