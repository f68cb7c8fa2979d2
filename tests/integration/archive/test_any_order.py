"""No page is lost or printed twice, in whatever order things happen."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from functools import cache
from random import Random

import pytest

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason
from awbflow.duplicates import screenings
from awbflow.infra.settings import Settings
from awbflow.submissions import store as submissions
from awbflow.worker.stage import RetryLater
from awbflow_batch import close_stage as batching
from awbflow_dedup import rescreen
from devstack.archive import Document
from tests.support.archive import changed
from tests.support.basics import emitted, rows
from tests.support.stages import call, queue
from tests.support.stepwise import AWB, Station, joined, page

ARCHIVED = 0
FILES = [(0, 1), (1,), (1, 2), (2, 3, 0), (3, 1, 4), (4,), (0,)]
STEPS = 60


@cache
def pdf_of(contents, producer):
    return joined(*map(page, contents), producer=producer)


class Shuffled:
    """A station whose events are handled in any order, and sometimes twice."""

    def __init__(self, station, site, random):
        self.station, self.ports, self.site, self.random = station, station.ports, site, random
        self.contents, self.released = {}, set()
        self._handled = set()

    def arrive(self):
        contents = self.random.choice(FILES)
        self.contents[self.station.match(pdf_of(contents, self.random.choice("ab")))] = contents

    def handle(self):
        """False if no event was waiting."""
        steps = {"matched": self.station.screener.screen, "deduped": queue}
        events = {(topic, at): one for topic in steps for at, (_, one) in enumerate(emitted(self.ports, topic))}
        if waiting := sorted(events.keys() - self._handled):
            chosen = self.random.choice(waiting if self.random.random() < 0.9 else sorted(events))
            with suppress(RetryLater):
                call(self.ports, steps[chosen[0]], events[chosen])
                self._handled.add(chosen)
        return bool(waiting)

    def withdraw(self, one=None):
        one = one or self.random.choice(list(self.contents))
        with self.ports.database.transaction() as db:
            decisions.quarantine(db, "yyz", one, Reason.PRINT_FAILED)

    def release(self):
        one = self.random.choice(list(self.contents))
        with suppress(Refused), self.ports.database.transaction() as db:
            pages = screenings.release(db, submissions.get(db, "yyz", one), self.random.choice([None, [1]]), "test")
            self.released |= {(one, number) for number in pages.pages}

    def switch_archive(self):
        self.station.change(archive=changed(self.site, enabled=self.random.random() < 0.5).archive)

    def look_again(self):
        rescreen.request(self.station.screener.cache, self.ports, rest=timedelta())

    def close_a_batch(self):
        with self.ports.database.transaction() as db:
            print_queue.flush(db)
        batching.close_due(Settings(batch_pages=3), self.ports)

    def play(self):
        weights = {self.arrive: 4, self.handle: 14, self.withdraw: 1, self.release: 2}
        weights |= {self.switch_archive: 3, self.look_again: 2, self.close_a_batch: 1}
        self.arrive()
        for step in self.random.choices(list(weights), list(weights.values()), k=STEPS):
            step()

    def check(self):
        """Once all is handled and batched. Returns the submissions whose filings stand."""
        while self.handle():
            pass
        current = {row.submission_id for row in rows(self.ports, tables.filings) if not row.withdrawn_at}
        printed = self.station.printed()
        batched = [(one, number) for one in current for number in printed.get(one, [])]
        assert len(batched) == len(set(batched))
        assert {(one, number) for one, number in self.released if one in current} <= set(batched)

        wanted = {content for one in current for content in self.contents[one]} - {ARCHIVED}
        assert wanted <= {self.contents[one][number - 1] for one, number in batched}
        unasked = Counter(self.contents[one][number - 1] for one, number in set(batched) - self.released)
        assert set(unasked.values()) <= {1}
        return [one for one in self.contents if one in current]


@pytest.mark.parametrize("seed", range(4))
def test_every_distinct_page_of_every_current_filing_is_batched_once(embedded, workers, site, stand_in, seed):
    stand_in.hold(AWB, Document("old", page(ARCHIVED)))
    station = Station(embedded, *workers)
    station.change(archive=site.archive, secrets=site.secrets)
    run = Shuffled(station, site, Random(seed))
    run.play()
    while current := run.check():  # each in turn is left to stand in for those before it
        run.withdraw(current[0])
