"""Sandbox jobs that cut pages out of a clean copy, put them on paper with their TIFF frames, and join PDFs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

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


@dataclass(slots=True)
class _Printed:
    sheets: Document
    frames: list[bytes] = field(default_factory=list)
    needed: list[int] = field(default_factory=list)
    any_dark: bool = False


def excerpt(job: Job, pages: list[int]) -> int:
    """Writes a PDF of these pages, and returns how many they are."""
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as chosen:
        copy_pages(source, pages, chosen)
        save_pdf(chosen, job.output)
    return len(pages)


def print_pages(job: Job, pages: list[int], paper: Paper, tones: Tones) -> tuple[list[int], list[int]]:
    """Writes a TIFF frame of each sheet, and then a PDF of them. A page is listed once for each sheet that it gets.

    Returns the frames' sizes, and how many sheets each page needs.
    """
    counts = Counter(pages)
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as chosen, new_pdf() as corrected:
        copy_pages(source, counts, chosen)
        printed = _put_on_paper(job, chosen, counts.values(), paper, tones)
        if printed.any_dark:  # render corrects negatives, but a clean copy that release 0.1.0 stored may have some
            copy_pages(source, counts, corrected)
            if correct_negatives(corrected, job.step):
                printed = _put_on_paper(job, corrected, counts.values(), paper, tones)
        sizes = [job.output.write(frame) for frame in printed.frames]
        save_pdf(printed.sheets, job.output)
    return sizes, printed.needed


def _put_on_paper(job: Job, document: Document, counts: Iterable[int], paper: Paper, tones: Tones) -> _Printed:
    printed, in_colour = _Printed(document), True if tones is Tones.COLOUR else None
    for count in counts:
        first = len(printed.frames) + 1
        sheets, needed = fit_to_paper(document, first, paper, count)
        printed.needed.append(needed)
        for number, sheet in enumerate(sheets, first):
            job.step()
            raster = rasterise(document, number, DPI, job.limits.page_pixels, in_colour=in_colour)
            page = Image.frombuffer("RGB" if raster.is_in_colour else "L", (raster.columns, raster.rows), raster.pixels)
            printed.any_dark |= may_be_negative(page, [edge * raster.scale for edge in sheet.placements[0].place])
            toned = greyscale(page) if raster.is_in_colour and not in_colour else page
            printed.frames.append(encode_frame(toned, tones))
    return printed
