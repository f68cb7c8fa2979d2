"""Has cases decided again when the list changes or automatic filing resumes: paperwork often precedes its listing."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, select

from awbflow.db import tables
from awbflow.decisions import case_index, store as decisions, urgency
from awbflow.domain.errors import Locked
from awbflow.domain.formats import named
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.priorities import Priority, topic_for
from awbflow.domain.shipment_list import most_urgent
from awbflow.domain.sites import Site
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates
from awbflow.infra.ports import Ports
from awbflow.lists import changes, houses, list_formats, references, removals, store as lists
from awbflow.queue import outbox, overflow
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.worker.background import BackgroundTasks
from awbflow_match import observations
from awbflow_match.decide.case_news import CaseNews, OpenCase
from awbflow_match.list_snapshot import neighbourhoods
from awbflow_match.listing import numbers_in

_CASES_AT_A_TIME = 200
_MOST_WAITING = 1000  # more would count as overload, and new files would lose their deep reads
_SECONDS_BETWEEN_STEPS = 0.05  # for others to write to SQLite
_NEVER = datetime(9000, 1, 1, tzinfo=UTC)
_FILE, _CASE, _DECISION = tables.submissions.c, tables.cases.c, tables.decisions.c


class Rechecker:
    """Rechecks cases on a thread of its own, so that a mass of them delays no new file's decision."""

    def __init__(self) -> None:
        self._tasks = BackgroundTasks("decide")

    def tick(self, ports: Ports) -> None:
        def work() -> None:
            while recheck_cases(ports, is_paced=True) and not self._tasks.stop.wait(_SECONDS_BETWEEN_STEPS):
                pass

        self._tasks.start("recheck", work)

    def close(self) -> None:
        self._tasks.close()


def recheck_cases(ports: Ports, *, is_paced: bool = False) -> bool:
    """Compares some cases with the list, and has those decided again that it could change. True if there may be more.

    A case is due after each decision, after a change that touches one of its keys, and when its cut-off comes near.
    If `is_paced`, a site's mass of cases is sent only as fast as it is decided.
    """
    with ports.database.reading() as db:
        checked = changes.checked_versions(db)
        due = {site for site, version in lists.current_versions(db).items() if version > checked.get(site, 0)}
        due.update(db.scalars(select(_CASE.site).where(case_index.is_due()).distinct()))
    has_more = False
    for site in sorted(due):
        with suppress(Locked), ports.database.transaction() as db:
            has_more |= _recheck_site(db, sites.get(db, site), is_paced=is_paced)
    return has_more


def mark_urgent_filings(ports: Ports) -> bool:
    """Hurries the waiting pages of shipments that the list has made urgent since they were filed."""
    with ports.database.reading() as db:
        shipments, has_marked = urgency.overdue_for_printing(db), False
    for site, awb in shipments:
        with suppress(Locked), ports.database.transaction() as db:
            urgency.mark_printing_urgent(db, site, awb)
            has_marked = True
    return has_marked


def release_stopped(ports: Ports) -> bool:
    """Has the cases decided again that were held only because automatic filing was stopped, once it is not."""
    case = tables.submissions.c
    is_asked_about = select(tables.approvals).filter_by(submission_id=case.id).exists()
    held = select(case.id).where(
        case.status == Status.NEEDS_REVIEW, case.reason == Reason.ALL_TO_REVIEW, ~case.is_retried, ~is_asked_about
    )
    with ports.database.reading() as db:
        resumed = [site.name for site in sites.every(db) if not site.all_to_review]
        found = db.scalars(held.where(case.site.in_(resumed)).limit(_CASES_AT_A_TIME)).all()
    if found:
        with ports.database.transaction() as db:
            decisions.decide_again(db, found)
    return bool(found)


def _recheck_site(db: Connection, site: Site, *, is_paced: bool) -> bool:
    # Under this lock a case gets its keys either before a change is looked up, or by a list that has the change.
    if (checked := changes.lock_checked_version(db, site.name)) is None:
        return False
    if (version := lists.current_version(db, site.name)) > checked:
        _make_touched_due(db, site, checked, version)
    rows = _lock_due(db, site.name)
    is_mass = len(rows) == _CASES_AT_A_TIME
    if is_mass and is_paced and _count_waiting(db, site.name) >= _MOST_WAITING:
        return False
    if rows:
        _compare(db, site, version, rows, is_mass=is_mass)
    return is_mass or version > checked


