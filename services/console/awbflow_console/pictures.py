"""Page images. A URL is signed for one session and lasts minutes, and its use needs the role too."""

from dataclasses import dataclass
from hashlib import sha256
from http import HTTPStatus
from io import BytesIO

import msgspec
from fastapi import APIRouter, HTTPException, Response
from itsdangerous import BadData, URLSafeSerializer

from awbflow.batches import store as batches
from awbflow.batches.store import Batch
from awbflow.domain.errors import Erased
from awbflow.domain.ids import now
from awbflow.domain.reading import Box
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject
from awbflow.submissions import clean_copies, tombstones
from awbflow.web import downloads
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, UserRequest, Viewer

router = APIRouter(prefix=paths.SITE)
STEP_SECONDS = 300
_PREVIEW_SIDES = 400, 1600


@dataclass(frozen=True)
class Picture:
    pdf: str
    """The key of a clean copy or a batch."""
    page: int
    side: int = 1600
    """The longer one, in pixels."""
    turn: int = 0
    """Clockwise, in degrees."""
    area: Box | None = None
    """On the page before it is turned, in points."""
    batch_id: str | None = None


def signed_url(req: UserRequest, site: str, picture: Picture) -> str:
    """An image's URL. It lasts one to two steps, and is the same throughout one, so a prefetch is not fetched again."""
    until = (int(now().timestamp()) // STEP_SECONDS + 2) * STEP_SECONDS
    return paths.at(site, "/pictures/" + _signer(req, site).dumps([until, msgspec.to_builtins(picture)]))


def previews(req: SiteRequest, pdf: str | None, pages: int, batch_id: str | None = None) -> list[list[str]]:
    """For each of a PDF's first pages, the address of a small picture and of a large one."""
    return [
        [signed_url(req, req.site.name, Picture(pdf, page, side, batch_id=batch_id)) for side in _PREVIEW_SIDES]
        for page in range(1, pages + 1)
        if pdf
    ]


@router.get("/pictures/{token}")
def picture(req: Viewer, token: str) -> Response:
    try:
        until, wanted = msgspec.convert(_signer(req, req.site.name).loads(token), tuple[int, Picture])
    except BadData:
        raise HTTPException(HTTPStatus.NOT_FOUND) from None
    if (left := until - int(now().timestamp())) <= 0:
        raise HTTPException(HTTPStatus.GONE, "This picture's address has run out. Load its page again.")
    drawn, how = BytesIO(), {"page": wanted.page, "side": wanted.side, "turn": wanted.turn, "area": wanted.area}
    batch = _check_not_erased(req, wanted)
    try:
        with clean_copies.opened(req.ports, wanted.pdf) as pdf, req.app.sandboxes.one() as sandbox:
            size = sandbox.run("picture", tuple[float, ...], how, source=pdf, output=drawn)
    except MissingObject:
        if batch and batch.pdf == wanted.pdf and wanted.page == 1:  # once for a preview, and not for each page
            raise downloads.request_rebuild(req.database, batch) from None
        raise
    if not size:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    headers = {"Cache-Control": f"private, max-age={left}", "Vary": "Cookie", "X-Page-Width": str(size[0])}
    return Response(drawn.getvalue(), headers=headers, media_type="image/jpeg")


def _check_not_erased(req: SiteRequest, wanted: Picture) -> Batch | None:
    """Raises if it is erased, since a URL outlives an erasure's order. Returns its batch, if any."""
    with req.database.reading() as db:
        if batch := batches.find(db, req.site.name, wanted.batch_id) if wanted.batch_id else None:
            downloads.check_nothing_erased_in(db, batch)
            return batch
        source = keys.source_of_clean_copy(wanted.pdf)
        if tombstones.is_site_erased(db, req.site.name) or (source and tombstones.is_content_erased(db, *source)):
            raise Erased
        downloads.check_not_being_replaced(db, req.site.name, source[1] if source else None)
    return None


def _signer(req: UserRequest, site: str) -> URLSafeSerializer:
    return URLSafeSerializer(req.session.secret, salt=site, signer_kwargs={"digest_method": sha256})
