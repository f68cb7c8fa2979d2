"""Real documents, taken through the stages one step at a time."""

from contextlib import closing
from functools import partial

import pymupdf
import pytest
from msgspec.structs import replace

from awbflow.db import tables
from awbflow.decisions import lineage, manual_review, store as decisions
from awbflow.domain.decisions import Filing
from awbflow.domain.limits import Limits
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Reason
from awbflow.duplicates import screenings
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_match.decide.stage import decide
from awbflow_match.extract.stage import extract
from awbflow_render.renderer import Renderer
from awbflow_render.stage import render
from devstack.samples import awb, invoice
from tests.support.basics import emitted, receive, result, rows
from tests.support.stages import call, call_until_done, flush, latest, queue, screening, set_list

AWB = awb(1)


def page(seed):
    return invoice(AWB, seed=seed)


def joined(*pdfs, producer=""):
    whole = pymupdf.open()
    for pdf in pdfs:
        whole.insert_pdf(pymupdf.open(stream=pdf))
    whole.set_metadata({"producer": producer})
    return whole.tobytes(garbage=4, clean=True, no_new_id=True)


class Station:
    def __init__(self, ports, renderer, screener):
        self.ports, self.screener = ports, screener
        self.render = partial(render, renderer, None)
        self._done = {"matched": 0, "deduped": 0}
        set_list(ports, AWB, awb(2))

    def match(self, pdf, name="a.pdf"):
        submission_id = receive(self.ports, pdf, name)
        for step, topic in ((self.render, "submitted"), (extract, "ocr-done"), (decide, "candidates")):
            call(self.ports, step, latest(self.ports, topic, submission_id))
        return submission_id

    def take(self, pdf, name="a.pdf"):
        submission_id = self.match(pdf, name)
        self.settle()
        return submission_id

    def settle(self):
        for topic, step in (("matched", self.screener.screen), ("deduped", queue)):
            while len(events := emitted(self.ports, topic)) > self._done[topic]:
                call_until_done(self.ports, step, events[self._done[topic]][1])
                self._done[topic] += 1

    def withdraw(self, submission_id):
        """As when it cannot be printed."""
        with self.ports.database.transaction() as db:
            decisions.quarantine(db, "yyz", submission_id, Reason.PRINT_FAILED)
        self.settle()

    def decide(self, submission_id, pages_by_awb=None, *, settle=True):
        """As a person. With no pages it is rejected."""
        filings = tuple(Filing(number, tuple(pages)) for number, pages in (pages_by_awb or {}).items())
        with self.ports.database.transaction() as db:
            version = submissions.get(db, "yyz", submission_id).version
            manual_review.decide(db, "yyz", submission_id, ManualDecision(version, filings, "the shipper rang"), "Ana")
        if settle:
            self.settle()

    def release(self, submission_id, pages=None):
        with self.ports.database.transaction() as db:
            screenings.release(db, submissions.get(db, "yyz", submission_id), pages, "test")
        self.settle()

    def held(self, *submission_ids):
        return [result(self.ports, one).duplicate_pages for one in submission_ids]

    def filing(self, submission_id):
        return result(self.ports, submission_id).filings[0]

    def lineage(self, submission_id):
        with self.ports.database.reading() as db:
            return lineage.of(db, "yyz", submission_id)

    def printed(self):
        """Each submission's pages in batches, once all that waits is batched."""
        flush(self.ports)
        owners, pages = {row.id: row.submission_id for row in rows(self.ports, tables.filings)}, {}
        for part in rows(self.ports, tables.batch_parts):
            pages.setdefault(owners[part.filing_id], []).extend(part.pages)
        return pages

    def change(self, **fields):
        with self.ports.database.transaction() as db:
            sites.change(db, replace(sites.get(db, "yyz"), **fields))


@pytest.fixture(scope="module")
def workers():
    with closing(Renderer(Limits())) as renderer, screening() as screener:
        yield renderer, screener


@pytest.fixture
def station(ports, workers):
    return Station(ports, *workers)


@pytest.fixture
def small_station(embedded, workers):
    """For rules that do not depend on the database."""
    return Station(embedded, *workers)
