"""The clean copy of any kind of document, inside the sandbox."""

import re

from awbflow.documents.pages.clean_image import clean_image
from awbflow.documents.pages.clean_pdf import LeftBehind, clean_pdf
from awbflow.documents.pages.pdf import open_pdf
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped

_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_PDF_HEADER_WITHIN = 1024
_CONTAINER = re.compile(
    rb"\APK\x03\x04|\A\xd0\xcf\x11\xe0|\Ax\x9f>\x22|\A.{257}ustar|^(from|subject|mime-version):", re.I | re.M | re.S
)


def write_clean_copy(job: Job) -> LeftBehind:
    if (kind := _kind(job.source.read(_PDF_HEADER_WITHIN))) != "PDF":
        clean_image(job.source, kind, job.output, job.limits, job.step)
        return LeftBehind()
    with mapped(job.source) as data:
        return clean_pdf(data, job.output, job.limits)


def clean_copy(job: Job) -> int:
    """Writes the clean copy, and returns its number of pages."""
    write_clean_copy(job)
    with mapped(job.output) as data, open_pdf(data) as copy:
        return int(copy.page_count)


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
