"""Sandbox jobs that cut pages out of a clean copy, draw their TIFF frames, and join PDFs."""

from PIL import Image

from awbflow.documents.pages.copy_pages import copy_pages, merge
from awbflow.documents.pages.pdf import Document, new_pdf, open_pdf, save_pdf
from awbflow.documents.pages.raster import rasterise
from awbflow.domain.printing import Tones
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_batch.greyscale import greyscale
from awbflow_batch.tiff import DPI, encode_frame

__all__ = ["excerpt", "merge"]
Image.preinit()  # its plugins can't be imported once the sandbox is locked


def excerpt(job: Job, pages: list[int], tones: Tones | None) -> list[int]:
    """With `tones`, write a TIFF frame for each of these pages. Then write a PDF of them. Returns the frames' sizes."""
    sizes = []
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as chosen:
        copy_pages(source, pages, chosen)
        if tones:
            for number in range(1, len(pages) + 1):
                job.step()
                sizes.append(job.output.write(_frame(chosen, number, tones, job.limits.page_pixels)))
        save_pdf(chosen, job.output)
    return sizes


def _frame(document: Document, number: int, tones: Tones, most_pixels: int) -> bytes:
    raster = rasterise(document, number, DPI, most_pixels, in_colour=True if tones is Tones.COLOUR else None)
    page = Image.frombuffer("RGB" if raster.is_in_colour else "L", (raster.columns, raster.rows), raster.pixels)
    return encode_frame(greyscale(page) if raster.is_in_colour and tones is not Tones.COLOUR else page, tones)
