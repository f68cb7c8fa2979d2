"""Routes for possible duplicates, amendments and held pages: list, compare with the original, and release."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from pydantic import AwareDatetime
from sqlalchemy import Connection

from awbflow.db import likenesses, screenings, submissions
from awbflow.db.submissions import Submission
from awbflow.domain.screening import Likeness
from awbflow.web.husks import unless_erased
from awbflow_console import pages, paths, pictures
from awbflow_console.pictures import Picture
from awbflow_console.review import pairs
from awbflow_console.review.framing import Frame
from awbflow_console.review.pairs import Pair
from awbflow_console.visits import Desk, Reviewer, Viewer

router = APIRouter(prefix=f"{paths.SITE}/repeats")
ROWS = 50
_TABS = Likeness.POSSIBLE, Likeness.AMENDED, Likeness.HELD
_SIDE = 2200  # a letter page at 200 dpi, since the close-ups are cut from it


@router.get("")
def listing(
    desk: Viewer, kind: Likeness | None = None, before: AwareDatetime | None = None, filing: str = ""
) -> Response:
    with desk.database.reading() as db:
        if kind is None:
            filled = (one for one in _TABS if likenesses.newest(db, desk.site.name, one, 1, None))
            kind = next(filled, _TABS[0])
        found = likenesses.newest(db, desk.site.name, kind, ROWS + 1, (before, filing) if before else None)
    last = found[ROWS - 1] if len(found) > ROWS else None
    older = last and desk.at("/repeats", kind=kind, before=last.found_at.isoformat(), filing=last.filing_id)
    return desk.page("review/repeats.html", kind=kind, found=found[:ROWS], older=older, is_first=before is None)


@router.get("/{submission_id}")
def side_by_side(desk: Viewer, submission_id: str, page: int | None = None, kind: str | None = None) -> Response:
    with unless_erased(desk.database, desk.site.name, submission_id), desk.database.reading() as db:
        submission, every = _submission(db, desk, submission_id), pairs.of(db, submission_id)
        if not every:
            return desk.page("review/repeat.html", submission=submission, every=every)
        pair = _chosen(every, page, kind)
        source = pairs.source_of(db, desk.site.name, pair)
    own = submission.original and _address(desk, pair.clean, pair.page)
    shown = own, source.clean and _address(desk, source.clean, pair.original.page)
    return desk.page("review/repeat.html", submission=submission, every=every, pair=pair, source=source, shown=shown)


@router.get("/{submission_id}/differences")
def differences(desk: Viewer, submission_id: str, page: int | None = None, kind: str | None = None) -> dict[str, str]:
    """Diffs the two pages on request, so that screening spends nothing on pages that nobody looks at."""
    with unless_erased(desk.database, desk.site.name, submission_id), desk.database.reading() as db:
        if not (every := pairs.of(db, _submission(db, desk, submission_id).id)):
            raise HTTPException(HTTPStatus.NOT_FOUND)
        source = pairs.source_of(db, desk.site.name, pair := _chosen(every, page, kind))
    if not source.clean or (found := pairs.differences(desk.here, pair, source.clean)) is None:
        raise HTTPException(HTTPStatus.GONE, "The earlier page is no longer stored.")
    both = (pair.clean, pair.page), (source.clean, pair.original.page)
    frames = [Frame(side, _address(desk, *one, side.turn)) for side, one in zip(found.sides, both, strict=True)]
    return {"html": pages.TEMPLATES.get_template("review/differences.html").render(differences=found, frames=frames)}


@router.post("/{submission_id}/release")
def release(desk: Reviewer, submission_id: str, page: Annotated[int | None, Form()] = None) -> Response:
    """Releases a held page for printing, or without a page, all that are held."""
    with unless_erased(desk.database, desk.site.name, submission_id), desk.database.transaction() as db:
        submission = _submission(db, desk, submission_id)
        released = screenings.release(db, submission, None if page is None else [page], desk.actor).pages
        desk.record(db, "pages.released", submission.id, pages=released)
    said = f"Page {released[0]} is" if len(released) == 1 else f"{len(released)} pages are"
    return desk.done(desk.at(f"/repeats/{submission.id}", page=page), f"{said} released for the next batch.")


def _submission(db: Connection, desk: Desk, submission_id: str) -> Submission:
    if not submissions.exists(db, desk.site.name, submission_id):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return submissions.get(db, desk.site.name, submission_id)


def _chosen(every: list[Pair], page: int | None, kind: str | None) -> Pair:
    """The pair nearest to what was asked for, since a URL may outlive a release or a rescreening."""
    return min(every, key=lambda pair: (pair.page != page, pair.kind != kind))


def _address(desk: Desk, clean: str, page: int, turn: int = 0) -> str:
    return pictures.address(desk, desk.site.name, Picture(clean, page, _SIDE, turn))
