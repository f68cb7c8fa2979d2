"""Render's work inside the sandbox."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import PageReading
from awbflow.pages.clean import clean_pdf
from awbflow.pages.images import clean_image
from awbflow.pages.pdf import open_pdf
from awbflow.pages.text import read_text
from awbflow.sandbox.job import Job, mapped

_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_PDF_HEADER_WITHIN = 1024
_CONTAINER = re.compile(
    rb"\APK\x03\x04|\A\xd0\xcf\x11\xe0|\Ax\x9f>\x22|\A.{257}ustar|^(from|subject|mime-version):", re.I | re.M | re.S
)


def render(job: Job) -> tuple[list[PageReading], Reason | None]:
    """The pages, and why they are not all that there is to read."""
    shortfall = None
    kind = _kind(job.source.read(_PDF_HEADER_WITHIN))
    if kind == "PDF":
        with mapped(job.source) as data:
            shortfall = clean_pdf(data, job.output, job.limits)
    else:
        clean_image(job.source, kind, job.output, job.limits, job.step)

    # Text comes from the clean copy as written, so it is what later stages will see and print.
    with mapped(job.output) as data, open_pdf(data) as clean:
        pages = []
        for number in range(1, clean.page_count + 1):
            job.step()
            with _collector_paused():
                pages.append(read_text(clean, number))
        return pages, shortfall


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A page is thousands of small objects that all die with it. Looking for cycles among them is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _kind(head: bytes) -> str:
    if not head:
        raise BadDocument(Reason.EMPTY_FILE)
    for kind, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return kind
    # A PDF may have a preamble, but a container that merely starts with one would lose its other members.
    preamble, is_pdf, _ = head.partition(b"%PDF-")
    if is_pdf and not _CONTAINER.search(preamble):
        return "PDF"
    raise BadDocument(Reason.NOT_A_DOCUMENT)
