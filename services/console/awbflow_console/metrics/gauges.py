"""The stage that sets gauges of what waits: for a first decision, for a person, or to be redriven."""

from collections import Counter

from sqlalchemy import Connection, case, func, select

from awbflow.db.tables import approvals, cases, dead_letters, submissions
from awbflow.domain.ids import now, seconds_since
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.topology import STAGE_INPUTS
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics
from awbflow.sites import store as sites
from awbflow.worker.stage import Stage

_QUEUED = "queued"
_STATES = (_QUEUED, "waiting_for_list", "set_aside")


def stage() -> Stage:
    return Stage("waiting", tick=Gauges().report, tick_seconds=15)


class Gauges:
    def __init__(self) -> None:
        self._reasons: set[tuple[str, str]] = set()
        """Those that a site has had. They fall to 0, where a series that vanished would keep its last value."""

    def report(self, ports: Ports) -> bool:
        with ports.database.reading() as db:
            names = [site.name for site in sites.every(db)]
            self._report_cases(db, names)
            asked = Counter(db.scalars(select(approvals.c.site)))
            for site in names:
                metrics.APPROVALS.labels(site).set(asked[site])
                oldest = select(func.min(submissions.c.received_at)).filter_by(site=site, status=Status.PENDING)
                metrics.OLDEST_PENDING.labels(site).set(seconds_since(db.scalar(oldest)))
            letters = select(dead_letters.c.stage, func.count()).filter_by(redriven_at=None).group_by("stage")
            for name, count in (dict.fromkeys(STAGE_INPUTS, 0) | dict(db.execute(letters).all())).items():
                metrics.DEAD_LETTERS.labels(name).set(count)
        return False

    def _report_cases(self, db: Connection, names: list[str]) -> None:
        own = cases.c
        waits, is_unlisted = own.waits_until > now(), (own.reason == Reason.NOT_LISTED) & own.parked_by.is_(None)
        standing = case((waits & is_unlisted, _STATES[1]), (waits, _STATES[2]), else_=_QUEUED).label("state")
        query = select(own.site, own.reason, own.routine, standing, func.count(), func.min(own.opened_at))
        by_reason, by_state = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        oldest = {(site, routine): 0.0 for site in names for routine in (False, True)}
        for site, reason, routine, state, count, opened_at in db.execute(
            query.group_by(own.site, own.reason, own.routine, "state")
        ):
            by_reason[site, reason] += count
            by_state[site, state] += count
            if state == _QUEUED:
                oldest[site, routine] = max(oldest.get((site, routine), 0), seconds_since(opened_at))
        self._reasons.update(by_reason)
        for key in self._reasons:
            metrics.CASES_BY_REASON.labels(*key).set(by_reason[key])
        for key in ((site, state) for site in names for state in _STATES):
            metrics.CASES.labels(*key).set(by_state[key])
        for (site, routine), seconds in oldest.items():
            metrics.OLDEST_CASE.labels(site, "routine" if routine else "urgent").set(seconds)
