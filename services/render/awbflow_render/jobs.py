"""Sandbox job that writes a file's clean copy and reads its text layer."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from awbflow.documents.pages.clean_copy import write_clean_copy
from awbflow.documents.pages.pdf import open_pdf
from awbflow.documents.pages.text import read_text
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import PageReading
from awbflow.infra.sandbox.job import Job, mapped


def render(job: Job) -> tuple[list[PageReading], Reason | None]:
    """Writes the clean copy. Returns its pages' text, and the reason if they are not all that there is to read."""
    shortfall = write_clean_copy(job)

    # Text comes from the clean copy as written, so it is what later stages will see and print.
    with mapped(job.output) as data, open_pdf(data) as clean:
        pages = []
        for number in range(1, clean.page_count + 1):
            job.step()
            with _gc_paused():
                pages.append(read_text(clean, number))
        return pages, shortfall


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Pauses garbage collection. A page is thousands of small objects that all die with it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
