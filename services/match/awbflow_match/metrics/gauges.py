"""The stage that sets gauges of what waits: for a first decision, for a person, or to be redriven."""

from collections import Counter

from sqlalchemy import Connection

from awbflow.domain.ids import seconds_since
from awbflow.domain.topology import STAGE_INPUTS
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics
from awbflow.operations import backlogs
from awbflow.sites import store as sites


class Gauges:
    def __init__(self) -> None:
        self._reasons: set[tuple[str, str]] = set()
        """Those that a site has had. They fall to 0, where a series that vanished would keep its last value."""

    def report(self, ports: Ports) -> None:
        with ports.database.reading() as db:
            names = [site.name for site in sites.every(db)]
            self._report_cases(db, names)
            asked, letters = backlogs.APPROVALS.by(db, "site"), backlogs.DEAD_LETTERS.by(db, "stage")
            for site in names:
                metrics.APPROVALS.labels(site).set(asked[site].count)
                metrics.OLDEST_PENDING.labels(site).set(seconds_since(backlogs.UNDECIDED.oldest(db, site=site)))
        for name in {*STAGE_INPUTS, *letters}:
            metrics.DEAD_LETTERS.labels(name).set(letters[name].count)

    def _report_cases(self, db: Connection, names: list[str]) -> None:
        found = backlogs.CASES.by(db, "site", "reason", "routine", backlogs.case_state())
        by_reason, by_state = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        oldest = {(site, routine): 0.0 for site in names for routine in (False, True)}
        for (site, reason, routine, state), cases in found.items():
            by_reason[site, reason] += cases.count
            by_state[site, state] += cases.count
            if state == backlogs.QUEUED:
                oldest[site, routine] = max(oldest.get((site, routine), 0), cases.seconds)
        self._reasons.update(by_reason)
        for key in self._reasons:
            metrics.CASES_BY_REASON.labels(*key).set(by_reason[key])
        for key in ((site, state) for site in names for state in backlogs.CASE_STATES):
            metrics.CASES.labels(*key).set(by_state[key])
        for (site, routine), seconds in oldest.items():
            metrics.OLDEST_CASE.labels(site, "routine" if routine else "urgent").set(seconds)
