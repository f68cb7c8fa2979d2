"""Takes mails and ZIP files through render and match by hand, so that a test chooses the order of their members."""

from contextlib import closing
from functools import partial

import pytest

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow_match.decide.stage import decide
from awbflow_match.extract.stage import extract
from awbflow_render.containers.unpacker import Unpacker
from awbflow_render.renderer import Renderer
from awbflow_render.stage import render
from devstack.samples import awb
from tests.support.basics import emitted, receive, result, rows
from tests.support.stages import call, set_list

A, B = awb(1), awb(2)


class Post:
    def __init__(self, ports, renderer, unpacker):
        self.ports, self._handled = ports, set()
        self._stages = {"submitted": partial(render, renderer, unpacker), "ocr-done": extract, "candidates": decide}
        set_list(ports, A, B)

    def take(self, content, name="mail.eml", but=()):
        arrived = receive(self.ports, content, name)
        self.work(but)
        return arrived

    def work(self, but=()):
        """Handles every event, but those of the files with these names."""
        while due := [one for one in self.unhandled() if self.names()[one[2].submission_id] not in but]:
            for event_id, topic, event in due:
                self.handle(event_id, topic, event)

    def unhandled(self):
        every = (
            (envelope.event_id, topic, event)
            for topic in self._stages
            for envelope, event in emitted(self.ports, topic)
        )
        return [one for one in every if one[0] not in self._handled]

    def handle(self, event_id, topic, event):
        self._handled.add(event_id)
        try:
            call(self.ports, self._stages[topic], event)
        except BadDocument as refused:
            with self.ports.database.transaction() as db:
                decisions.quarantine(db, "yyz", event.submission_id, refused.reason)

    def names(self):
        return {row.id: row.name for row in rows(self.ports, tables.submissions)}

    def id_of(self, name):
        return next(one for one, its_name in self.names().items() if its_name == name)

    def said(self, *names):
        """Of each, its number, or else its reason or status."""
        found = (result(self.ports, self.id_of(name)) for name in names)
        return [one.reason or one.awb or one.status for one in found]


@pytest.fixture(scope="module")
def openers():
    with closing(Renderer(Limits())) as renderer, closing(Unpacker(Limits())) as unpacker:
        yield renderer, unpacker


@pytest.fixture
def post(ports, openers):
    return Post(ports, *openers)


@pytest.fixture
def small_post(embedded, openers):
    """For rules that do not depend on the database."""
    return Post(embedded, *openers)
