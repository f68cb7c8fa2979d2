"""Queues an action at each of a site's targets that takes it, once for each cause."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, case

from awbflow.actions import store as actions
from awbflow.db import statements, tables
from awbflow.db.tables.columns import Instant
from awbflow.domain.actions import Kind, Result, State
from awbflow.domain.channels import Channel
from awbflow.domain.filenames import copy_name
from awbflow.domain.ids import derived_id, new_id, now
from awbflow.domain.sites import Site
from awbflow.domain.targets import NEEDS_REVIEW, OUTPUT_FOLDERS, Feed
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_COLUMN = tables.actions.c
_HURRY_REPORT = (
    tables.actions.update()
    .where(actions.OPEN, actions.IS_REPORT, _COLUMN.attempts == 0)
    .values(due_at=case((_COLUMN.due_at > bindparam("by"), bindparam("by", type_=Instant)), else_=_COLUMN.due_at))
)


class Message(NamedTuple):
    type: str
    data: dict[str, object]


def deliver(
    db: Connection,
    site: Site,
    subject_id: str,
    path: str,
    cause: object,
    *,
    key: str | None = None,
    text: str | None = None,
    awbs: Collection[str] = (),
) -> None:
    """Queues a file at FOLDER/NAME, holding a stored object or some text."""
    folder, name = path.split("/")
    for target in file_targets(site, folder):
        identity = _identity(site, target, subject_id, awbs, cause, path)
        actions.add(db, [subject_id, *awbs], **identity, kind=Kind.PUT, folder=folder, name=name, object=key, body=text)


def copy_original(db: Connection, submission: Submission, folder: str, cause: object) -> None:
    """Queues a copy of the original. For a member with no bytes of its own, its container stands in."""
    if not submission.original and submission.parent_id:
        submission = submissions.get(db, submission.site, submission.parent_id)
    if submission.original:
        is_own = submission.channel == Channel.FOLDER and not submission.parent_id
        copy(db, submission, folder, copy_name(submission.name, is_from_own_folder=is_own), submission.original, cause)


def copy(db: Connection, submission: Submission, folder: str, name: str, key: str, cause: object) -> None:
    """Queues a stored object as the submission's copy in a folder."""
    name = ("URGENT_" if submission.urgent and folder == NEEDS_REVIEW else "") + name
    deliver(db, sites.get(db, submission.site), submission.id, f"{folder}/{name}", cause, key=key)


def objects_in(db: Connection, subject_id: str, folder: str) -> set[str | None]:
    """The keys of a subject's files that are in the folder or on their way, and are not being taken back."""
    theirs = actions.where(db, _COLUMN.subject_id == subject_id, _COLUMN.folder == folder)
    undone = {one.undoes for one in theirs} | {one.id for one in theirs if one.state is State.DROPPED}
    return {one.object for one in theirs if one.kind is Kind.PUT and one.id not in undone}


def take_back(db: Connection, subject_id: str, folder: str) -> None:
    """Queues the removal of a subject's files from a folder. One that has not set out yet is dropped."""
    theirs = _COLUMN.subject_id == subject_id, _COLUMN.folder == folder, _COLUMN.kind == Kind.PUT
    for put in actions.where(db, *theirs, _COLUMN.state != State.DROPPED, lock=True):
        if put.state is State.PENDING:
            actions.finish(db, actions.start_attempt(db, put.id, timedelta()), "no longer wanted", Result.DROPPED)
        else:
            same = {name: getattr(put, name) for name in ("site", "subject_id", "awb", "target", "folder", "name")}
            about = filter(None, (put.subject_id, put.awb))
            actions.add(db, about, id=derived_id(put.id, "undo"), kind=Kind.REMOVE, undoes=put.id, **same)


def refresh(db: Connection, site: Site, subject_id: str, path: str, cause: object, delay: timedelta) -> None:
    """Has a report written within `delay`. One that still waits will do, since it reads the database at its turn."""
    folder, name = path.split("/", 1)
    for target in file_targets(site, folder):
        same = {"site": site.name, "target": target, "name": name}
        if not statements.where(db, _HURRY_REPORT, {"by": now() + delay}, **same).rowcount:
            identity = _identity(site, target, subject_id, (), cause, path)
            actions.add(db, [name], delay, **identity, kind=Kind.REFRESH, folder=folder, name=name)


def update(db: Connection, site: Site, target: str, subject_id: str, name: str) -> None:
    """Queues an update in paperless, unless one still waits: what is sent is worked out when its turn comes."""
    same = _COLUMN.subject_id == subject_id, _COLUMN.target == target, _COLUMN.kind == Kind.UPDATE
    if not actions.where(db, actions.OPEN, *same, _COLUMN.attempts == 0, lock=True):
        identity = _identity(site, target, subject_id, (), new_id())
        actions.add(db, [name], **identity, kind=Kind.UPDATE, folder="", name=name)


def post(
    db: Connection, site: Site, target: str, subject_id: str, cause: object, awbs: Collection[str], message: Message
) -> None:
    identity = _identity(site, target, subject_id, awbs, cause)
    body = msgspec.json.encode({"type": message.type, "timestamp": now(), "data": message.data}).decode()
    actions.add(db, [subject_id, *awbs], **identity, kind=Kind.POST, folder="", name=message.type, body=body)


def key_of_post(target: str, subject_id: str, cause: object) -> str:
    return derived_id(target, subject_id, cause)


def webhooks(site: Site, feed: Feed) -> list[str]:
    return [name for name, one in site.targets.items() if one.takes_posts and feed in one.feeds]


def file_targets(site: Site, folder: str) -> list[str]:
    taking = {name: one for name, one in site.targets.items() if OUTPUT_FOLDERS[folder].intersection(one.feeds)}
    return [name for name, one in taking.items() if not one.takes_posts]


def _identity(site: Site, target: str, subject_id: str, awbs: Collection[str], *cause: object) -> dict[str, Any]:
    """An action's id and keys. One on several shipments is listed under the first."""
    action_id, awb = derived_id(target, subject_id, *cause), next(iter(awbs), None)
    return {"id": action_id, "site": site.name, "target": target, "subject_id": subject_id, "awb": awb}
