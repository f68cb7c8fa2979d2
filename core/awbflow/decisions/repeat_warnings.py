"""Tells whoever refiles or withdraws a file what that does to the files that repeat its pages."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.screening import RepeatStatus

_MOST = 10
_REFILED = "Submission {id} repeats pages that you refiled. They follow, or it goes to review if that is in doubt."
_WITHDRAWN = "Submission {id} has pages that are held as repeats of those that you withdrew. It goes to review."
_STAYS = (
    "Submission {id} is printed under {awb}, and is much like pages that you took from there. If that number is wrong"
    " for it too, refile or withdraw it."
)


@dataclass(frozen=True)
class Link:
    """A page of our file, and another file's that repeats it or that it repeats."""

    our_id: str
    our_page: int
    their_id: str
    awb: str
    standing: str | None
    """Of their page. None if theirs is the original."""


def of(db: Connection, site: str, submission_id: str) -> list[Link]:
    """The pages that repeat this file's. Ask before the decision, which supersedes them."""
    repeat, copy, original = tables.repeats.c, tables.filings.alias(), tables.filings.alias()
    query = select(repeat.page, repeat.original_page, repeat.standing, copy.c.awb, copy.c.submission_id)
    query = query.add_columns(original.c.submission_id.label("original_id")).order_by(repeat.number)
    query = query.join_from(tables.repeats, copy, copy.c.id == repeat.filing_id).where(copy.c.site == site)
    query = query.join(original, original.c.id == repeat.original_filing)
    query = query.where(
        repeat.superseded_at.is_(None), copy.c.withdrawn_at.is_(None), original.c.withdrawn_at.is_(None)
    )
    copies, originals = (
        db.execute(query.where(one.c.submission_id == submission_id)).all() for one in (original, copy)
    )
    return [
        *(Link(submission_id, row.original_page, row.submission_id, row.awb, row.standing) for row in copies),
        *(Link(submission_id, row.page, row.original_id, row.awb, None) for row in originals),
    ]


def warnings(db: Connection, links: list[Link]) -> list[str]:
    """A sentence for each linked file whose shipment the decision has taken our pages out of."""
    filed = {one: decisions.filed(db, one) for one in {one for link in links for one in (link.our_id, link.their_id)}}
    said = []
    for link in links:
        awbs = [filing.awb for filing in filed[link.our_id] if link.our_page in filing.pages]
        is_parted = link.awb not in awbs and link.awb in {filing.awb for filing in filed[link.their_id]}
        if is_parted and (words := _words_for(link, is_refiled=bool(awbs))):
            said.append(words.format(id=link.their_id, awb=link.awb))
    return list(dict.fromkeys(said))[:_MOST]


def _words_for(link: Link, *, is_refiled: bool) -> str | None:
    if is_refiled:
        return _STAYS if link.standing in (None, RepeatStatus.POSSIBLE) else _REFILED
    return link.standing and (_WITHDRAWN if link.standing == RepeatStatus.HELD else _STAYS)
