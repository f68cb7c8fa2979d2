"""Draws a page, or part of one, for a browser."""

from PIL import Image, JpegImagePlugin

from awbflow.documents.pages.pdf import open_pdf
from awbflow.documents.pages.raster import page_size, rasterise, rasterise_area
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.domain.reading import Box
from awbflow.infra.sandbox.job import Job, mapped


def picture(job: Job, page: int, side: int, turn: int, area: Box | None) -> tuple[float, ...]:
    """Writes a JPEG. Returns the width and height in points, or nothing if there is no such page or area."""
    with mapped(job.source) as data, open_pdf(data) as document:
        if not 1 <= page <= document.page_count:
            return ()
        left, top, right, bottom = area or (0, 0, *page_size(document, page))
        scale, most = side / max(right - left, bottom - top, 1), job.limits.page_pixels
        if area:
            raster = rasterise_area(document, page, area, scale, most)
        else:
            raster = rasterise(document, page, scale * POINTS_PER_INCH, most, in_colour=True)
    if raster is None:
        return ()
    image = Image.frombytes("L" if area else "RGB", (raster.columns, raster.rows), raster.pixels)
    image.rotate(-turn, expand=True).save(job.output, JpegImagePlugin.JpegImageFile.format, quality=85)
    return raster.width, raster.height
