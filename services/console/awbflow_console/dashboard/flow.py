"""The overview's figures of how much waits at each stage of a site, and since when."""

from collections import Counter
from datetime import timedelta

from sqlalchemy import Connection

from awbflow.domain.topology import QUEUE_LABELS
from awbflow.operations import backlogs

_AGES = {"< 15 min": 15, "< 1 h": 60, "< 4 h": 240, "< 1 d": 1440}


class Flow:
    def __init__(self, db: Connection, site: str) -> None:
        self.reading = backlogs.UNDECIDED.of(db, site=site)
        held, turns = backlogs.held_events(db, site, QUEUE_LABELS), Counter[str]()
        for queue, words in QUEUE_LABELS.items():
            turns[words] += held[queue].count
        self.turns = +turns
        """Of those being read: how many wait in line, by what for."""

        bounds = [timedelta(minutes=age) for age in _AGES.values()]
        self.review, self.urgent_cases, within = backlogs.cases_within(db, site, bounds)
        ages = [upto - before for before, upto in zip([0, *within], [*within, self.review.count], strict=True)]
        self.review_ages = dict(zip([*_AGES, "Older"], ages, strict=True))

        self.screening = backlogs.unscreened(db, site)
        self.batching = backlogs.UNBATCHED.of(db, site=site)
        self.building = backlogs.UNBUILT.of(db, site=site)
        self.delivering = backlogs.DELIVERIES.of(db, site=site)
