"""Sandbox jobs that fingerprint pages and prove pairs of them the same or different."""

import time
from contextlib import ExitStack
from functools import cache, lru_cache

import msgspec

from awbflow.documents.compare.normalize import PageInk, normalize_page
from awbflow.documents.compare.reread import Readers
from awbflow.documents.pages.note_panel import printed_notes
from awbflow.documents.pages.pdf import Document, open_pdf
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_dedup.compare.page_fingerprint import fingerprint_of
from awbflow_dedup.compare.proof import prove
from awbflow_dedup.compare.proof_order import OutOfTime, Plan, ProofResults, search
from awbflow_dedup.compare.shortlist import PageRef
from awbflow_dedup.compare.types import Verdict

_NEW = -1
_READERS = Readers()


def fingerprints(job: Job) -> None:
    """Writes each page's fingerprint to the output as a line, since a long file's would not fit in a reply."""
    with mapped(job.source) as data, open_pdf(data) as clean:
        for number in range(1, clean.page_count + 1):
            job.step()
            job.output.write(msgspec.json.encode(fingerprint_of(clean, number, job.limits.page_pixels)) + b"\n")


def proofs(job: Job, plan: str, extents: list[tuple[int, int]], seconds: float) -> ProofResults:
    """Runs a plan's proofs. The source holds the earlier files and then the new one, each at its place in `extents`.

    The plan comes as JSON, because an argument's keys cannot be numbers.
    """
    deadline = time.monotonic() + seconds
    with mapped(job.source) as data, ExitStack() as stack:

        @cache
        def document(paper: int) -> Document:
            return stack.enter_context(open_pdf(stack.enter_context(memoryview(data)[slice(*extents[paper])])))

        @lru_cache(maxsize=4)
        def plate(paper: int, page: int) -> PageInk:
            return normalize_page(document(paper), page, job.limits.page_pixels)

        def verdict(page: int, spot: PageRef) -> Verdict:
            if time.monotonic() >= deadline:
                raise OutOfTime
            job.step()
            if printed_notes(document(_NEW)[page - 1]) != printed_notes(document(spot.paper)[spot.page - 1]):
                return Verdict.OTHER_TEXT
            return prove(plate(_NEW, page), plate(*spot), _READERS)

        return search(msgspec.json.decode(plan, type=Plan), verdict)
