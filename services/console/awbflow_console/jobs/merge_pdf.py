"""Makes one PDF of a shipment's pages."""

from awbflow.documents.pages.copy_pages import copy_pages
from awbflow.documents.pages.pdf import new_pdf, open_pdf, save_pdf
from awbflow.infra.sandbox.job import Job


def gather(job: Job, parts: list[tuple[int, list[int]]]) -> int:
    """Merges pages, and returns their count. The source is clean copies end to end: `parts` gives sizes and pages."""
    with new_pdf() as whole:
        for size, pages in parts:
            job.step()
            with open_pdf(job.source.read(size)) as clean:
                copy_pages(clean, pages, whole)
        save_pdf(whole, job.output)
        return int(whole.page_count)
