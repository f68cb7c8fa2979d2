from contextlib import closing
from contextvars import copy_context
from datetime import timedelta
from io import BytesIO

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.limits import Limits
from awbflow.infra.sandbox.parent import BEFORE_EACH_STEP
from awbflow.worker import replay_throttle
from awbflow.worker.replay_throttle import ReplayThrottle
from awbflow_render.renderer import Renderer
from devstack.samples import awb, invoice
from tests.support.basics import receive


class Clock:
    """Also the stop event, whose waits pass at once."""

    def __init__(self):
        self.time = self.waited = 0.0

    def monotonic(self):
        return self.time

    def wait(self, seconds):
        self.time += seconds
        self.waited += seconds


@pytest.mark.parametrize("share", [0, 0.25, 0.6])
def test_a_worker_waits_for_live_files_but_only_for_its_share_of_the_time(small_station, monkeypatch, share):
    ports, clock = small_station.ports, Clock()
    monkeypatch.setattr(replay_throttle, "time", clock)
    polite = ReplayThrottle(ports.database, share, clock)

    def share_waited():
        clock.waited, start = 0, clock.time
        for _ in range(100):
            polite.wait_for_live_work()
            clock.time += 1
        return clock.waited / (clock.time - start)

    assert share_waited() == 0
    receive(ports)
    assert share_waited() == pytest.approx(share, abs=0.03)
    small_station.do(lambda db: db.execute(update(tables.submissions).values(received_at=now() - timedelta(hours=1))))
    assert share_waited() == 0  # one that is stuck holds nothing up


def test_a_job_halts_before_it_starts_and_before_each_page():
    document, halts = invoice(awb(1), pages=3), []

    def halting(renderer):
        BEFORE_EACH_STEP.set(lambda: halts.append(1))
        return renderer.render(BytesIO(document), BytesIO())

    with closing(Renderer(Limits())) as renderer:
        assert copy_context().run(halting, renderer) == renderer.render(BytesIO(document), BytesIO())
    assert len(halts) == 1 + 2 * 3  # each page is looked at for a negative, and then read
