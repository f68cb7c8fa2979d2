"""Receives a file from any channel: the bytes are stored, then the submission and its event commit together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import SEEK_END
from pathlib import Path
from typing import BinaryIO

import structlog
from sqlalchemy import Connection

from awbflow.decisions import manual_review, review_copies, store as decisions, urgency
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.families import Context
from awbflow.domain.filenames import as_text, base_name, folder_path
from awbflow.domain.formats import flaw_in, is_valid
from awbflow.domain.ids import derived_id, new_id, now
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.priorities import Priority
from awbflow.domain.topology import STAGE_OF_CHANNEL
from awbflow.infra.disk import disk_outages, scratch_file, sha256_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Submitted
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics, traces
from awbflow.lists import store as lists
from awbflow.lists.parse import manual_entry
from awbflow.queue import outbox, overflow, pauses
from awbflow.sites import store as sites
from awbflow.submissions import pending_objects, store as submissions
from awbflow.submissions.store import Submission

log = structlog.get_logger()


class SiteDisabled(Refused):
    pass


class Unreadable(Exception):
    """The file could not be read from where it lies, so it was not received."""


@dataclass(frozen=True)
class Arrival:
    site: str
    channel: str
    name: str
    source: str
    """What the channel knows it by. With the same bytes, the same source is a retry, not a new submission."""
    traceparent: str | None = None
    """The sender's, to be continued."""
    urgent: bool = False
    sender: str | None = None
    identity: str | None = None
    """Stands in for the hash of the bytes, where a source may give other bytes for the same thing."""
    by: str = SYSTEM
    """Who handed it in, for the audit trail."""
    hints: str | None = None
    link: Callable[[Connection, str], None] | None = None
    """Records where it came from, given its id, in the transaction that receives it."""
    folder: str | None = None
    """Where it lay, within the inbox or the path that was given."""
    awb: str | None = None
    """What its sender says that it belongs to, as `given_awb` returns it."""
    is_bulk: bool = False
    """Nobody waits for it, as in a backfill."""

    def source_key(self, identity: str = "") -> str:
        return derived_id(self.channel, ascii(self.source), self.identity or identity, *filter(None, [self.awb]))


@dataclass(frozen=True)
class Receipt:
    submission_id: str
    is_new: bool
    refusal: Reason | None = None
    """Why it is quarantined unread. Its sender must then keep it."""


