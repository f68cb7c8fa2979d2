"""Sandbox job that writes a file's clean copy and reads its text layer."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from awbflow.documents.marks.covers import is_bare
from awbflow.documents.pages.annotations import Annotations
from awbflow.documents.pages.clean_copy import write_clean_copy
from awbflow.documents.pages.note_panel import hide_notes
from awbflow.documents.pages.pdf import Document, open_pdf
from awbflow.documents.pages.raster import rasterise
from awbflow.documents.pages.text import read_text
from awbflow.documents.readers.model_spec import PAGE_DPI
from awbflow.documents.readers.regions import PageImage
from awbflow.domain.cover_layout import find_cover
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import Comment, Hidden, PageReading
from awbflow.infra.sandbox.job import Job, mapped


def render(job: Job) -> tuple[list[PageReading], Reason | None, bool]:
    """Writes the clean copy. Returns its pages' text, why they may not be all, and whether it has attachments."""
    left_behind = write_clean_copy(job)

    # Text comes from the clean copy as written, so it is what later stages will see and print.
    with mapped(job.output) as data, open_pdf(data) as clean:
        pages = []
        for number in range(1, clean.page_count + 1):
            job.step()
            has_notes = hide_notes(clean, number)
            with _gc_paused():
                page = read_text(clean, number)
            if has_notes:
                page = _with_notes_apart(page)
            if annotations := left_behind.annotations.get(number):
                page = _annotated(page, annotations)
            elif not (page.needs_ocr or has_notes):
                page = replace(page, is_bare_cover=_is_bare_cover(clean, page, job.limits.page_pixels))
            pages.append(page)
        return pages, left_behind.shortfall, left_behind.has_attachments


def _with_notes_apart(page: PageReading) -> PageReading:
    """Makes a comment of the notes below a page. A copy of ours that is read again has only those to go by."""
    lines = tuple(line for line in page.lines if line.hidden is not Hidden.OFF_PAGE)
    below = "\n".join(line.text for line in page.lines if line.box[1] >= page.height)
    comment = Comment(below, (0, page.height, page.width, page.height))
    return replace(page, lines=lines, is_blank=False, has_notes=True, comments=(comment,))


def _annotated(page: PageReading, annotations: Annotations) -> PageReading:
    corrected = (*page.corrected, *annotations.struck)
    comments = annotations.comments if annotations.notes else (*page.comments, *annotations.comments)
    return replace(page, is_blank=False, is_annotated=True, corrected=corrected, comments=comments)


def _is_bare_cover(clean: Document, page: PageReading, most_pixels: int) -> bool:
    if not (layout := find_cover(page.lines)):
        return False
    raster = rasterise(clean, page.page, PAGE_DPI, most_pixels)
    pixels = np.frombuffer(raster.pixels, np.uint8).reshape(raster.rows, raster.columns)
    return is_bare(PageImage(pixels), raster.scale, layout, page.lines)


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Pauses garbage collection. A page is thousands of small objects that all die with it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
