"""Calls match, dedup and batch by hand, on stored readings."""

import contextlib
import hashlib
from contextlib import suppress

from awbflow.batches import batch_contents, print_queue, store as batches
from awbflow.domain.limits import Limits
from awbflow.domain.reading import Line, PageReading, Reading
from awbflow.domain.shipment_list import AwbList
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Rendered
from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.queue import attempts
from awbflow.queue.attempts import Job
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker.stage import RetryLater
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch import close_stage, enqueue
from awbflow_batch.assemble import Assembler
from awbflow_dedup.archive.cache import ArchiveCache
from awbflow_dedup.stage import Screener
from awbflow_match.decide.stage import decide
from awbflow_match.extract.stage import extract
from devstack.samples import awb
from tests.support.basics import emitted, eventually, receive

ONE, TWO = awb(1), awb(2)


def call(ports, handle, event, site="yyz", subject=""):
    envelope = Envelope.new(site)
    job = Job("live", "test", envelope.event_id)
    with ports.database.transaction() as db:
        attempts.start(db, [job])
    UnitOfWork(ports, job, envelope, subject).do(lambda work: handle(event, work))


def call_until_done(*arguments):
    def is_done():
        with suppress(RetryLater):
            call(*arguments)
            return True

    eventually(is_done)


@contextlib.contextmanager
def screening(**settings):
    settings = Settings(**settings)
    with contextlib.closing(ArchiveCache(settings)) as shelf, contextlib.closing(Screener(settings, shelf)) as screener:
        yield screener


def screen(event, work, **settings):
    with screening(**settings) as screener:
        screener.screen(event, work)


def queue(event, work):
    with contextlib.closing(Assembler(Limits())) as printer:
        enqueue.add_filing(printer, event, work)


def latest(ports, topic, submission_id):
    return [event for _, event in emitted(ports, topic) if event.submission_id == submission_id][-1]


def set_list(ports, *numbers, site="yyz"):
    with ports.database.transaction() as db:
        lists.replace(db, site, AwbList(frozenset(numbers)))


def decided(ports, number, pages=1, content=b"", site="yyz", urgent=False):
    content += number.encode()
    submission_id, sha256 = receive(ports, content, site=site, urgent=urgent), hashlib.sha256(content).hexdigest()
    line = Line(f"AWB {number}", (10, 20, 200, 32), "text")
    reading = Reading({"text": "v1"}, tuple(PageReading(n + 1, 612, 792, (line,) * (n == 0)) for n in range(pages)))
    derivatives = Derivatives(ports, site, sha256)
    derivatives.store({(key := derivatives.key("text.json")): reading})
    call(ports, extract, Rendered(submission_id, sha256, f"clean {number}", (key,), ()), site)
    call(ports, decide, latest(ports, "candidates", submission_id), site)
    return submission_id


def queued(ports, number, pages=1, content=b"", urgent=False):
    submission_id = decided(ports, number, pages, content, urgent=urgent)
    call(ports, screen, latest(ports, "matched", submission_id))
    call(ports, queue, latest(ports, "deduped", submission_id))
    return submission_id


def close_all(ports, **settings):
    while close_stage.close_due(Settings(**settings), ports):
        pass


def contents(ports):
    """Each cover's AWB, sequence number and pages, and the batch that it continues."""

    def continues(shipment):
        return next((note.batch for note in shipment.notes if note.kind == "continued"), None)

    with ports.database.reading() as db:
        return {
            batch.name.removeprefix("PRINT_STACK_BATCH_"): [
                (one.awb, one.seq, one.pages, continues(one)) for one in batch.shipments
            ]
            for batch in batch_contents.of(db, batches.newest(db, None))
        }


def flush(ports):
    with ports.database.transaction() as db:
        print_queue.flush(db)
    close_all(ports)
