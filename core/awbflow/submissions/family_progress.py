"""Records how far each member of a mail or ZIP file has been read, and wakes those that wait for the others.

Every change takes the family's lock, so of two members that finish at once the second sees the first.
"""

from collections.abc import Collection, Sequence
from dataclasses import fields
from functools import partial

from sqlalchemy import Connection, Executable, bindparam, delete, select, update

from awbflow.db import statements
from awbflow.db.database import lock_until_commit
from awbflow.db.tables import family_progress, submissions
from awbflow.domain.families import MOST_IN_A_FAMILY, Progress, Round, family_of, nearest
from awbflow.domain.ids import derived_id
from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates
from awbflow.queue import outbox
from awbflow.submissions.store import Submission

_OWN, _FILE = family_progress.c, submissions.c
_ROWS = select(*((_OWN if one.name in _OWN else _FILE)[one.name] for one in fields(Progress)))
_ROWS = _ROWS.select_from(family_progress.join(submissions))
_OF_ONE = _ROWS.where(_OWN.submission_id == bindparam("id"))
_OF_FAMILY = _ROWS.where(_OWN.family == bindparam("family")).limit(MOST_IN_A_FAMILY + 1)
_OF_FOLDER = _OF_FAMILY.where(_OWN.folder == bindparam("folder"))
_SLOWEST = _ROWS.with_only_columns(_OWN.round).where(_OWN.family == bindparam("family"), _FILE.status == Status.PENDING)
_SLOWEST = _SLOWEST.where(_OWN.round < int(Round.READ), _OWN.submission_id != bindparam("but"))
_SLOWEST = _SLOWEST.order_by(_OWN.round).limit(1)
_WAKE = update(family_progress).where(_OWN.family == bindparam("of"), _OWN.waits_at <= bindparam("reached"))
_WAKE = _WAKE.values(waits_at=None).returning(_OWN.submission_id, _OWN.latest_set)


def enrol(db: Connection, container: Submission, members: Sequence[Submission], folders: Sequence[str]) -> None:
    """Puts a container's members, each with its folder there, in its place."""
    its_family = db.scalar(delete(family_progress).filter_by(submission_id=container.id).returning(_OWN.family))
    _add_members(db, container, its_family, members, folders)


def enrol_attachments(db: Connection, carrier: Submission, members: Sequence[Submission]) -> None:
    """Puts a PDF's attachments beside it. If it came alone, it starts a family."""
    if members and not carrier.root_id:
        statements.add(db, family_progress, [_row(carrier, carrier.id, "")])
    own = of(db, carrier.id)
    _add_members(db, carrier, own.family if own else None, members, [""] * len(members))


def _add_members(
    db: Connection, container: Submission, its_family: str | None, members: Sequence[Submission], folders: Sequence[str]
) -> None:
    if members and (its_family or not container.root_id):  # else release 0.1.0 unpacked the rest of its family
        family = partial(family_of, container.id, its_family, container.subject, context=container.context)
        rows = [
            _row(one, family(one.subject), derived_id(container.id, folder))
            for one, folder in zip(members, folders, strict=True)
        ]
        statements.add(db, family_progress, rows)


def _row(file: Submission, family: str, folder: str) -> dict[str, object]:
    place = {"submission_id": file.id, "family": family, "folder": folder}
    return place | {"round": int(Round.READING if file.original else Round.GIVEN_UP), "needs_relatives": False}


def of(db: Connection, submission_id: str) -> Progress | None:
    return next(iter(_found(db, _OF_ONE, id=submission_id)), None)


def relatives_of(db: Connection, own: Progress) -> list[Progress] | None:
    """None if there are too many."""
    in_its_folder = partial(_found, db, _OF_FOLDER, family=own.family, folder=own.folder)
    return nearest(own, _found(db, _OF_FAMILY, family=own.family), in_its_folder)


def round_of(db: Connection, family: str, but: str = "") -> Round:
    """The round that every undecided member has reached."""
    slowest = db.scalar(_SLOWEST, {"family": family, "but": but})
    return Round.READ if slowest is None else Round(slowest)


def record(db: Connection, site: str, own: Progress, *, waits: bool) -> None:
    """Records a member's round, and wakes those for whom it was the last. One that `waits` may so wake itself."""
    lock_until_commit(db, own.family)
    state = {name: getattr(own, name) for name in ("own_set", "latest_set", "needs_relatives")}
    state |= {"round": int(own.round), "waits_at": int(own.round) if waits else None}
    statements.change(db, family_progress, state, submission_id=own.submission_id)
    if own.round:
        _wake(db, site, own.family)


def give_up(db: Connection, site: str, submission_ids: Collection[str]) -> None:
    """Lets their relatives go on without what is still unread of these members."""
    unread = _OWN.submission_id.in_(submission_ids), _OWN.round < int(Round.READ)
    for family in db.scalars(select(_OWN.family).where(*unread).distinct().order_by(_OWN.family)).all():
        lock_until_commit(db, family)
        given_up = update(family_progress).filter_by(family=family).where(*unread)
        db.execute(given_up.values(round=int(Round.GIVEN_UP), waits_at=None))
        _wake(db, site, family)


def with_members_waiting(db: Connection) -> list[tuple[str, str]]:
    """The site and id of each such family."""
    waiting = _ROWS.with_only_columns(_FILE.site, _OWN.family).where(_OWN.waits_at.is_not(None)).distinct()
    return [(site, family) for site, family in db.execute(waiting)]


def wake(db: Connection, site: str, family: str) -> None:
    lock_until_commit(db, family)
    _wake(db, site, family)


def _found(db: Connection, query: Executable, **values: str) -> list[Progress]:
    return [Progress(*row) for row in db.execute(query, values)]


def _wake(db: Connection, site: str, family: str) -> None:
    if reached := round_of(db, family):
        for submission_id, set_id in sorted(db.execute(_WAKE, {"of": family, "reached": int(reached)})):
            outbox.add(db, Envelope.new(site), Candidates(submission_id, set_id))
