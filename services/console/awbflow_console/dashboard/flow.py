"""The overview's figures of how much waits at each stage of a site, and since when."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from awbflow.domain.topology import QUEUE_LABELS
from awbflow.operations import backlogs
from awbflow.operations.backlogs import Waiting

_AGES = {"< 15 min": 15, "< 1 h": 60, "< 4 h": 240, "< 1 d": 1440}


@dataclass(frozen=True)
class Flow:
    reading: Waiting
    turns: dict[str, int]
    """Of those being read: how many wait in line, by what for."""
    review: Waiting
    review_ages: dict[str, int]
    urgent_cases: int
    screening: Waiting
    batching: Waiting
    building: Waiting
    delivering: Waiting


def of(db: Connection, site: str) -> Flow:
    review, urgent, within = backlogs.cases_within(db, site, [timedelta(minutes=age) for age in _AGES.values()])
    ages = [upto - before for before, upto in zip([0, *within], [*within, review.count], strict=True)]
    held, turns = backlogs.held_events(db, site, QUEUE_LABELS), Counter[str]()
    for queue, words in QUEUE_LABELS.items():
        turns[words] += held[queue].count
    return Flow(
        reading=backlogs.UNDECIDED.of(db, site=site),
        turns=+turns,
        review=review,
        review_ages=dict(zip([*_AGES, "Older"], ages, strict=True)),
        urgent_cases=urgent,
        screening=backlogs.unscreened(db, site),
        batching=backlogs.UNBATCHED.of(db, site=site),
        building=backlogs.UNBUILT.of(db, site=site),
        delivering=backlogs.DELIVERIES.of(db, site=site),
    )
