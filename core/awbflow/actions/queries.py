"""Read-only queries on actions: listings, attempts and causes of failure."""

from collections.abc import Collection
from dataclasses import fields

from sqlalchemy import Connection, func, select

from awbflow.actions.outages import TARGET_IS_DOWN
from awbflow.actions.store import COLUMNS, IS_BEHIND_ANOTHER, OPEN
from awbflow.db import records
from awbflow.db.tables import action_attempts, action_lines, actions, batch_covers, batches, filings
from awbflow.domain.actions import Action, Attempt, Kind

MATTERS = actions.c.kind != Kind.REFRESH  # a workbook that is open in Excel stops nothing


def newest(
    db: Connection, site: str, most: int, *, is_open: bool, awb: str | None = None, **equal: str | None
) -> list[Action]:
    given = {name: value for name, value in equal.items() if value}
    query = select(*COLUMNS).filter_by(site=site, **given).order_by(actions.c.number.desc()).limit(most)
    if awb:  # an action on several shipments names only the first
        covered = select(batch_covers.c.batch_id).filter_by(site=site, awb=awb)
        subjects = covered.union(
            select(batches.c.id).where(batches.c.site == site, batches.c.reprint_of.in_(covered)),
            select(filings.c.submission_id).filter_by(site=site, awb=awb),
            select(actions.c.subject_id).filter_by(site=site, awb=awb),
        )
        query = query.where(actions.c.subject_id.in_(subjects))
    return records.every(db, Action, query.where(OPEN) if is_open else query)


def attempts(db: Connection, action_id: str, after: int = 0) -> list[Attempt]:
    query = select(*(action_attempts.c[field.name] for field in fields(Attempt))).filter_by(action_id=action_id)
    query = query.where(action_attempts.c.number > after)
    return records.every(db, Attempt, query.order_by("number"))


def blockers(db: Connection, action_ids: Collection[str]) -> dict[str, str]:
    """What each of these waits for, if that is another action or its target."""
    ours, theirs, ahead = action_lines.alias(), action_lines.alias(), actions.alias()
    is_asked = actions.c.id.in_(action_ids) & OPEN
    resting = db.scalars(select(actions.c.id).where(is_asked, TARGET_IS_DOWN))
    found = dict.fromkeys(resting, "waits for its target")
    query = select(actions.c.id, ahead.c.id).join(ours, ours.c.action == actions.c.number).where(is_asked)
    first = select(func.min(theirs.c.action)).where(theirs.c.line == ours.c.line).correlate(ours).scalar_subquery()
    query = query.join(ahead, ahead.c.number == first).where(ahead.c.number < actions.c.number)
    return found | {one: f"waits for {other}" for one, other in db.execute(query.order_by(ahead.c.number.desc()))}


def uncollected_files(db: Connection, site: str, target: str) -> dict[str, str]:
    """The file names of the batches that were at a target when last looked for, by action, oldest first."""
    since = actions.c.uncollected_since
    query = select(actions.c.id, func.coalesce(actions.c.delivered_as, actions.c.name))
    return dict(db.execute(query.filter_by(site=site, target=target).where(since.is_not(None)).order_by(since)).all())


def any_deliverable(db: Connection) -> bool:
    """Whether an open action may yet be done without someone mending its target."""
    ready = select(actions.c.id).where(OPEN, actions.c.cause.is_(None), ~IS_BEHIND_ANOTHER, ~TARGET_IS_DOWN)
    return db.scalar(ready.limit(1)) is not None


def failure_causes(db: Connection) -> list[tuple[str, bool]]:
    """Each cause for which open actions wait, and whether it holds up more than a report."""
    query = select(actions.c.target, actions.c.site, actions.c.cause, MATTERS.label("matters")).where(OPEN)
    rows = db.execute(query.distinct()).all()
    found = {(row.cause, bool(row.matters)) for row in rows if row.cause}
    explained = {(row.site, row.target) for row in rows if row.cause and row.matters}
    for row in rows:  # what held these up may have been mended at the last moment
        if row.matters and (row.site, row.target) not in explained:
            found.add((f"target {row.target} has yet to be tried again", True))
    return sorted(found)
