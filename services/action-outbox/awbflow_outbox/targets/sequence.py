"""A site's daily workbook and list of AWBs, written from the database."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import PurePosixPath
from threading import Lock
from typing import BinaryIO

from sqlalchemy import Connection

from awbflow.actions import enqueue
from awbflow.batches import day_covers, print_queue
from awbflow.batches.day_covers import DayCover
from awbflow.batches.store import Batch
from awbflow.db.database import Database
from awbflow.domain.actions import Action
from awbflow.domain.printing import COVER_PAGES
from awbflow.domain.sites import Site
from awbflow.domain.targets import SEQUENCE, Feed
from awbflow.infra.spreadsheets import Value, write_workbook
from awbflow.sites import store as sites

_WORKBOOK, _LIST = "awb_sequence.xlsx", "awb_list.csv"
_COLUMNS = {
    "Seq": 10,
    "AWB": 20,
    "PDF Files": 48,
    "Timestamp": 20,
    "DocCount": 14,
    "InvoicePages": 17,
    "TotalPages": 15,
    "Batch": 32,
    "Tier": 9,
}
_WAIT_FOR_EACH_BATCH = timedelta(seconds=0.05)  # a long day takes long to write, and so is written less often
LONGEST_WAIT = timedelta(minutes=2)
_BATCHES_A_READ, _ROWS_BETWEEN_PAUSES = 20, 16
_READING = Lock()  # so that many sites' reports take one of the process's few connections between them


def enqueue_refresh(db: Connection, site: Site, batch: Batch) -> None:
    """Orders the files of a finished batch's day: at once if no other batch is to come, as after a flush."""
    day, delay = site.local(batch.closed_at).date(), timedelta()
    if print_queue.is_more_to_come(db, site.name, batch.id):
        delay = _WAIT_FOR_EACH_BATCH * day_covers.count_batches(db, site, day, LONGEST_WAIT // _WAIT_FOR_EACH_BATCH)
    for name in _WORKBOOK, _LIST:
        enqueue.refresh(db, site, str(day), f"{SEQUENCE}/{day}/{name}", batch.id, delay)


def set_apart(db: Connection, site: Site, action: Action) -> Action:
    """Puts the site's name in the file's, if another site writes its own to the same place."""
    others = (
        one for other in sites.every(db) if other.enabled and other.name != site.name for one in other.targets.values()
    )
    theirs = {one.place for one in others if Feed.SEQUENCE in one.feeds}
    if (target := site.targets.get(action.target)) is None or target.place not in theirs:
        return action
    path = PurePosixPath(action.name)
    return replace(action, delivered_as=str(path.with_stem(f"{path.stem}_{site.name}")))


def write(database: Database, site: Site, path: str, output: BinaryIO, on_progress: Callable[[], None]) -> None:
    day, name = path.split("/")
    covers = _covers(database, site, date.fromisoformat(day), on_progress)
    if name == _WORKBOOK:
        write_workbook({"Sequence": (_COLUMNS, (_row(site, one) for one in covers))}, output)
    else:
        awbs = dict.fromkeys(one.awb for one in covers if one.documents)
        output.write("\r\n".join(("AWB", *awbs, "")).encode())


def _covers(database: Database, site: Site, day: date, on_progress: Callable[[], None]) -> Iterator[DayCover]:
    """Reads a day in short steps, between which it holds no connection and lets the process's other threads run."""
    last = None
    while True:
        with _READING, database.reading() as db:
            covers = day_covers.next_batches(db, site, day, last, _BATCHES_A_READ)
        if not covers:
            return
        on_progress()
        for start in range(0, len(covers), _ROWS_BETWEEN_PAUSES):
            time.sleep(1e-6)  # or each call that a delivery makes would wait 5 ms for Python's interpreter lock
            yield from covers[start : start + _ROWS_BETWEEN_PAUSES]
        last = covers[-1]


def _row(site: Site, one: DayCover) -> list[Value]:
    counts = one.documents, one.pages, one.pages + COVER_PAGES
    return [one.seq, one.awb, ", ".join(one.files), site.local(one.closed_at), *counts, one.batch, one.tier]
