"""The job that diffs two pages. It has sandboxes of its own, so that page images never wait for its readers."""

from contextlib import ExitStack

from awbflow.documents.compare.reread import Readers
from awbflow.documents.pages.pdf import open_pdf
from awbflow.domain.differences import Differences
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_console.page_diff.differences import between

_READERS = Readers()


def differences(job: Job, split: int, pages: tuple[int, int]) -> Differences | None:
    """Diffs a page of the new file with one of the earlier, which starts at `split`. None if a page is missing."""
    with mapped(job.source) as data, ExitStack() as stack:
        parts = (stack.enter_context(memoryview(data)[part]) for part in (slice(split), slice(split, None)))
        new, earlier = zip((stack.enter_context(open_pdf(part)) for part in parts), pages, strict=True)
        if any(page > document.page_count for document, page in (new, earlier)):
            return None
        return between(new, earlier, _READERS, job.limits.page_pixels)