@dataclass(frozen=True)
class Intake:
    ports: Ports
    limits: Limits

    def receive(self, arrival: Arrival, content: BinaryIO) -> Receipt:
        """Take a seekable file that nobody else can change. Once this returns, no crash can lose it."""
        return self._admit(arrival, sha256_of(content), content.seek(0, SEEK_END), content)

    def given_awb(self, site_name: str, typed: str | None) -> str | None:
        """The number that a sender gives with a file. One that fails its check digit must be listed."""
        if not (typed and typed.strip()):
            return None
        with self.ports.database.reading() as db:
            awb = manual_entry.number(typed, site := sites.get(db, site_name))
            if is_valid(awb, site.formats) or lists.listed(db, site_name, lists.current_version(db, site_name), {awb}):
                return awb
        raise Refused(f"{flaw_in(awb, site.formats)}, and is not on the list. Look for a slip in it.")

    def receive_file(self, arrival: Arrival, path: Path) -> Receipt:
        with self._copy_of(path) as copy:
            if copy:
                return self.receive(arrival, copy)
        with _reading():
            status = path.stat()
        return self.refuse(arrival, status.st_size, Reason.FILE_TOO_LARGE, version=status.st_mtime_ns)

    def supply(self, submission: Submission, path: Path) -> bool:
        """Stores the bytes of a file that was refused unread, and has it read. False if it stays refused."""
        with self._copy_of(path) as copy:
            if not copy:
                return False
            with self.ports.database.transaction() as db:
                (original,) = pending_objects.reserve(db, submission.site)
            sha256 = sha256_of(copy)
            self.ports.objects.put(original, copy)
        with self.ports.database.transaction() as db:
            if not (supplied := submissions.supply(db, submission, sha256, original)):
                return False
            pending_objects.confirm(db, original)
            review_copies.order(db, supplied, (), original)
            manual_review.retry(db, submission.site, submission.id)
        return True

    @contextmanager
    def _copy_of(self, path: Path) -> Iterator[BinaryIO | None]:
        """A copy, so that the hash is of the bytes we store even if the file changes. None if it is too large."""
        with scratch_file() as copy:
            with _reading():
                fits = path.stat().st_size <= self.limits.file_bytes and _copy(path, copy, self.limits.file_bytes)
            yield copy if fits else None

    def refuse(self, arrival: Arrival, size: int, reason: Reason, version: int = 0) -> Receipt:
        """Give an outcome to a file that stays where it is."""
        return self._admit(arrival, f"{size} bytes at {version}", size, reason)

    def _admit(self, arrival: Arrival, identity: str, size: int, content: BinaryIO | Reason) -> Receipt:
        site, refusal = arrival.site, content if isinstance(content, Reason) else None
        source_key = arrival.source_key(identity)
        with self.ports.database.reading() as db:
            if earlier := submissions.by_source(db, site, source_key):
                return Receipt(earlier, is_new=False, refusal=refusal)
            stage = STAGE_OF_CHANNEL.get(arrival.channel)  # a poll outlasts its stage's pause
            if not sites.get(db, site).enabled or (stage and pauses.is_paused(db, stage)):
                raise SiteDisabled(f"Site {site} takes no files: it is disabled, or its intake is paused.")

        submission_id, sha256, original = new_id(), None, None
        facts = {"submission_id": submission_id, "site": site, "channel": str(arrival.channel)}
        parent = arrival.traceparent or traces.root_of(submission_id)
        with traces.span("receive", parent, is_root=not arrival.traceparent, **facts):
            if not isinstance(content, Reason):
                with self.ports.database.autocommit() as db:
                    sha256, (original,) = identity, pending_objects.reserve(db, site)
                self.ports.objects.put(original, content)
            known = submission_id, site, arrival.channel, source_key, base_name(arrival.name), size, sha256, original
            sender = arrival.sender and as_text(arrival.sender)
            context = Context(folder_path(arrival.folder), arrival.awb)
            submission = Submission(
                *known, now(), sender=sender, urgent=arrival.urgent, hints=arrival.hints, came_with=context.stored
            )
            winner = self._commit(submission, refusal, arrival)
        if winner != submission_id:
            if original:
                self.ports.objects.delete(original)
            return Receipt(winner, is_new=False, refusal=refusal)
        metrics.RECEIVED.labels(site, arrival.channel).inc()
        log.info("received", **facts, size=size)
        return Receipt(submission_id, is_new=True, refusal=refusal)

    def _commit(self, submission: Submission, refusal: Reason | None, arrival: Arrival) -> str:
        """Adds the submission. Returns the id that holds the source key: ours, or that of a retry beside us."""
        with self.ports.database.transaction() as db:
            if not submissions.add(db, submission, arrival.by):
                return submissions.by_source(db, submission.site, submission.source_key) or ""
            urgency.mark_by_name(db, submission)
            if arrival.link:
                arrival.link(db, submission.id)
            if submission.sha256 and submission.original:
                pending_objects.confirm(db, submission.original)
                event = Submitted(submission.id, submission.sha256, submission.original)
                priority = (
                    Priority.BULK if arrival.is_bulk else overflow.priority_for(db, submission.site, submission.size)
                )
                outbox.add(db, Envelope.new(submission.site), event, priority)
            elif refusal:
                decisions.quarantine(db, submission.site, submission.id, refusal)
        return submission.id


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(error.strerror) from error


def _copy(path: Path, copy: BinaryIO, most_bytes: int) -> bool:
    """Copies a file. False if it has grown past the limit."""
    with path.open("rb") as file:
        while copy.tell() <= most_bytes and (block := file.read(MEGABYTE)):
            with disk_outages("scratch space"):
                copy.write(block)
    return copy.tell() <= most_bytes
