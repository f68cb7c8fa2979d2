"""Finds the decisions that a policy, a model or a list has touched."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, Connection, exists, func, or_, select, tuple_

from awbflow.db.tables import decisions, filings, kept_filings, submissions
from awbflow.decisions.filings import BY_DECISION
from awbflow.domain.decisions import Pins
from awbflow.domain.reading import BARCODE, PPOCR, SPOTTER, TESSERACT, TEXT

_PAGE = 1000
_READERS = (TEXT, BARCODE, SPOTTER, PPOCR, TESSERACT)
_FIRST_IN = select(func.min(kept_filings.c.version)).where(kept_filings.c.filing_id == filings.c.id).scalar_subquery()
_MADE_A_STANDING_FILING = exists().where(
    filings.c.submission_id == decisions.c.submission_id,
    filings.c.withdrawn_at.is_(None),
    decisions.c.version == _FIRST_IN,
)


@dataclass(frozen=True)
class ImpactQuery:
    site: str
    policy: int | None = None
    list_version: int | None = None
    model: str | None = None
    """A calibrator's id, a release, or a reader's version. With a reader's name alone, any version of it."""
    since: datetime | None = None
    until: datetime | None = None
    superseded: bool = False


@dataclass(frozen=True)
class AffectedDecision:
    submission_id: str
    file: str
    received_at: datetime
    version: int
    is_current: bool
    status: str
    reason: str | None
    decided_by: str
    decided_at: datetime
    pins: Pins
    awbs: list[str]


def of(db: Connection, wanted: ImpactQuery) -> Iterator[AffectedDecision]:
    """Yields the decisions that fit, in the order in which they were made.

    One that only gave way to a decision on the open pages still counts, since its filings stand.
    """
    is_current = (decisions.c.version == submissions.c.version).label("is_current")
    order = decisions.c.decided_at, decisions.c.submission_id, decisions.c.version
    query = select(decisions, submissions.c.name.label("file"), submissions.c.received_at, is_current).join(submissions)
    query = query.where(*_conditions(wanted), *([] if wanted.superseded else [is_current | _MADE_A_STANDING_FILING]))
    query = query.order_by(*order).limit(_PAGE)
    rows = db.execute(query).all()
    while rows:
        theirs = BY_DECISION.c.submission_id.in_({row.submission_id for row in rows})
        awbs: dict[tuple[str, int], list[str]] = {}
        for filing in db.execute(select(BY_DECISION).where(theirs).order_by(BY_DECISION.c.position)):
            if filing.awb not in (its := awbs.setdefault((filing.submission_id, filing.version), [])):
                its.append(filing.awb)
        for row in rows:
            values = {str(name): value for name, value in row._asdict().items()}  # some are of a subclass
            yield msgspec.convert(values | {"awbs": awbs.get((row.submission_id, row.version), [])}, AffectedDecision)
        rows = db.execute(query.where(tuple_(*order) > (row.decided_at, row.submission_id, row.version))).all()


def _conditions(wanted: ImpactQuery) -> Iterator[ColumnElement[bool]]:
    pins = decisions.c.pins
    yield decisions.c.site == wanted.site
    if wanted.policy is not None:
        yield pins["policy"].as_integer() == wanted.policy
    if wanted.list_version is not None:
        yield pins["list_version"].as_integer() == wanted.list_version
    if wanted.model in _READERS:
        yield pins[("readers", wanted.model)].as_string().is_not(None)
    elif wanted.model:
        versions = [pins[name] for name in ("calibrator", "release", "manifest")]
        versions += [pins[("readers", reader)] for reader in _READERS]
        yield or_(*(version.as_string() == wanted.model for version in versions))
    if wanted.since:
        yield decisions.c.decided_at >= wanted.since
    if wanted.until:
        yield decisions.c.decided_at < wanted.until
