"""One visit to a mailbox: each message is fetched, committed, and only then marked."""

import re
from collections.abc import Callable
from typing import BinaryIO

import structlog

from awbflow.disk import scratch_file
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import derived_id
from awbflow.domain.mail import MailChannel
from awbflow.telemetry import metrics
from awbflow_ingress.intake import Arrival, Intake
from awbflow_ingress.mail.folder import Declined, Folder, Message
from awbflow_ingress.mail.identity import body_hash
from awbflow_ingress.mail.ledger import TAKEN, Entry, Ledger
from awbflow_ingress.mail.trouble import Cause, Trouble

log = structlog.get_logger()

_ROUND = 20  # messages between looks for new mail, so that an urgent one overtakes a backlog
_DESCRIBED_AT_ONCE = 100  # Exchange refuses long commands
_LONGEST_NAME = 120


class Visit:
    def __init__(
        self, intake: Intake, site: str, name: str, channel: MailChannel, folder: Folder, go_on: Callable[[], None]
    ) -> None:
        """`go_on` is called between steps, and may raise to end the visit."""
        self._intake, self._database = intake, intake.ports.database
        self._site, self._rules = site, channel.rules
        self._folder, self._go_on = folder, go_on
        self._ledger = Ledger(site, name, channel, folder.validity)
        self._left = derived_id(ascii(sorted(channel.rules.only_from)), intake.limits.file_bytes)

    def run(self) -> None:
        with self._database.reading() as db:
            entries = self._ledger.load(db)
        present = self._folder.uids()
        with self._database.transaction() as db:
            self._ledger.forget(db, entries.keys() - present)
        met = {uid for uid, entry in entries.items() if entry.verdict in (TAKEN, self._left)}
        waiting: dict[int, Message] = {}
        places: dict[int, tuple[int, bool, int]] = {}
        stuck: set[int] = set()
        while True:
            new = present - met
            met |= new
            for message in self._describe(sorted(new)):
                waiting[message.uid] = message
                places[message.uid] = self._place(message, entries.get(message.uid, Entry()))
            stuck |= new - waiting.keys()
            if not (turn := sorted(waiting.keys() & present, key=places.__getitem__)[:_ROUND]):
                break
            for uid in turn:
                try:
                    self._handle(waiting.pop(uid))
                except Declined:
                    stuck.add(uid)
            present = self._folder.uids()
        if stuck := stuck and stuck & self._folder.uids():  # the others were taken away by a clerk or a replica
            log.error("mail_stuck", uids=sorted(stuck)[:20])
            raise Trouble(Cause.MESSAGE_STUCK, f"The server will not hand over {len(stuck)} of its messages.")

    def _place(self, message: Message, entry: Entry) -> tuple[int, bool, int]:
        """Urgent first, then oldest. One that keeps failing goes behind all, since it may end the connection."""
        return max(0, entry.attempts - 1), not self._rules.is_urgent(message.heading), message.uid

    def _describe(self, uids: list[int]) -> list[Message]:
        messages = []
        for start in range(0, len(uids), _DESCRIBED_AT_ONCE):
            self._go_on()
            messages += self._folder.describe(uids[start : start + _DESCRIBED_AT_ONCE])
        return messages

    def _handle(self, message: Message) -> None:
        self._go_on()
        if not self._rules.takes(message.heading):
            self._settle(message, self._left, "other_sender")
        elif not self._take(message):
            self._settle(message, self._left, "too_large")
        elif self._folder.mark_done(message.uid):
            metrics.MAIL_MESSAGES.labels(self._site, "moved").inc()
        else:
            self._settle(message, TAKEN, "kept")

    def _take(self, message: Message) -> bool:
        """False if it is too large, and so was given an outcome but not stored."""
        size, most_bytes = message.size, self._intake.limits.file_bytes
        if size <= most_bytes:
            with self._database.transaction() as db:
                self._ledger.count_attempt(db, message.uid)
            with scratch_file() as content:
                if (size := self._download(message, content)) <= most_bytes:
                    fetched = body_hash(content)
                    with self._database.transaction() as db:
                        identity = self._ledger.pin(db, message.uid, message.fingerprint, fetched)
                    self._intake.receive(self._arrival(message, identity), content)
                    return True
        self._intake.receive_too_large(self._arrival(message, f"{message.size} bytes"), size)
        return False

    def _download(self, message: Message, content: BinaryIO) -> int:
        for piece in self._folder.download(message, self._intake.limits.file_bytes):
            content.write(piece)
            self._go_on()
        return content.tell()

    def _arrival(self, message: Message, identity: str) -> Arrival:
        """No UID is part of its source, so a message is known again when its folder has been renumbered."""
        heading = message.heading
        name = " ".join(re.sub(r"[/\\]", "-", as_text(heading.subject)).split())[:_LONGEST_NAME] or "no subject"
        return Arrival(
            self._site,
            "mail",
            f"{name}.eml",
            message.fingerprint,
            urgent=self._rules.is_urgent(heading),
            sender=heading.sender or None,
            identity=identity,
        )

    def _settle(self, message: Message, verdict: str, result: str) -> None:
        with self._database.transaction() as db:
            self._ledger.settle(db, message.uid, verdict)
        metrics.MAIL_MESSAGES.labels(self._site, result).inc()
        log.info("mail_left", uid=message.uid, result=result)
