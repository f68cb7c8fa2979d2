"""Several events of a quick stage in one transaction."""

from collections import Counter
from threading import Event

import pytest

from awbflow.db import tables
from awbflow.domain.errors import BadDocument, Locked, Unavailable
from awbflow.domain.outcomes import Reason
from awbflow.infra.messages.codec import publish_schemas
from awbflow.infra.messages.events import Candidates, Submitted
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.worker.processor import Processor
from awbflow.worker.stage import RetryLater, Stage
from awbflow.worker.unavailable import Stopping
from tests.support.basics import receive, records, rows
from tests.support.erasure import erase
from tests.support.scripted_stage import passed_on


class Quick:
    """Three waiting files, and a stage that may fail on the second, as it reads or as it writes."""

    def __init__(self, ports, error=None, when="writing"):
        self.ids = [receive(ports, b"%d" % at) for at in range(3)]
        self.ports, self.error, self.when = ports, error, when
        self.transactions, self.reported, self.stop = [], Counter(), Event()
        publish_schemas(ports.objects)

    def process(self):
        stage = Stage("quick", (Submitted,), self._handle, is_quick=True)
        processor = Processor(stage, self.ports, Settings(), Heartbeat("quick"), self.stop)
        return processor.process(records(self.ports, "submitted"))

    def _handle(self, event, work):
        at = self.ids.index(event.submission_id)

        def fail(when):
            if self.error and (at, when) == (1, self.when):
                raise self.error

        fail("reading")
        work.emit(Candidates(event.submission_id, str(at)))
        work.write(lambda db: self.transactions.append(db.get_transaction()) or fail("writing"))
        work.on_commit.append(lambda: self.reported.update([at]))


def test_events_share_a_transaction_and_a_second_delivery_changes_nothing(ports):
    quick = Quick(ports)
    assert (quick.process(), quick.process()) == (["done"] * 3, ["already_done"] * 3)
    assert (len(set(quick.transactions)), passed_on(ports)) == (1, ["0", "1", "2"])
    assert [row.topic for row in rows(ports, tables.outbox)] == ["candidates"] * 3


@pytest.mark.parametrize("when", ["reading", "writing"])
@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (KeyError(), "retry"),
        (RetryLater(), "put_off"),
        (Locked(), "put_off"),
        (BadDocument(Reason.TIME_LIMIT), "quarantined"),
    ],
)
def test_one_that_fails_costs_the_others_nothing(ports, error, outcome, when):
    quick = Quick(ports, error, when)
    assert quick.process() == ["done", outcome, "done"]
    assert (passed_on(ports), quick.reported) == (["0", "2"], {0: 1, 2: 1})
    assert sum(row.failures for row in rows(ports, tables.handled)) == (outcome == "retry")
    again = [row.key for row in rows(ports, tables.outbox) if row.topic == "submitted"]
    assert again == ([] if outcome == "quarantined" else [quick.ids[1]])


def test_an_erased_file_is_dropped_from_among_the_others(ports):
    quick = Quick(ports)
    erase(ports, quick.ids[1])
    assert (quick.process(), passed_on(ports)) == (["done", "erased", "done"], ["0", "2"])


def test_a_stop_during_an_outage_loses_none_and_counts_no_death(ports):
    quick = Quick(ports, Unavailable("down"), "reading")
    quick.stop.set()
    with pytest.raises(Stopping):
        quick.process()
    quick.error = None
    assert (quick.process(), passed_on(ports)) == (["done"] * 3, ["0", "1", "2"])
