"""Sandbox jobs that cut pages out of a clean copy, put them on paper with their TIFF frames, and join PDFs."""

from PIL import Image

from awbflow.documents.pages.copy_pages import copy_pages, merge
from awbflow.documents.pages.fit_to_paper import fit_to_paper
from awbflow.documents.pages.negatives import correct_negatives, may_be_negative
from awbflow.documents.pages.pdf import Document, new_pdf, open_pdf, save_pdf
from awbflow.documents.pages.raster import rasterise
from awbflow.domain.printing import Paper, Tones
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_batch.greyscale import greyscale
from awbflow_batch.tiff import DPI, encode_frame

__all__ = ["excerpt", "merge", "print_pages"]
Image.preinit()  # its plugins can't be imported once the sandbox is locked


def excerpt(job: Job, pages: list[int]) -> int:
    """Writes a PDF of these pages, and returns how many they are."""
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as chosen:
        copy_pages(source, pages, chosen)
        save_pdf(chosen, job.output)
    return len(pages)


def print_pages(job: Job, pages: list[int], paper: Paper, tones: Tones) -> list[int]:
    """Writes a TIFF frame of each page as it prints, and then a PDF of them. Returns the frames' sizes."""
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as chosen, new_pdf() as corrected:
        copy_pages(source, pages, chosen)
        printed, (frames, any_dark) = chosen, _put_on_paper(job, chosen, paper, tones)
        if any_dark:  # render corrects negatives, but a clean copy that release 0.1.0 stored may have some
            copy_pages(source, pages, corrected)
            if correct_negatives(corrected, job.step):
                printed, (frames, _) = corrected, _put_on_paper(job, corrected, paper, tones)
        sizes = [job.output.write(frame) for frame in frames]
        save_pdf(printed, job.output)
    return sizes


def _put_on_paper(job: Job, document: Document, paper: Paper, tones: Tones) -> tuple[list[bytes], bool]:
    """Fits each page to the paper. Returns their TIFF frames, and whether any may be a negative."""
    frames, any_dark, in_colour = [], False, True if tones is Tones.COLOUR else None
    for number in range(1, document.page_count + 1):
        job.step()
        place = fit_to_paper(document, number, paper).placements[0].place
        raster = rasterise(document, number, DPI, job.limits.page_pixels, in_colour=in_colour)
        page = Image.frombuffer("RGB" if raster.is_in_colour else "L", (raster.columns, raster.rows), raster.pixels)
        any_dark |= may_be_negative(page, [edge * raster.scale for edge in place])
        frames.append(encode_frame(greyscale(page) if raster.is_in_colour and not in_colour else page, tones))
    return frames, any_dark
