"""The route for a case's thumbnails. They come several in one picture, since each job copies the file to a sandbox."""

from io import BytesIO
from uuid import UUID

from fastapi import APIRouter, Response

from awbflow.domain.errors import Refused
from awbflow.submissions import clean_copies
from awbflow.web.erased import unless_erased
from awbflow_console.auth import Viewer
from awbflow_console.pictures import STEP_SECONDS
from awbflow_console.review.case_lookup import CASE, PageRanges, clean_pages

router = APIRouter(prefix=CASE)
MOST_AT_ONCE = 8
_CELL = 120, 156


@router.get("/thumbnails")
def thumbnails(req: Viewer, submission_id: UUID, pages: PageRanges = "1") -> Response:
    """The pages side by side, in cells of one size."""
    drawn = BytesIO()
    with unless_erased(req.database, req.site.name, str(submission_id)):
        with req.database.reading() as db:
            _, clean, wanted = clean_pages(db, req, submission_id, pages)
        if len(wanted) > MOST_AT_ONCE:
            raise Refused(f"Ask for at most {MOST_AT_ONCE} pages at a time.")
        with clean_copies.opened(req.ports, clean) as pdf, req.app.sandboxes.one() as sandbox:
            sandbox.run("thumbnails", int, {"pages": wanted, "cell": _CELL}, source=pdf, output=drawn)
    headers = {"Cache-Control": f"private, max-age={STEP_SECONDS}", "Vary": "Cookie"}
    return Response(drawn.getvalue(), headers=headers, media_type="image/jpeg")
