"""Counts how often people confirmed the system's number. A submission counts once, by its latest weighing."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import Connection, and_, case, func, select

from awbflow.db.tables import decisions, submissions
from awbflow.decisions.filings import BY_DECISION
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.outcomes import HELD, Reason


class ReviewOutcome(Enum):
    RIGHT = auto()
    """A person filed all of it under the system's number."""
    WRONG = auto()
    """A person chose another number, split it or rejected it."""
    WAITING = auto()
    UNSEEN = auto()
    """It was filed automatically, or along with a copy of it."""


class Kind(NamedTuple):
    slice: str
    held_for: Reason | None
    fate: ReviewOutcome


@dataclass(frozen=True)
class Window:
    since: datetime | None = None
    until: datetime | None = None


def counts(db: Connection, site: str, window: Window) -> Counter[Kind]:
    """The counts by slice, reason and outcome. The database counts them: a site has millions."""
    own, later = decisions.c, decisions.alias("later").c
    is_later = and_(later.submission_id == own.submission_id, later.version > own.version)
    last_word = select(func.max(later.version)).where(is_later, later.decided_by != SYSTEM).scalar_subquery()
    weighed = (
        select(
            own.submission_id,
            own.reason,
            own.weighing["slice"].as_string().label("slice"),
            own.weighing["awb"].as_string().label("awb"),
            submissions.c.status,
            last_word.label("last_word"),
        )
        .join(submissions)
        .where(own.site == site, own.weighing["slice"].as_string().is_not(None))
        .where(~select(later.version).where(is_later, later.weighing["slice"].as_string().is_not(None)).exists())
    )
    weighed = weighed.where(own.decided_at >= window.since) if window.since else weighed
    weighed = weighed.where(own.decided_at < window.until) if window.until else weighed

    one = weighed.subquery().c
    filed = BY_DECISION.c
    theirs = select(filed.awb).where(filed.submission_id == one.submission_id, filed.version == one.last_word)
    fate = case(
        (
            one.last_word.is_(None),
            case((one.status.in_(HELD), ReviewOutcome.WAITING.name), else_=ReviewOutcome.UNSEEN.name),
        ),
        (and_(theirs.exists(), ~theirs.where(filed.awb != one.awb).exists()), ReviewOutcome.RIGHT.name),
        else_=ReviewOutcome.WRONG.name,
    )
    fated = select(one.slice, one.reason, fate.label("fate")).subquery()
    rows = db.execute(select(fated, func.count()).group_by(*fated.c))
    return Counter(
        {Kind(name, Reason(why) if why else None, ReviewOutcome[end]): count for name, why, end, count in rows}
    )
