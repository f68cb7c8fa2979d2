"""Thumbnails of a stored PDF's pages."""

from awbflow_console import pictures
from awbflow_console.auth import SiteRequest
from awbflow_console.pictures import Picture

_SIDES = 400, 1600


def previews(req: SiteRequest, pdf: str | None, pages: int, batch_id: str | None = None) -> list[list[str]]:
    """For each of its first pages, the address of a small picture and of a large one."""
    return [
        [pictures.signed_url(req, req.site.name, Picture(pdf, page, side, batch_id=batch_id)) for side in _SIDES]
        for page in range(1, pages + 1)
        if pdf
    ]
