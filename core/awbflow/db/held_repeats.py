"""Tells whoever refiles or withdraws a file what that does to the files that repeat its pages."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from awbflow.db import decisions, tables
from awbflow.domain.screening import Standing

_MOST = 10
_REFILED = "Submission {id} repeats pages that you refiled. They follow, or it goes to review if that is in doubt."
_WITHDRAWN = "Submission {id} has pages that are held as repeats of those that you withdrew. It goes to review."
_STAYS = (
    "Submission {id} is printed under {awb}, and is much like pages that you took from there. If that number is wrong"
    " for it too, refile or withdraw it."
)


@dataclass(frozen=True)
class Dependent:
    """A page of another file that repeats an original page, or may."""

    submission_id: str
    awb: str
    standing: str
    original_id: str
    original_page: int


def of(db: Connection, site: str, submission_id: str) -> list[Dependent]:
    """The pages that repeat this file's. Ask before the decision, which ends their standing."""
    repeat, theirs, ours = tables.repeats.c, tables.filings.alias(), tables.filings.alias()
    query = select(theirs.c.submission_id, theirs.c.awb, repeat.standing, ours.c.submission_id, repeat.original_page)
    query = query.join_from(tables.repeats, theirs, theirs.c.id == repeat.filing_id)
    query = query.join(ours, ours.c.id == repeat.original_filing).order_by(repeat.number)
    stands = repeat.superseded_at.is_(None), theirs.c.withdrawn_at.is_(None), ours.c.withdrawn_at.is_(None)
    found = db.execute(query.where(ours.c.site == site, ours.c.submission_id == submission_id, *stands))
    return [Dependent(*row) for row in found]


def warnings(db: Connection, repeats: list[Dependent]) -> list[str]:
    """A sentence for each file whose originals the decision has taken out of their shipment."""
    filed, said = decisions.filed(db, repeats[0].original_id) if repeats else (), []
    for one in repeats:
        awbs = [filing.awb for filing in filed if one.original_page in filing.pages]
        if one.awb not in awbs:
            goes_too = one.standing != Standing.POSSIBLE if awbs else one.standing == Standing.HELD
            words = (_REFILED if awbs else _WITHDRAWN) if goes_too else _STAYS
            said.append(words.format(id=one.submission_id, awb=one.awb))
    return list(dict.fromkeys(said))[:_MOST]
