"""A site's daily workbook and list of AWBs, written from the database."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import PurePosixPath
from typing import BinaryIO

from sqlalchemy import Connection

from awbflow.actions import enqueue
from awbflow.batches import batch_contents
from awbflow.batches.store import Batch
from awbflow.domain.actions import Action
from awbflow.domain.printing import COVER_PAGES
from awbflow.domain.sites import Site
from awbflow.domain.targets import SEQUENCE, Feed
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


def enqueue_refresh(db: Connection, site: Site, batch: Batch) -> None:
    day = site.local(batch.closed_at).date()
    delay = _WAIT_FOR_EACH_BATCH * batch_contents.count_of_day(db, site, day)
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


def write(db: Connection, site: Site, path: str, output: BinaryIO) -> None:
    day, name = path.split("/")
    batches = batch_contents.of_day(db, site, date.fromisoformat(day))
    if name == _WORKBOOK:
        from awbflow.infra.spreadsheets import write_workbook  # slow to import

        write_workbook({"Sequence": (_COLUMNS, _rows(site, batches))}, output)
    else:
        awbs = dict.fromkeys(one.awb for batch in batches for one in batch.shipments if one.documents)
        output.write("".join(f"{line}\r\n" for line in ("AWB", *awbs)).encode())


def _rows(site: Site, batches: Iterator[batch_contents.Contents]) -> Iterator[list[str | int | datetime]]:
    for batch in batches:
        for one in batch.shipments:
            files = ", ".join(name for document in one.documents for name in document.files)
            counts = len(one.documents), one.pages, one.pages + COVER_PAGES
            yield [one.seq, one.awb, files, site.local(batch.closed_at), *counts, batch.name, one.tier.value]
