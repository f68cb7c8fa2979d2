"""Batch's work inside the sandbox."""

from PIL import Image

from awbflow.pages.copying import copy_pages
from awbflow.pages.pdf import new_pdf, open_pdf, save_pdf
from awbflow.pages.raster import rasterise
from awbflow.sandbox.job import Job, mapped
from awbflow_batch.tiff import DPI, encode_frame

Image.init()  # its plugins can't be imported once the sandbox is locked


def excerpt(job: Job, pages: list[int]) -> list[int]:
    """Write a TIFF frame for each of these pages, then a PDF of them all. Returns the size of each frame."""
    sizes = []
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as chosen:
        copy_pages(source, pages, chosen)
        for number in range(1, len(pages) + 1):
            job.step()
            raster = rasterise(chosen, number, DPI, job.limits.page_pixels)
            sizes.append(job.output.write(encode_frame(raster.pixels, raster.columns, raster.rows)))
        save_pdf(chosen, job.output)
    return sizes


def join(job: Job, sizes: list[int]) -> int:
    """Make one PDF of those that lie end to end in the source. Returns its page count."""
    with new_pdf() as batch:
        for size in sizes:
            job.step()
            with open_pdf(job.source.read(size)) as piece:
                copy_pages(piece, range(1, piece.page_count + 1), batch)
        save_pdf(batch, job.output)
        return int(batch.page_count)
