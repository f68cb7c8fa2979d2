"""Makes a submission of each of a container's members."""

from dataclasses import replace
from typing import BinaryIO

from sqlalchemy import Connection

from awbflow.decisions import store as decisions, urgency
from awbflow.domain.containers import Member, UnpackBudget, subjects
from awbflow.domain.errors import BadDocument, Erased
from awbflow.domain.filenames import base_name
from awbflow.domain.ids import derived_id
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Status
from awbflow.domain.priorities import Priority
from awbflow.infra.disk import scratch_file, sha256_of
from awbflow.infra.messages.events import Submitted
from awbflow.queue import overflow
from awbflow.submissions import family_progress, mail_texts, pending_objects, store as submissions
from awbflow.submissions.store import Submission
from awbflow.worker.stage import RetryLater
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_render.containers.unpacker import Unpacker, members_of


def expand(
    unpacker: Unpacker, container_id: str, original: BinaryIO, work: UnitOfWork, *, is_carrier: bool = False
) -> None:
    """With `is_carrier` it is a PDF with attachments, which stays a document and gets its own outcome."""

    def is_done(file: Submission) -> bool:
        return file.skipped is not None if is_carrier else file.status == Status.EXPANDED

    with work.ports.database.reading() as db:
        if is_done(container := submissions.get(db, work.site, container_id)):
            return
        room = _room_left(db, container, unpacker.limits)
    with scratch_file() as packed:
        if is_carrier:
            contents = unpacker.unpack_attachments(original, room, packed)
        else:
            contents = unpacker.unpack(original, room, packed, work.policy_for(container_id).mail.print_text)
        container = replace(container, sender=container.sender or contents.sender)
        with work.ports.database.transaction() as db:
            keys = pending_objects.reserve(db, work.site, len(contents.members))
        made = [
            _store_member(container, at, keys[at], *one, work) for at, one in enumerate(members_of(contents, packed))
        ]

    try:
        texts, mails = mail_texts.keep(work.ports, container, contents, lambda: work.db)
        db = work.db
    except Erased:
        for key in keys:
            work.ports.objects.purge(key)
        raise
    submissions.get(db, work.site, container.root_id or container.id, lock=True)  # its other containers share the room
    if is_done(submissions.get(db, work.site, container.id)):  # by another worker, meanwhile
        return
    if refusal := _room_left(db, container, unpacker.limits).refusal(len(made), sum(one.size for one in made)):
        if not is_carrier:
            raise BadDocument(refusal)
        if any(one.original for one in made):  # the room has shrunk meanwhile, so next time they are refused
            raise RetryLater
    unpacked, _ = submissions.unpacked_from(db, container.root_id or container.id)
    if overflow.priority_of_many(unpacked + len(made)) is Priority.BULK:
        work.priority = Priority.BULK
    submissions.set_contents(db, container.id, contents.skipped, container.sender)
    if not is_carrier:
        decisions.conclude(db, work.site, container.id, contents.outcome)
    for at, (submission, member) in enumerate(zip(made, contents.members, strict=True)):
        if is_carrier:
            context = container.context.of_attachment(container.id, at, member.page)
        else:
            context = container.context.of_member(container.name, member, texts, mails)
        submissions.add(db, replace(submission, came_with=context.stored))
        urgency.mark_by_name(db, submission)
        if submission.sha256 and submission.original:
            pending_objects.confirm(db, submission.original)
            work.emit(Submitted(submission.id, submission.sha256, submission.original))
        elif member.refusal:
            decisions.quarantine(db, work.site, submission.id, member.refusal)
    if is_carrier:
        family_progress.enrol_attachments(db, container, made)
    else:
        family_progress.enrol(db, container, made, [member.folder for member in contents.members])


def _room_left(db: Connection, container: Submission, limits: Limits) -> UnpackBudget:
    return UnpackBudget.within(
        limits, container.nesting, *submissions.unpacked_from(db, container.root_id or container.id)
    )


def _store_member(
    container: Submission, position: int, key: str, member: Member, content: BinaryIO, work: UnitOfWork
) -> Submission:
    member_id = derived_id(container.id, "member", position)
    original = None if member.refusal else key
    if original:
        work.ports.objects.put(original, content)
    return Submission(
        member_id,
        container.site,
        container.channel,
        source_key=member_id,
        name=base_name(member.name),
        size=member.size,
        sha256=original and sha256_of(content),
        original=original,
        received_at=container.received_at,
        parent_id=container.id,
        root_id=container.root_id or container.id,
        nesting=container.nesting + 1,
        sender=container.sender,
        subject=subjects(container.subject, member.subject),
        urgent=container.urgent,
        is_urgent_by_list=container.is_urgent_by_list,
    )
