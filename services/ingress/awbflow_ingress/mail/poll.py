"""One poll of a mailbox: each message is fetched, committed, and only then marked."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain
from typing import BinaryIO

import structlog

from awbflow.domain.channels import Channel
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import derived_id, now
from awbflow.domain.mail import MailChannel
from awbflow.domain.outcomes import Reason
from awbflow.infra.disk import scratch_file
from awbflow.infra.telemetry import metrics
from awbflow.operations.intake import Arrival, Intake
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_ingress.mail.body_hash import body_hash
from awbflow_ingress.mail.errors import Cause, MailboxError
from awbflow_ingress.mail.folder import AT_ONCE, CommandRefused, Folder, Message
from awbflow_ingress.mail.seen_messages import TAKEN, SeenMessages

log = structlog.get_logger()

_ROUND = 20  # messages between looks for new mail, so that an urgent one overtakes a backlog
_SUSPECT_AFTER = 2  # failures
_LONGEST_NAME = 120
_CLOCKS_DIFFER_BY = timedelta(minutes=2)


class MailboxPoll:
    def __init__(
        self, intake: Intake, site: str, name: str, channel: MailChannel, folder: Folder, go_on: Callable[[], None]
    ) -> None:
        """`go_on` is called between steps, and may raise to end the poll."""
        self._intake, self._database = intake, intake.ports.database
        self._site, self._name, self._rules = site, name, channel.rules
        self._folder, self._go_on = folder, go_on
        self._seen = SeenMessages(site, name, channel, folder.validity)
        self._left = derived_id(ascii(sorted(channel.rules.only_from)), intake.limits.file_bytes)
        self._stuck: set[int] = set()
        self._handled: set[int] = set()

    def run(self) -> None:
        with self._database.reading() as db:
            entries, last = self._seen.load(db), self._seen.position(db)
        began_at, present = now(), self._folder.uids()
        with self._database.transaction() as db:
            self._seen.forget(db, entries.keys() - present)
        settled = {uid for uid, entry in entries.items() if entry.verdict in (TAKEN, self._left)}
        suspects = {uid for uid in entries.keys() & present - settled if entries[uid].failures >= _SUSPECT_AFTER}
        self._work_through(present, met=settled | suspects)
        for uid in sorted(suspects, key=lambda uid: entries[uid].failures):  # last and alone: it may end the connection
            for message in self._describe([uid]):
                self._try(message)
        stuck = self._stuck and self._stuck & self._folder.uids()  # a clerk or a replica took the others away
        # UIDs only rise, so one that was never met is a sign that a message came and went.
        met = self._handled | settled | stuck
        next_uid = max(self._folder.next_uid, max(met, default=0) + 1, last.next_uid if last else 0)
        if last and sum(uid >= last.next_uid for uid in met) < next_uid - last.next_uid:
            self._report_moved(last.began_at - _CLOCKS_DIFFER_BY)
        with self._database.transaction() as db:
            self._seen.advance(db, next_uid, began_at)
        if stuck:
            log.error("mail_stuck", uids=sorted(stuck)[:20])
            raise MailboxError(Cause.MESSAGE_STUCK, f"The server will not hand over {len(stuck)} of its messages.")

    def _work_through(self, present: set[int], met: set[int]) -> None:
        """Takes the messages not yet `met`, urgent first and then oldest, with whatever arrives meanwhile."""
        waiting: dict[int, Message] = {}
        places: dict[int, tuple[bool, int]] = {}
        while True:
            new = sorted(present - met)
            met.update(new)
            for start in range(0, len(new), AT_ONCE):
                for message in self._describe(new[start : start + AT_ONCE]):
                    waiting[message.uid] = message
                    places[message.uid] = not self._rules.is_urgent(message.heading), message.uid
            if not (turn := sorted(waiting.keys() & present, key=places.__getitem__)[:_ROUND]):
                return
            for uid in turn:
                self._try(waiting.pop(uid))
            present = self._folder.uids()

    def _describe(self, uids: list[int]) -> list[Message]:
        self._go_on()
        with self._counting_failures(uids):
            messages = self._folder.describe(uids)
        self._stuck |= set(uids) - {message.uid for message in messages}
        return messages

    def _try(self, message: Message) -> None:
        try:
            with self._counting_failures([message.uid]):
                self._handle(message)
            self._handled.add(message.uid)
        except CommandRefused:
            self._stuck.add(message.uid)

    @contextmanager
    def _counting_failures(self, uids: list[int]) -> Iterator[None]:
        """Counts a failure of the server's against these messages. Our own are not held against them."""
        try:
            yield
        except (CommandRefused, MailboxError):
            with self._database.transaction() as db:
                for uid in uids:
                    self._seen.count_failure(db, uid)
            raise

    def _handle(self, message: Message) -> None:
        self._go_on()
        if not self._rules.takes(message.heading):
            self._leave_in_folder(message, self._left, "other_sender")
        elif not self._take(message):
            self._leave_in_folder(message, self._left, "too_large")
        elif self._folder.mark_done(message.uid):
            metrics.MAIL_MESSAGES.labels(self._site, "moved").inc()
        else:
            self._leave_in_folder(message, TAKEN, "kept")

    def _take(self, message: Message) -> bool:
        """Downloads and submits a message. False if it is too large, and so was given an outcome but not stored."""
        size, most_bytes = message.size, self._intake.limits.file_bytes
        if size <= most_bytes:
            with scratch_file() as content:
                if (size := self._download(self._folder, message, content)) <= most_bytes:
                    fetched = body_hash(content)
                    with self._database.transaction() as db:
                        identity = self._seen.first_body_hash(db, message.uid, message.fingerprint, fetched)
                    self._intake.receive(self._arrival(message, identity), content)
                    return True
        self._intake.refuse(self._arrival(message, f"{message.size} bytes"), size, Reason.FILE_TOO_LARGE)
        return False

    def _report_moved(self, since: datetime) -> None:
        """Opens a case for each message that has come since, lies elsewhere or is deleted, and was never taken.

        IMAP does not say whether it was ever in our folder. So nothing of it is kept, not even its subject.
        """
        present = self._folder.uids()
        for folder in chain([self._folder], self._folder.others()):
            self._go_on()
            with suppress(CommandRefused):
                for uid, at in folder.received_since(since).items():
                    if folder is not self._folder or uid not in present:
                        for message in folder.describe([uid]):
                            if self._rules.takes(message.heading) and not self._was_taken(folder, message):
                                self._open_case(folder, message, at)

    def _was_taken(self, folder: Folder, message: Message) -> bool:
        identities = [f"{message.size} bytes"]
        with suppress(CommandRefused), scratch_file() as content:
            if message.size <= self._intake.limits.file_bytes:
                self._download(folder, message, content)
                identities.append(body_hash(content))
        with self._database.reading() as db:
            keys = (self._arrival(message, identity).source_key() for identity in identities)
            return any(submissions.by_source(db, self._site, key) for key in keys)

    def _open_case(self, folder: Folder, message: Message, received_at: datetime) -> None:
        with self._database.reading() as db:
            at = sites.get(db, self._site).local(received_at)
        name = _file_name(f"Mail of {at:%Y-%m-%d %H.%M} in {folder.name} of {self._name}")
        self._intake.refuse(self._bare_arrival(message, name), message.size, Reason.MAIL_MOVED)

    def _download(self, folder: Folder, message: Message, content: BinaryIO) -> int:
        for piece in folder.download(message, self._intake.limits.file_bytes):
            content.write(piece)
            self._go_on()
        return content.tell()

    def _arrival(self, message: Message, identity: str) -> Arrival:
        """Describes a message for intake. Its source has no UID, so it is known again after a renumbering."""
        bare = self._bare_arrival(message, _file_name(message.heading.subject))
        return replace(bare, sender=message.heading.sender or None, identity=identity)

    def _bare_arrival(self, message: Message, name: str) -> Arrival:
        urgent = self._rules.is_urgent(message.heading)
        return Arrival(self._site, Channel.MAIL, name, message.fingerprint, urgent=urgent)

    def _leave_in_folder(self, message: Message, verdict: str, result: str) -> None:
        with self._database.transaction() as db:
            self._seen.set_verdict(db, message.uid, verdict)
        metrics.MAIL_MESSAGES.labels(self._site, result).inc()
        log.info("mail_left", uid=message.uid, result=result)


def _file_name(subject: str) -> str:
    name = " ".join(re.sub(r"[/\\]", "-", as_text(subject)).split())[:_LONGEST_NAME] or "no subject"
    return f"{name}.eml"
