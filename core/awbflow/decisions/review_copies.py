"""Keeps a case's copy in NEEDS_REVIEW: the original while all of it is open, or else a PDF of the open pages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from sqlalchemy import Connection

from awbflow.actions import enqueue
from awbflow.decisions import cases
from awbflow.domain.decisions import Decision, Document
from awbflow.domain.dispositions import open_pages, pages_of
from awbflow.domain.filenames import copy_name
from awbflow.domain.ids import new_id
from awbflow.domain.outcomes import HELD
from awbflow.domain.targets import NEEDS_REVIEW
from awbflow.domain.wording import numbered
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import PagesOpen
from awbflow.queue import outbox
from awbflow.submissions.store import Submission

_MOST_OF_RANGES = 40  # characters in a name


def pages_to_cut(documents: Sequence[Document]) -> tuple[int, ...]:
    """The open pages, unless that is all of them."""
    waiting = open_pages(documents)
    return waiting if waiting != pages_of(documents) else ()


def sync(
    db: Connection, submission: Submission, before: Sequence[Document], decision: Decision, after: Sequence[Document]
) -> None:
    """Replaces or takes back the copy when the open pages change. `submission` is as it stood before the decision."""
    had = pages_to_cut(before) if submission.status in HELD else None
    wanted = pages_to_cut(after) if decision.outcome.status in HELD else None
    if had == wanted:
        return
    if had is not None:
        enqueue.take_back(db, submission.id, NEEDS_REVIEW)
    if wanted is not None:
        order(db, submission, wanted, decision.version)


def order(db: Connection, submission: Submission, pages: Sequence[int], cause: object) -> None:
    """Orders a copy of these pages, or with none of the original."""
    if pages:
        outbox.add(db, Envelope.new(submission.site), PagesOpen(submission.id))
    else:
        enqueue.copy_original(db, submission, NEEDS_REVIEW, cause)


def deliver(db: Connection, submission: Submission, pages: Sequence[int], key: str) -> None:
    """Queues the PDF of the open pages, unless it has been. Its name gives their numbers in the whole file."""
    if enqueue.objects_in(db, submission.id, NEEDS_REVIEW) != {key}:
        enqueue.take_back(db, submission.id, NEEDS_REVIEW)
        which = numbered("page", pages) if len(numbered("page", pages)) <= _MOST_OF_RANGES else "open pages"
        name = f"{PurePath(copy_name(submission.name)).stem} ({which}).pdf"
        if case := cases.find(db, submission.id):
            submission = replace(submission, urgent=not case.routine)
        enqueue.copy(db, submission, NEEDS_REVIEW, name, key, cause=new_id())
