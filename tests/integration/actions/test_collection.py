"""Which batches have been taken from PENDING_PRINT."""

from threading import Event

import pytest
from sqlalchemy import insert

from awbflow.actions import queries
from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.targets import FolderTarget
from awbflow.infra.settings import Settings
from awbflow_outbox.delivery.sender import Sender
from awbflow_outbox.targets.folder import Folder
from tests.support.deliveries import deliver, order, set_targets
from tests.support.s3_prefix import Prefix
from tests.support.shares import survey


def uncollected(ports, target="folder"):
    with ports.database.reading() as db:
        return list(queries.uncollected_files(db, "yyz", target).values())


def look(ports, target="folder"):
    return Sender(ports, Settings(), Event()).look_for_collected("yyz", target)


@pytest.mark.parametrize("count", [3, 12])
def test_a_batch_that_is_left_lying_hides_no_later_one(ports, tmp_path, count):
    for number in range(count):
        order(ports, bytes([number]), f"{number}.pdf", folder="PENDING_PRINT")
    deliver(ports)
    for number in range(1, count - 1):
        (tmp_path / "out" / "yyz" / "PENDING_PRINT" / f"{number}.pdf").unlink()
    look(ports)
    assert uncollected(ports) == ["0.pdf", f"{count - 1}.pdf"]


def test_a_bucket_is_listed_too(embedded, servers, tmp_path):
    prefix = Prefix(servers.s3, tmp_path)
    set_targets(embedded, folder=prefix.target)
    for number in range(12):
        order(embedded, bytes([number]), f"{number}.pdf", folder="PENDING_PRINT")
    deliver(embedded)
    prefix.take("PENDING_PRINT/11.pdf")
    assert look(embedded) == 12 + 11 + 10  # the records, the listing, and the one that was asked for by name
    assert uncollected(embedded) == [f"{number}.pdf" for number in range(11)]


def test_thousands_that_lie_there_cost_one_listing_and_are_looked_for_less_often(embedded, tmp_path, monkeypatch):
    (tray := tmp_path / "out" / "yyz" / "PENDING_PRINT").mkdir()
    same = {"site": "yyz", "target": "folder", "kind": "put", "folder": tray.name, "state": "done", "attempts": 1}
    same |= dict.fromkeys(("created_at", "done_at", "uncollected_since"), now())
    same |= {"staged_in": FolderTarget(str(tray.parent))}
    with embedded.database.transaction() as db:
        db.execute(insert(tables.actions), [same | {"id": n, "subject_id": n, "name": f"{n}.pdf"} for n in range(3000)])
    for number in set(range(3000)) - {1500}:
        (tray / f"{number}.pdf").touch()
    asked, real = [], Folder.holds
    monkeypatch.setattr(Folder, "holds", lambda self, one: asked.append(one.name) or real(self, one))
    monkeypatch.setattr("awbflow_outbox.delivery.target_watcher._NAMES_A_SECOND", 10)

    watcher = survey(embedded)
    assert (asked, len(uncollected(embedded))) == (["1500.pdf"], 2999)
    (tray / "7.pdf").unlink()
    survey(embedded, watcher)
    assert asked == ["1500.pdf"]
