"""Sandbox job that writes a PDF again without some of its pages."""

from awbflow.documents.pages.copy_pages import copy_pages, drop_unused_resources
from awbflow.documents.pages.pdf import new_pdf, open_pdf, save_pdf
from awbflow.infra.sandbox.job import Job, mapped

NOTICE = "This page has been erased."


def erase_pages(job: Job, pages: list[int]) -> None:
    """Puts a notice in the place of each of these pages, so that the others keep their numbers."""
    erased = set(pages)
    with mapped(job.source) as data, open_pdf(data) as source, new_pdf() as rest:
        numbers = range(1, source.page_count + 1)
        copy_pages(source, [number for number in numbers if number not in erased], rest)
        for number in numbers:
            job.step()
            if number in erased:
                rest.new_page(number - 1).insert_text((72, 100), NOTICE, fontsize=24)
            else:
                drop_unused_resources(rest, number)
        save_pdf(rest, job.output)
