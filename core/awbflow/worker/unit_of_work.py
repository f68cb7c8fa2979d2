"""The unit of work that a stage is given with each event."""

from collections.abc import Callable
from contextlib import ExitStack

from sqlalchemy import Connection

from awbflow.domain.policy import Policy
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Event
from awbflow.infra.ports import Ports
from awbflow.queue import attempts, outbox
from awbflow.queue.attempts import Job
from awbflow.replays import store as replays
from awbflow.sites import policies, store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission


class AlreadyDone(Exception):
    """Another worker committed this event while we were working on it."""


class UnitOfWork:
    """A stage's state, its output events and the fact that it has handled this event commit together or not at all."""

    def __init__(self, ports: Ports, job: Job, envelope: Envelope, subject: str, ending: ExitStack) -> None:
        self.ports = ports
        self.site = envelope.site
        self.replay_id = envelope.replay_id
        self._job = job
        self._envelope = envelope
        self._subject = subject
        self._ending = ending
        self._emitted = 0
        self._db: Connection | None = None
        self.on_commit: list[Callable[[], object]] = []
        """Counting and logging, which must not happen for an attempt that is rolled back."""

    @classmethod
    def do(
        cls, ports: Ports, job: Job, envelope: Envelope, task: Callable[["UnitOfWork"], None], subject: str = ""
    ) -> None:
        with ExitStack() as ending:
            work = cls(ports, job, envelope, subject, ending)
            task(work)
            _ = work.db  # an event that changed nothing is handled too
        for report in work.on_commit:
            report()

    @property
    def db(self) -> Connection:
        """The transaction. It opens at first use, so do slow work before touching it."""
        if self._db is None:  # not a cached_property, which in Python 3.11 has one lock for all threads
            db = self._ending.enter_context(self.ports.database.transaction())
            if not attempts.finish(db, self._job, self._subject):
                raise AlreadyDone
            self._db = db
        return self._db

    def policy_for(self, submission_id: str) -> Policy:
        """The policy that applies to a submission, with the formats in force. Ask before touching `db`."""
        return self.submission_and_policy(submission_id)[1]

    def submission_and_policy(self, submission_id: str) -> tuple[Submission, Policy]:
        with self.ports.database.reading() as db:
            submission = submissions.get(db, self.site, submission_id)
            if self.replay_id is None:
                site = sites.get(db, self.site)
                return submission, policies.for_submission(db, site, submission).policy.with_formats(site.found_formats)
            return submission, replays.policy_for(db, replays.get(db, self.replay_id), submission).policy

    def emit(self, event: Event) -> None:
        self._emitted += 1
        outbox.add(self.db, self._envelope.next(self._job.stage, self._emitted), event)
