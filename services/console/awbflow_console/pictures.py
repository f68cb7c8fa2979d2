"""Page images. A URL is signed for one session and lasts minutes, and its use needs the role too."""

from dataclasses import dataclass
from hashlib import sha256
from http import HTTPStatus
from io import BytesIO

import msgspec
from fastapi import APIRouter, HTTPException, Response
from itsdangerous import BadData, URLSafeSerializer

from awbflow import clean_copies
from awbflow.db import batches, tombstones
from awbflow.db.batches import Batch
from awbflow.domain.errors import Erased
from awbflow.domain.ids import now
from awbflow.domain.reading import Box
from awbflow.objects import keys
from awbflow.objects.port import MissingObject
from awbflow.web import downloads
from awbflow_console import paths
from awbflow_console.visits import Desk, Viewer, Visit

router = APIRouter(prefix=paths.SITE)
STEP_SECONDS = 300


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


def address(visit: Visit, site: str, picture: Picture) -> str:
    """An image's URL. It lasts one to two steps, and is the same throughout one, so a prefetch is not fetched again."""
    until = (int(now().timestamp()) // STEP_SECONDS + 2) * STEP_SECONDS
    return paths.at(site, "/pictures/" + _signer(visit, site).dumps([until, msgspec.to_builtins(picture)]))


@router.get("/pictures/{token}")
def picture(desk: Viewer, token: str) -> Response:
    try:
        until, wanted = msgspec.convert(_signer(desk, desk.site.name).loads(token), tuple[int, Picture])
    except BadData:
        raise HTTPException(HTTPStatus.NOT_FOUND) from None
    if (left := until - int(now().timestamp())) <= 0:
        raise HTTPException(HTTPStatus.GONE, "This picture's address has run out. Load its page again.")
    drawn, how = BytesIO(), {"page": wanted.page, "side": wanted.side, "turn": wanted.turn, "area": wanted.area}
    batch = _check_not_erased(desk, wanted)
    try:
        with clean_copies.opened(desk.ports, wanted.pdf) as pdf, desk.here.sandboxes.one() as sandbox:
            size = sandbox.run("picture", tuple[float, ...], how, source=pdf, output=drawn)
    except MissingObject:
        if batch and batch.pdf == wanted.pdf and wanted.page == 1:  # once for a preview, and not for each page
            raise downloads.ask_for_remake(desk.database, batch) from None
        raise
    if not size:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    headers = {"Cache-Control": f"private, max-age={left}", "Vary": "Cookie", "X-Page-Width": str(size[0])}
    return Response(drawn.getvalue(), headers=headers, media_type="image/jpeg")


def _check_not_erased(desk: Desk, wanted: Picture) -> Batch | None:
    """Raises if it is erased, since a URL outlives an erasure's order. Returns its batch, if any."""
    with desk.database.reading() as db:
        if batch := batches.find(db, desk.site.name, wanted.batch_id) if wanted.batch_id else None:
            downloads.check_nothing_erased_in(db, batch)
            return batch
        source = keys.source_of_clean_copy(wanted.pdf)
        if tombstones.is_site_erased(db, desk.site.name) or (source and tombstones.bans(db, *source)):
            raise Erased
    return None


def _signer(visit: Visit, site: str) -> URLSafeSerializer:
    return URLSafeSerializer(visit.session.secret, salt=site, signer_kwargs={"digest_method": sha256})
