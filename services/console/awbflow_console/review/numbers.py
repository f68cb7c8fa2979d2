"""The numbers that were seen on some pages of a case, each with a close-up, and the route that lists them."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from fastapi import APIRouter, Response
from sqlalchemy import Connection

from awbflow.decisions import candidates, store as decisions
from awbflow.decisions.candidates import Candidate
from awbflow.decisions.store import CurrentDecision
from awbflow.domain.decisions import Observation
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.reading import Box
from awbflow.submissions.store import Submission
from awbflow.web.erased import unless_erased
from awbflow_console import pictures
from awbflow_console.auth import SiteRequest, Viewer
from awbflow_console.pictures import Picture
from awbflow_console.review.case_lookup import CASE, PageRanges, clean_pages

router = APIRouter(prefix=CASE)
_MOST_SHOWN = 30
_CROPS, _CROPS_OF_A_LARGE_FILE, _LARGE = 8, 2, 20 * MEGABYTE  # each takes a copy of the file to the sandbox
_CROP_SIDE = 800
_CROP_SHAPE = 7  # its width over its height, as the screen has room for it


@dataclass(frozen=True)
class Numbers:
    pages: Sequence[int]
    found: list[Candidate]
    shown: list[Candidate]
    crops: dict[str, str]
    is_crowded: bool


@router.get("/numbers")
def numbers(req: Viewer, submission_id: UUID, pages: PageRanges = "1") -> Response:
    with unless_erased(req.database, req.site.name, str(submission_id)), req.database.reading() as db:
        submission, clean, wanted = clean_pages(db, req, submission_id, pages)
        found = on_pages(db, req, submission, decisions.current(db, submission), wanted, clean)
    return req.page("review/numbers.html", numbers=found, suggested=None)


def on_pages(
    db: Connection,
    req: SiteRequest,
    submission: Submission,
    decision: CurrentDecision | None,
    pages: Sequence[int],
    clean: str | None,
) -> Numbers:
    """Those on the pages, and those in the file's names."""
    seen = candidates.sightings(db, decision, pages)
    found = candidates.ranked(db, req.site, decision, seen)
    shown, crops = found[:_MOST_SHOWN], {}
    for one in shown[: _CROPS_OF_A_LARGE_FILE if submission.size > _LARGE else _CROPS]:
        if clean and (best := one.seen[0]).page and best.box:
            picture = Picture(clean, best.page, _CROP_SIDE, upright(best), _crop_box(best.box, best.turn))
            crops[one.value] = pictures.signed_url(req, req.site.name, picture)
    return Numbers(pages, found, shown, crops, len(seen) == candidates.MOST_SIGHTINGS)


def upright(seen: Observation) -> int:
    """The clockwise turn that sets it upright."""
    return -seen.turn % 360


def _crop_box(box: Box, turn: int) -> Box:
    """A number's box, with room to see a digit that the reader missed at either end."""
    left, top, right, bottom = box
    length, line = (bottom - top, right - left) if turn % 180 else (right - left, bottom - top)
    across = min(0.5 * line, 12)
    along = max(4 * across, (_CROP_SHAPE * (line + 2 * across) - length) / 2)
    x, y = (across, along) if turn % 180 else (along, across)
    return left - x, top - y, right + x, bottom + y
