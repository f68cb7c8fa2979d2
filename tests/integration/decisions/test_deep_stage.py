"""A deep read's budget, checkpoint and cap, through the real stage."""

import pytest

from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import OcrDeep
from awbflow.infra.settings import Settings
from awbflow.queue import outbox
from awbflow.submissions.derivatives import load_reading
from awbflow.worker import publisher
from awbflow_ocr import deep_stage
from awbflow_ocr.deep_reader import DeepReader
from tests.support.basics import emitted, eventually, receive, working
from tests.support.scans import form, scan


@pytest.fixture
def steps(monkeypatch):
    """The page of each step that is really taken."""
    taken, real = [], DeepReader._step
    monkeypatch.setattr(
        DeepReader, "_step", lambda self, clean, page, *rest: taken.append(page) or real(self, clean, page, *rest)
    )
    return taken


def read(ports, requests, **settings):
    ports.objects.put("clean", scan(*[form("none")] * 4))
    before, ids = len(emitted(ports, "ocr-done")), [receive(ports) for _ in requests]
    with ports.database.transaction() as db:
        for submission_id, pages in zip(ids, requests, strict=True):
            outbox.add(db, Envelope.new("yyz"), OcrDeep(submission_id, "hash", "clean", ("earlier",), (), pages))
    with working(ports, deep_stage.stage(Settings(**settings)), publisher.stage()):
        eventually(lambda: len(emitted(ports, "ocr-done")) == before + len(requests))
    return [load_reading(ports.objects, event.readings[1]) for _, event in emitted(ports, "ocr-done")[before:]]


def test_a_long_read_goes_behind_other_work_and_repeats_nothing(ports, steps):
    short, long = read(ports, [(1, 2, 3), (4,)], deep_turn_seconds=0.001)
    assert sorted(steps) == [1, 2, 3, 4]
    assert [[page.page for page in one.pages] for one in (short, long)] == [[4], [1, 2, 3]]
    assert long.shortfall is None
    assert read(ports, [(1, 2, 3)]) == [long]
    assert len(steps) == 4, "a whole read is reused"


def test_a_read_past_its_cap_says_so_and_is_never_reused(embedded, steps):
    (cut_short,) = read(embedded, [(1, 2)], deep_total_seconds=0.001)
    assert (cut_short.shortfall, steps) == ("processing_incomplete", [1])
    (whole,) = read(embedded, [(1, 2)])
    assert (whole.shortfall, len(whole.pages)) == (None, 2)
