"""Gives the decide stage a file's relatives as far as they are read, and records how far the file itself has come."""

from collections.abc import Mapping
from time import monotonic

from sqlalchemy import Connection

from awbflow.decisions import store as decisions
from awbflow.domain import dispositions
from awbflow.domain.decisions import Disposition, Recommendation
from awbflow.domain.families import Relatives, Round
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Rules
from awbflow.infra.messages.events import Candidates
from awbflow.infra.ports import Ports
from awbflow.submissions import family_progress, store as submissions
from awbflow.submissions.store import Submission
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_match import stored_relatives
from awbflow_match.evidence import Evidence
from awbflow_match.rounds import Step

_SECONDS_BETWEEN_SWEEPS = 300


class Membership:
    def __init__(self, db: Connection, ports: Ports, submission: Submission, set_id: str, rules: Rules) -> None:
        self._ports, self._submission, self._set_id, self._rules = ports, submission, set_id, rules
        self._own = family_progress.of(db, submission.id) if submission.is_in_family else None
        self._seen = stored_relatives.at_the_end_of(db, Round.READ, submission, self._own)
        self._overruled: set[str] = set()
        self.is_alone = self._seen == Relatives()
        self.reached = self._own.round_with(set_id) if self._own else Round.READING
        self.relatives = Relatives()
        """Those that it was last given."""

    def relatives_at(self, due: Round) -> Mapping[str, Evidence] | None:
        own, submission = self._own, self._submission
        with self._ports.database.reading() as db:
            if own and family_progress.round_of(db, own.family, but=submission.id) < due:
                return None
            self._seen = stored_relatives.at_the_end_of(db, due, submission, own)
        self.relatives = Relatives(dict(self._seen.sets), dict(self._seen.unread))
        for submission_id in self._overruled:
            self.relatives.pass_over(submission_id, Reason.PROCESSING_INCOMPLETE)
        return stored_relatives.load(self._ports, self.relatives, self._rules)

    def pass_over_overruled(self, outcome: Recommendation) -> bool:
        """Stops relying on relatives whose pages a person has put elsewhere. True if the outcome rests on any."""
        tied = [(one, one.tie) for one in outcome.documents if one.disposition is Disposition.FILED and one.tie]
        before = len(self._overruled)
        for other in {tie.submission for _, tie in tied if tie.submission}:
            with self._ports.database.reading() as db:
                standing = decisions.current(db, submissions.get(db, self._submission.site, other))
            theirs = dispositions.fates(filter(dispositions.is_by_a_person, standing.documents if standing else ()))
            resting = ((one, tie.page) for one, tie in tied if tie.submission == other and tie.page in theirs)
            if any((Disposition.FILED, one.awb) not in theirs[page] for one, page in resting if page):
                self._overruled.add(other)
        return len(self._overruled) > before

    def report(self, work: UnitOfWork, step: Step) -> None:
        """Records its round, and has those decided who wait for that. Do it last: it takes the family's lock."""
        if (before := self._own) is None:
            return
        own = before.having_reached(step.reached, self._set_id, needs_relatives=step.needs_relatives)
        family_progress.record(work.db, work.site, own, waits=step.outcome is None)
        if self.is_alone or step.reached is not Round.READ:
            return
        if self.reached is not Round.READ:
            for one in family_progress.relatives_of(work.db, own) or ():
                if one.needs_relatives and one.status == Status.NEEDS_REVIEW and one.latest_set:
                    work.emit(Candidates(one.submission_id, one.latest_set))
        is_open = isinstance(step.outcome, Recommendation) and step.outcome.status is Status.NEEDS_REVIEW
        if is_open and step.needs_relatives and self._has_missed_a_reading(work.db):
            work.emit(Candidates(own.submission_id, self._set_id))

    def _has_missed_a_reading(self, db: Connection) -> bool:
        """Whether a relative was read while this file was judged, too early to know of its case."""
        return stored_relatives.at_the_end_of(db, Round.READ, self._submission, self._own) != self._seen


class Sweeper:
    """Wakes those whose last relative was decided by release 0.1.0, as in a rolling upgrade: that wakes nobody."""

    def __init__(self) -> None:
        self._due_at = 0.0

    def tick(self, ports: Ports) -> None:
        if monotonic() < self._due_at:
            return
        with ports.database.reading() as db:
            waiting = family_progress.with_members_waiting(db)
        for site, family in waiting:
            with ports.database.transaction() as db:
                family_progress.wake(db, site, family)
        self._due_at = monotonic() + _SECONDS_BETWEEN_SWEEPS
