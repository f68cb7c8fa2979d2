"""A stage that misbehaves as it is told."""

from collections import Counter

from awbflow.domain.decisions import PageKind
from awbflow.infra.messages.events import Candidates, Submitted
from awbflow.submissions import store as submissions
from awbflow.worker.stage import Stage
from tests.support.basics import emitted


class Script:
    """A stage that does what each document's bytes say, and passes the rest on."""

    def __init__(self, **behaviours):
        self.calls = Counter()
        self.behaviours = behaviours
        self.stage = Stage("scripted", (Submitted,), self.handle)

    def handle(self, event, work):
        name = work.ports.objects.read(event.original).decode()
        self.calls[name] += 1
        self.behaviours.get(name.rstrip("0123456789"), lambda *_: None)(self.calls[name], work)
        submissions.set_pages(work.db, event.submission_id, [PageKind.OTHER] * 7)
        work.emit(Candidates(event.submission_id, name))


def raising(error, times=10**6):
    def behave(call, _):
        if call <= times:
            raise error

    return behave


def passed_on(ports):
    return [event.observations for _, event in emitted(ports, "candidates")]
