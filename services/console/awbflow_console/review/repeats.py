"""Routes for possible duplicates, amendments and held pages: list, compare with the original, and release."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from pydantic import AwareDatetime

from awbflow.domain.screening import Likeness
from awbflow.duplicates import similar_pages
from awbflow.operations import duplicates
from awbflow.web.erased import unless_erased
from awbflow.web.not_found import or_404
from awbflow_console import pages, paths, pictures
from awbflow_console.auth import Reviewer, SiteRequest, Viewer
from awbflow_console.pictures import Picture
from awbflow_console.review import pairs
from awbflow_console.review.case_lookup import get_even_if_erased
from awbflow_console.review.diff_geometry import Frame
from awbflow_console.review.pairs import Pair

router = APIRouter(prefix=f"{paths.SITE}/repeats")
ROWS = 50
_TABS = Likeness.POSSIBLE, Likeness.AMENDED, Likeness.HELD
_SIDE = 2200  # a letter page at 200 dpi, since the close-ups are cut from it


@router.get("")
def listing(
    req: Viewer, kind: Likeness | None = None, before: AwareDatetime | None = None, filing: str = ""
) -> Response:
    with req.database.reading() as db:
        if kind is None:
            filled = (one for one in _TABS if similar_pages.newest(db, req.site.name, one, 1, None))
            kind = next(filled, _TABS[0])
        found = similar_pages.newest(db, req.site.name, kind, ROWS + 1, (before, filing) if before else None)
    last = found[ROWS - 1] if len(found) > ROWS else None
    older = last and req.at("/repeats", kind=kind, before=last.found_at.isoformat(), filing=last.filing_id)
    return req.page("review/repeats.html", kind=kind, found=found[:ROWS], older=older, is_first=before is None)


@router.get("/{submission_id}")
def side_by_side(req: Viewer, submission_id: str, page: int | None = None, kind: str | None = None) -> Response:
    with unless_erased(req.database, req.site.name, submission_id), req.database.reading() as db:
        submission, every = get_even_if_erased(db, req, submission_id), pairs.of(db, submission_id)
        if not every:
            return req.page("review/repeat.html", submission=submission, every=every)
        pair = _chosen(every, page, kind)
        source = pairs.source_of(db, req.site.name, pair)
    own = submission.original and _image_url(req, pair.clean, pair.page)
    shown = own, source.clean and _image_url(req, source.clean, pair.original.page)
    return req.page("review/repeat.html", submission=submission, every=every, pair=pair, source=source, shown=shown)


@router.get("/{submission_id}/differences")
def differences(req: Viewer, submission_id: str, page: int | None = None, kind: str | None = None) -> dict[str, str]:
    """Diffs the two pages on request, so that screening spends nothing on pages that nobody looks at."""
    with unless_erased(req.database, req.site.name, submission_id), req.database.reading() as db:
        every = or_404(pairs.of(db, get_even_if_erased(db, req, submission_id).id))
        source = pairs.source_of(db, req.site.name, pair := _chosen(every, page, kind))
    if not source.clean or (found := pairs.differences(req.app, pair, source.clean)) is None:
        raise HTTPException(HTTPStatus.GONE, "The earlier page is no longer stored.")
    both = (pair.clean, pair.page), (source.clean, pair.original.page)
    frames = [Frame(side, _image_url(req, *one, side.turn)) for side, one in zip(found.sides, both, strict=True)]
    return {"html": pages.TEMPLATES.get_template("review/differences.html").render(differences=found, frames=frames)}


@router.post("/{submission_id}/release")
def release(req: Reviewer, submission_id: str, page: Annotated[int | None, Form()] = None) -> Response:
    """Releases a held page for printing, or without a page, all that are held."""
    with unless_erased(req.database, req.site.name, submission_id), req.database.transaction() as db:
        submission = get_even_if_erased(db, req, submission_id)
        released = duplicates.release(db, submission, None if page is None else [page], req.actor).pages
    said = f"Page {released[0]} is" if len(released) == 1 else f"{len(released)} pages are"
    return req.redirect(req.at(f"/repeats/{submission.id}", page=page), f"{said} released for the next batch.")


def _chosen(every: list[Pair], page: int | None, kind: str | None) -> Pair:
    """The pair nearest to what was asked for, since a URL may outlive a release or a rescreening."""
    return min(every, key=lambda pair: (pair.page != page, pair.kind != kind))


def _image_url(req: SiteRequest, clean: str, page: int, turn: int = 0) -> str:
    return pictures.signed_url(req, req.site.name, Picture(clean, page, _SIDE, turn))
