"""A site's print queue, filled by a person's decisions with no reading or screening."""

from io import BytesIO

import pymupdf
from msgspec.structs import replace

from awbflow.batches import batch_contents, store as batches
from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Decision, Filing, Pins, Recommendation, Source
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.screening import Screening
from awbflow.duplicates import screenings
from awbflow.infra.messages.events import BatchClosed, Deduped
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_batch import build_stage, enqueue
from awbflow_outbox.delivery.plan import plan
from devstack.samples import awb
from tests.support.basics import emitted, receive
from tests.support.pdf_drawing import document
from tests.support.stages import call, flush

ONE, TWO, THREE = awb(1), awb(2), awb(3)


def name(number):
    return f"PRINT_STACK_BATCH_{number}"


class Room:
    def __init__(self, ports, printer):
        self.ports, self.printer = ports, printer

    def receive(self, label, pages=1, urgent=False):
        """Its pages read "a1", "a2" and so on, for the label "a"."""
        submission_id = receive(self.ports, new_id().encode(), urgent=urgent)
        pdf = document(*(f"{label}{page + 1}" for page in range(pages)))
        self.ports.objects.put(f"clean {submission_id}", BytesIO(pdf.tobytes()))
        return submission_id

    def add(self, number, label="a", pages=1, method=Source.TEXT, urgent=False):
        submission_id = self.receive(label, pages, urgent)
        self.file(submission_id, {number: range(1, pages + 1)}, method)
        return submission_id

    def file(self, submission_id, pages_by_awb, method=None):
        """Supersedes any earlier decision. With no pages, it goes to review."""
        filings = tuple(Filing(number, tuple(pages)) for number, pages in pages_by_awb.items())
        held = Recommendation(Status.NEEDS_REVIEW, Reason.NO_NUMBER)
        outcome = Recommendation(Status.MATCHED, method=method, filings=filings) if filings else held
        with self.ports.database.transaction() as db:
            submission = submissions.get(db, "yyz", submission_id)
            decision = Decision(submission_id, submission.version + 1, outcome, Pins(), now(), "a person")
            events = decisions.append(db, submission, decision, f"clean {submission_id}")
            for event, filing in zip(events, filings, strict=True):
                screenings.record(db, submission, event.filing_id, Screening(filing.pages, (), None))
            count = sum(len(filing.pages) for filing in filings)
            db.execute(tables.submissions.update().filter_by(id=submission_id).values(pages=count))
        for event, filing in zip(events, filings, strict=True):
            deduped = Deduped(submission_id, event.filing_id, event.awb, filing.pages)
            call(self.ports, lambda one, work: enqueue.add_filing(self.printer, one, work), deduped)

    def change(self, zone=None, **printing):
        with self.ports.database.transaction() as db:
            site = sites.get(db, "yyz")
            sites.change(db, replace(site, zone=zone or site.zone, printing=replace(site.printing, **printing)))

    def batches(self):
        with self.ports.database.reading() as db:
            return batches.newest(db, None)[::-1]

    def build(self, batch, printer=None):
        call(self.ports, lambda one, work: build_stage.build(printer or self.printer, one, work), BatchClosed(batch.id))

    def print_all(self):
        flush(self.ports)
        for batch in self.batches():
            if not batch.built_at:
                self.build(batch)
                call(self.ports, plan, next(e for _, e in emitted(self.ports, "batched") if e.batch_id == batch.id))

    def contents(self):
        with self.ports.database.reading() as db:
            return batch_contents.of(db, batches.newest(db, None)[::-1])

    def covers(self):
        """By the end of each batch's name: every cover's Seq, AWB and page count."""
        return {
            batch.name.removeprefix(name("")): [(one.seq, one.awb, one.pages) for one in batch.shipments]
            for batch in self.contents()
        }

    def paper(self, index=-1):
        """The text of each page of a batch's PDF."""
        return self.texts(self.batches()[index].pdf)

    def texts(self, key):
        with self.ports.objects.open(key) as stored:
            return [page.get_text().strip() for page in pymupdf.open(stream=stored.read())]
