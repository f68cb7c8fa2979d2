"""The stage that counts SLIs for the SLOs. Replicas share one cursor in time, so each moment is counted once."""

import collections
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product

from prometheus_client import Counter
from sqlalchemy import Connection, func, select

from awbflow.db import tables
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.slos import BAD, DEADLINES, DECISION, DELIVERY, GOOD, REVIEW
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics
from awbflow.queue import attempts
from awbflow.queue.attempts import Job
from awbflow.sites import store as sites
from awbflow_match.metrics import deadlines
from awbflow_match.metrics.deadlines import Span

NAME = "slis"
_UNTIL_SCRAPED = timedelta(minutes=1)  # Prometheus sees no increase in a series whose first sample it missed
_UNTIL_COMMITTED = timedelta(seconds=10)
_LONGEST_SPAN = timedelta(minutes=15)
_LONGEST_GAP = timedelta(days=1)
_OUTCOMES = (
    *product((Status.MATCHED, *HELD, Status.EXPANDED), ["system"]),
    *product((Status.MATCHED, Status.NEEDS_REVIEW, Status.REJECTED), ["person"]),
)


@dataclass(frozen=True)
class SliCounter:
    started_at: datetime = field(default_factory=now)

    def count(self, ports: Ports) -> bool:
        """Counts the next time range. True if more is left to count."""
        with ports.database.reading() as db:
            names = [site.name for site in sites.every(db)]
            metrics.SLIS_COUNTED_TO.set(self._counted_to(db).timestamp())
        _start_at_zero(names)
        if now() < self.started_at + _UNTIL_SCRAPED:
            return False
        latest = (now() - _UNTIL_COMMITTED).replace(microsecond=0)
        with ports.database.advisory_lock(NAME) as turn:
            if turn is None:
                return False
            with turn.reading() as db:
                start = max(self._counted_to(db), latest - _LONGEST_GAP)
                span = Span(start, min(latest, start + _LONGEST_SPAN))
                if span.end <= span.start:
                    return False
                counts = collections.Counter(_events(db, names, span))
            with turn.transaction() as db:  # the span is this stage's event, known by its end
                job = Job(LIVE, NAME, str(int(span.end.timestamp())))
                attempts.start(db, [job])
                attempts.finish(db, [job])
        for series, count in counts.items():
            series.inc(count)
        metrics.SLIS_COUNTED_TO.set(span.end.timestamp())
        return span.end < latest

    def _counted_to(self, db: Connection) -> datetime:
        own = tables.handled.c
        end = db.scalar(select(func.max(own.event_id)).where(own.lane == LIVE, own.stage == NAME))
        return datetime.fromtimestamp(int(end), UTC) if end else self.started_at.replace(microsecond=0)


def _events(db: Connection, names: list[str], span: Span) -> Iterator[Counter]:
    """The series of each event in the span."""
    judged = [(DELIVERY, site, is_good) for site, is_good in deadlines.actions_due(db, span)]
    for site in names:
        judged += [(DECISION, site, is_good) for is_good in deadlines.submissions_due(db, site, span)]
        judged += [(REVIEW, site, is_good) for is_good in deadlines.cases_due(db, site, span)]
        own = tables.decisions.c
        made = select(own.status, own.decided_by).where(own.site == site, span.holds(own.decided_at))
        for status, by in db.execute(made):
            yield metrics.OUTCOMES.labels(site, status, "system" if by == SYSTEM else "person")
    for objective, site, is_good in judged:
        yield metrics.SLO_EVENTS.labels(objective.name, site, GOOD if is_good else BAD)


def _start_at_zero(names: list[str]) -> None:
    for site in names:
        for objective, result in product(DEADLINES, (GOOD, BAD)):
            metrics.SLO_EVENTS.labels(objective.name, site, result)
        for status, by in _OUTCOMES:
            metrics.OUTCOMES.labels(site, status, by)
