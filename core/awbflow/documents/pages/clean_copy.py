"""The clean copy of any kind of document, inside the sandbox."""

from awbflow.documents.pages.clean_image import clean_image
from awbflow.documents.pages.clean_pdf import LeftBehind, clean_pdf
from awbflow.documents.pages.negatives import correct_negatives_in_file
from awbflow.documents.pages.pdf import open_pdf
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import HEAD_BYTES, PDF, PICTURES, kind_of
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped


def write_clean_copy(job: Job) -> LeftBehind:
    left_behind = _convert(job)
    correct_negatives_in_file(job.output, job.step)
    return left_behind


def _convert(job: Job) -> LeftBehind:
    if not (head := job.source.read(HEAD_BYTES)):
        raise BadDocument(Reason.EMPTY_FILE)
    kind = kind_of(head)
    if kind and kind in PICTURES:
        lacks_rows = clean_image(job.source, kind.name, job.output, job.limits, job.step)
        return LeftBehind(Reason.DAMAGED_FILE if lacks_rows else None)
    if kind is not PDF:
        raise BadDocument(Reason.NOT_A_DOCUMENT)
    with mapped(job.source) as data:
        return clean_pdf(data, job.output, job.limits)


def clean_copy(job: Job) -> int:
    """Writes the clean copy, and returns its number of pages."""
    write_clean_copy(job)
    with mapped(job.output) as data, open_pdf(data) as copy:
        return int(copy.page_count)