def _make_touched_due(db: Connection, site: Site, checked: int, version: int) -> None:
    touched = changes.take(db, site.name, checked, version)
    before, after = (set(named(list_formats.in_force(db, site.name, one))) for one in (checked, version))
    if touched is None or (site.finds_formats and not after <= before):
        case_index.make_all_due(db, site.name)
        return
    awbs = {one for one in touched if isinstance(one, str)}
    keys = awbs | {awb for awb, last in houses.last_changes(db, site.name, awbs).items() if last > checked}
    keys.update(map(case_index.block_key, awbs))
    keys.update(case_index.reference_key(one) for one in touched if isinstance(one, int))
    if references.has_any(db, site.name):
        keys.add(case_index.ANY_REFERENCE)
    case_index.make_due(db, site.name, keys, neighbourhoods(removals.since(db, site.name, checked)))


def _lock_due(db: Connection, site: str) -> Sequence[Row[*tuple[Any, ...]]]:
    """Some cases that are due, but none that is being decided."""
    some = select(_CASE.submission_id).where(_CASE.site == site, case_index.is_due()).limit(_CASES_AT_A_TIME)
    free = (
        select(_FILE.id).where(_FILE.id.in_(db.scalars(some).all())).with_for_update(key_share=True, skip_locked=True)
    )
    query = select(*_FILE["id", "status", "list_seen", "cut_off"], _CASE.routine, *_DECISION["pins", "proposals"])
    query = query.join(tables.cases).join(
        tables.decisions, (_DECISION.submission_id == _FILE.id) & (_DECISION.version == _FILE.version)
    )
    return db.execute(query.where(_FILE.id.in_(db.scalars(free).all())).order_by(_FILE.arrival)).all()


def _count_waiting(db: Connection, site: str) -> int:
    return outbox.waiting(db, site).get((topic_for(Candidates.topic, Priority.BULK), site), (0, None))[0]


def _compare(db: Connection, site: Site, version: int, rows: Sequence[Row[*tuple[Any, ...]]], *, is_mass: bool) -> None:
    cases = _with_numbers(db, [row for row in rows if row.status == Status.NEEDS_REVIEW and row.pins["observations"]])
    news = CaseNews(db, site, version, cases)
    times = dict.fromkeys((row.id for row in rows), _NEVER) | _hurry(db, site, cases)
    case_index.record(db, site.name, {case.id: set(news.keys_of(case)) for case in cases}, times)
    submissions.mark_list_seen(db, [case.id for case in cases if case.list_seen < version], version)
    changing = list(filter(news.could_change, cases))
    priority = Priority.BULK if is_mass else overflow.priority_of_many(len(changing))
    for case in changing:
        outbox.add(db, Envelope.new(site.name), Candidates(case.id, case.latest_set), priority)


def _with_numbers(db: Connection, rows: Collection[Row[*tuple[Any, ...]]]) -> list[OpenCase]:
    relatives = {row.id: row.pins.get("relatives", {}).keys() for row in rows}
    numbers, formats = defaultdict[str, set[str]](set), dict[str, Sequence[str]]()
    for submission_id, set_id, evidence in observations.of_files(db, set(relatives).union(*relatives.values())):
        numbers[submission_id] |= numbers_in(evidence)
        formats[set_id] = evidence.survey.rules.formats
    cases = []
    for row in rows:
        shown = numbers[row.id].union(
            *map(numbers.__getitem__, relatives[row.id]), (one["awb"] for one in row.proposals)
        )
        latest = row.pins["observations"][-1]
        cases.append(OpenCase(row.id, row.list_seen, row.routine, row.cut_off, latest, formats.get(latest, ()), shown))
    return cases


def _hurry(db: Connection, site: Site, cases: Sequence[OpenCase]) -> dict[str, datetime]:
    """Sets cases' urgency by their open pages' numbers. Returns when each will next have a cut-off come near."""
    listed = lists.urgencies(db, site.name, set().union(*(case.numbers for case in cases)))
    time, within, times = now(), timedelta(minutes=site.urgent_within_minutes), {}
    for case in cases:
        own = [listed[awb] for awb in case.numbers & listed.keys()]
        is_urgent = any(one.is_urgent_at(time, within) for one in own)
        if (case.routine and is_urgent) or most_urgent(own).cut_off not in (None, case.cut_off):
            submission = submissions.get(db, site.name, case.id)
            standing = decisions.current(db, submission)
            assert standing
            numbers = urgency.numbers_for_open_pages(db, standing.pins.observations, standing.documents)
            decisions.hurry_case(db, submission, numbers)  # here, since one that needs a person is not decided again
        coming = (one.cut_off - within for one in own if one.cut_off and one.cut_off - within > time)
        times[case.id] = min(coming, default=_NEVER)
    return times
