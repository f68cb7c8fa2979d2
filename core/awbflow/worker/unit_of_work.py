"""The unit of work that a stage is given with each event."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import copy_context

from sqlalchemy import Connection

from awbflow.domain.errors import Erased
from awbflow.domain.policy import Policy
from awbflow.domain.priorities import Priority
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Event
from awbflow.infra.ports import Ports
from awbflow.queue import attempts, outbox
from awbflow.queue.attempts import Job
from awbflow.replays import store as replays
from awbflow.sites import applicable
from awbflow.submissions.store import Submission

# A shared transaction locks in the order of its events, so it gives up long before a deadlock could fail another.
_GIVE_WAY = "SET LOCAL lock_timeout = '200ms'"


class AlreadyDone(Exception):
    """Another worker committed this event while we were working on it."""


class UnitOfWork:
    """A stage's state, its output events and the fact that it has handled this event commit together or not at all."""

    def __init__(
        self, ports: Ports, job: Job, envelope: Envelope, subject: str = "", priority: Priority = Priority.NORMAL
    ) -> None:
        self.ports = ports
        self.site = envelope.site
        self.replay_id = envelope.replay_id
        self.priority = priority
        """Of the event, and of those that it causes."""
        self.on_commit: list[Callable[[], object]] = []
        """Counting and logging, which must not happen for an attempt that is rolled back."""
        self.on_erased: list[Callable[[], object]] = []
        """Removing what was stored for a submission that turns out to have been erased."""
        self._job = job
        self._envelope = envelope
        self._subject = subject
        self._context = copy_context()
        self._ending = ExitStack()
        self._db: Connection | None = None
        self._writes: list[Callable[[Connection], object]] = []
        self._emitted = 0

    def do(self, task: Callable[["UnitOfWork"], None]) -> None:
        if not self.prepare(task):
            with self._removing_if_erased():
                self.commit([self])

    def prepare(self, task: Callable[["UnitOfWork"], None]) -> bool:
        """Runs a stage's function. True if that opened a transaction, which has then been committed."""
        with self._removing_if_erased(), self._ending:
            task(self)
            if self._db is None:
                return False
        self._report()
        return True

    @staticmethod
    def commit(works: Sequence["UnitOfWork"]) -> None:
        """Commits prepared units of work in one transaction. One that changed nothing is handled too."""
        with works[0].ports.database.transaction() as db:
            if len(works) > 1 and db.dialect.name != "sqlite":
                db.exec_driver_sql(_GIVE_WAY)
            UnitOfWork._begin(db, works)
        for work in works:
            work._context.run(work._report)

    @property
    def db(self) -> Connection:
        """The transaction. It opens at first use, so do slow work before touching it."""
        if self._db is None:  # not a cached_property, which in Python 3.11 has one lock for all threads
            self._begin(self._ending.enter_context(self.ports.database.transaction()), [self])
        assert self._db
        return self._db

    def write(self, change: Callable[[Connection], object]) -> None:
        """Has a change made once the transaction is open. Unlike `db`, this lets several events share one."""
        if self._db is None:
            self._writes.append(change)
        else:
            change(self._db)

    def emit(self, event: Event) -> None:
        self._emitted += 1
        envelope, priority = self._envelope.next(self._job.stage, self._emitted), self.priority
        self.write(lambda db: outbox.add(db, envelope, event, priority))

    def policy_for(self, submission_id: str) -> Policy:
        """The policy that applies to a submission, with the formats in force. Ask before touching `db`."""
        return self.submission_and_policy(submission_id)[1]

    def submission_and_policy(self, submission_id: str) -> tuple[Submission, Policy]:
        with self.ports.database.reading() as db:
            found = applicable.to(db, self.site, submission_id)
            if self.replay_id is None:
                return found.submission, found.policy
            return found.submission, replays.policy_for(db, replays.get(db, self.replay_id), found.submission).policy

    @staticmethod
    def _begin(db: Connection, works: Sequence["UnitOfWork"]) -> None:
        if not attempts.finish(db, [work._job for work in works]):
            raise AlreadyDone
        if attempts.erased_among(db, [work._subject for work in works]):
            raise Erased
        for work in works:
            work._db = db
            for change in work._writes:
                work._context.run(change, db)

    @contextmanager
    def _removing_if_erased(self) -> Iterator[None]:
        try:
            yield
        except Erased:  # after the rollback, since the store may be slow
            for remove in self.on_erased:
                remove()
            raise

    def _report(self) -> None:
        for report in self.on_commit:
            report()
