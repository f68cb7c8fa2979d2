"""The console's jobs that run inside the sandbox, which calls them by name."""

from PIL import Image, JpegImagePlugin

from awbflow.documents.pages.copy_pages import merge
from awbflow.documents.pages.damage import check_ending, checked_pages
from awbflow.documents.pages.pdf import open_original, open_pdf, stream_pdf
from awbflow.documents.pages.raster import page_size, rasterise, rasterise_area
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.domain.reading import Box
from awbflow.infra.sandbox.job import Job, mapped

__all__ = ["merge", "picture", "thumbnails", "unlock"]


def picture(job: Job, page: int, side: int, turn: int, area: Box | None) -> tuple[float, ...]:
    """Draws a page or an area of it as a JPEG. Returns its width and height in points, or nothing if there is none."""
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


def thumbnails(job: Job, pages: list[int], cell: tuple[int, int]) -> int:
    """Draws the pages side by side as one JPEG, each in the middle of a cell of this size. Returns how many."""
    across, down = cell
    sheet = Image.new("RGB", (across * len(pages), down), (255, 255, 255))
    with mapped(job.source) as data, open_pdf(data) as document:
        for place, page in enumerate(pages):
            width, height = page_size(document, page)
            dpi = POINTS_PER_INCH * min(across / max(width, 1), down / max(height, 1))
            raster = rasterise(document, page, dpi, across * down, in_colour=True)
            image = Image.frombytes("RGB", (raster.columns, raster.rows), raster.pixels)
            sheet.paste(image, (place * across + (across - image.width) // 2, (down - image.height) // 2))
    sheet.save(job.output, JpegImagePlugin.JpegImageFile.format, quality=85)
    return len(pages)


def unlock(job: Job, password: str) -> None:
    """Writes a decrypted copy. It is the only place where a file's password is used."""
    with mapped(job.source) as data:
        check_ending(data)  # damage is looked for first, since saving would hide that pages were lost
        with open_original(data, password) as document:
            checked_pages(document, job.limits.pages)
            stream_pdf(document, job.output)
