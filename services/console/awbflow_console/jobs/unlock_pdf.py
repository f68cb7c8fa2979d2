"""Decrypts a password-protected PDF. It is the only place where a file's password is used."""

from awbflow.documents.pages.damage import check_ending, checked_pages
from awbflow.documents.pages.pdf import open_pdf, stream_pdf
from awbflow.infra.sandbox.job import Job, mapped


def unlock(job: Job, password: str) -> None:
    """Writes a decrypted copy. It looks for damage first, since saving would hide that pages were lost."""
    with mapped(job.source) as data:
        check_ending(data)
        with open_pdf(data, password) as document:
            checked_pages(document, job.limits.pages)
            stream_pdf(document, job.output)
