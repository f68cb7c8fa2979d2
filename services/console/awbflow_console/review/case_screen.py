"""Routes for the case screen, its page images and its check of a typed number. Documents are refiled here too."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import APIRouter, HTTPException, Path, Query, Response

from awbflow.decisions import candidates, cases, manual_review, store as decisions
from awbflow.domain.archive import each_of
from awbflow.domain.decisions import Disposition
from awbflow.domain.dispositions import open_pages, pages_of, without
from awbflow.domain.errors import Erased, Refused
from awbflow.domain.formats import format_of, is_valid
from awbflow.domain.outcomes import UNAIDED, Reason
from awbflow.domain.reading import Box
from awbflow.domain.roles import Role
from awbflow.duplicates import screenings
from awbflow.lists import store as lists
from awbflow.lists.parse import manual_entry
from awbflow.lists.parse.cells import lengths
from awbflow.web.erased import unless_erased
from awbflow_console import paths, pictures
from awbflow_console.auth import SiteRequest, Viewer
from awbflow_console.pictures import Picture
from awbflow_console.retention import hold_lookup, lineage_summary
from awbflow_console.review import case_actions, numbers, senders_notes, split_plan, wording
from awbflow_console.review.case_lookup import CASE, get_submission
from awbflow_console.review.filters import Filtered
from awbflow_console.review.queue_page import Tab

router = APIRouter(prefix=CASE)
_MOST_NOTES, _MOST_MARKS, _MOST_REPEATS = 20, 200, 10
_SIDE, _SHARP_SIDE = 1800, 4000


@dataclass(frozen=True)
class Mark:
    value: str
    box: Box
    turn: int
    """Clockwise, to set it upright."""


@dataclass(frozen=True)
class PageImage:
    address: str
    marks: list[Mark]


@dataclass(frozen=True)
class NumberCheck:
    awb: str | None
    """None until it is whole."""
    passes_check: bool = False
    is_listed: bool = False
    has_check_digit: bool = True


@router.get("")
def screen(
    req: Viewer, submission_id: UUID, filters: Filtered, tab: Tab = "queue", page: int | None = None
) -> Response:
    """The case screen. It opens on `page`, if one is given."""
    ways_on = {
        "path": req.at(f"/cases/{submission_id}"),
        "queue": paths.to("/review", **filters.query, tab=None if tab == "queue" else tab),
        "next": paths.to("/review/next", **filters.query) if tab == "queue" else "",
    }
    try:
        with unless_erased(req.database, req.site.name, str(submission_id)):
            return _screen(req, submission_id, ways_on, page)
    except Erased:  # it takes the place of a case that someone has open, and lets them go on
        return req.page("review/erased.html", submission_id=submission_id, **ways_on)


def _screen(req: SiteRequest, submission_id: UUID, ways_on: dict[str, str], page: int | None) -> Response:
    with req.database.reading() as db:
        submission = get_submission(db, req, submission_id)
        decision, case = decisions.current(db, submission), cases.find(db, submission.id)
        expired_at = lineage_summary.expired_at(db, submission)
        clean = (
            manual_review.clean_key_of(db, submission.id) if submission.pages and decision and not expired_at else None
        )
        documents = decision.documents if decision else ()
        on_offer = numbers.on_pages(db, req, submission, decision, split_plan.first_selection(documents, page), clean)
        plan = split_plan.of(db, submission, decision) if decision and clean else None
        is_unaided = decision is not None and decision.reason in UNAIDED
        filed = decisions.filed(db, submission.id)
        proposals = decision.proposals if decision and not is_unaided else ()
        version = lists.current_version(db, req.site.name)
        approval = manual_review.approval_of(db, req.site.name, submission.id)
        named_awbs = {one.awb for one in (*filed, *proposals, *(approval.ruling.filings if approval else ()))}
        listed = lists.listed(db, req.site.name, version, named_awbs)
        notes = cases.notes(db, submission.id, _MOST_NOTES)
        repeats = screenings.held_for(db, submission.id, _MOST_REPEATS) if filed else {}
        assignable = case_actions.assignable(db, req) if case else []
        holds = hold_lookup.on_submission(db, req.site.name, submission.id)
    waiting = open_pages(documents)
    unerased = set(range(1, (submission.pages or 0) + 1)).difference(pages_of(documents, Disposition.ERASED))
    waits_for_list = any(one.reason is Reason.NOT_LISTED for one in documents)
    answers = each_of(decision.pins.archive) if decision and waits_for_list else ()
    is_all_open = on_offer.pages == waiting
    return req.page(
        "review/case.html",
        **(ways_on if case else ways_on | {"next": ""}),
        holds=holds,
        expired_at=expired_at,
        submission=submission,
        decision=decision,
        case=case,
        approval=approval,
        filed=filed,
        repeats=repeats,
        proposals=proposals,
        listed=listed,
        has_pages=clean is not None,
        numbers=on_offer,
        suggested=candidates.suggested(decision, on_offer.found) if decision and case and is_all_open else None,
        plan=msgspec.to_builtins(plan),
        dormant=[said for said in answers if said.is_dormant and said.value not in {one.awb for one in filed}],
        open_pages=waiting,
        filed_pages=pages_of(without(documents, waiting), Disposition.FILED),
        may_act=req.may(Role.REVIEWER),
        may_retry=case is not None and case.reason in wording.RETRYABLE and submission.original is not None,
        lengths=lengths(req.site.formats),
        notes=notes,
        senders_notes=senders_notes.of(req.ports, submission.id, unerased) if clean and not is_unaided else [],
        assignable=assignable,
    )


@router.get("/pages/{page}")
def sheet(req: Viewer, submission_id: UUID, page: Annotated[int, Path(ge=1)], sharp: bool = False) -> PageImage:
    """One page's image URL and marks, made on request, since a file may have thousands and a URL soon expires."""
    with unless_erased(req.database, req.site.name, str(submission_id)), req.database.reading() as db:
        submission = get_submission(db, req, submission_id)
        if page > (submission.pages or 0) or not (clean := manual_review.clean_key_of(db, submission.id)):
            raise HTTPException(HTTPStatus.NOT_FOUND)
        decision = decisions.current(db, submission)
        found = candidates.ranked(db, req.site, decision, candidates.sightings(db, decision, [page]))
    boxed = [Mark(seen.value, seen.box, numbers.upright(seen)) for one in found for seen in one.printed if seen.box]
    picture = Picture(clean, page, _SHARP_SIDE if sharp else _SIDE)
    return PageImage(pictures.signed_url(req, req.site.name, picture), boxed[:_MOST_MARKS])


@router.get("/check")
def check(req: Viewer, submission_id: UUID, text: Annotated[str, Query(max_length=200)] = "") -> NumberCheck:
    """Checks a typed number's check digit, and the list. It offers none, and tells nothing of what was read."""
    with req.database.reading() as db:
        get_submission(db, req, submission_id)
        try:
            awb = manual_entry.number(text, req.site)
        except Refused:
            return NumberCheck(None)
        listed = lists.listed(db, req.site.name, lists.current_version(db, req.site.name), [awb])
    found = format_of(awb, req.site.formats)
    return NumberCheck(awb, is_valid(awb, req.site.formats), awb in listed, bool(found and not found.is_pattern))
