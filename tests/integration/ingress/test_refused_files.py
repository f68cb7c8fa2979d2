"""Where a hot folder's refused files end, and how those that were set aside are retried."""

import dataclasses
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from awbflow.db import tables
from awbflow.decisions import case_retries, store as decisions
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.sites import FolderChannel
from awbflow.domain.targets import FolderTarget
from awbflow.infra.settings import Settings
from awbflow.operations import review
from awbflow.operations.intake import Intake
from awbflow.sites import store as sites
from awbflow_ingress.hot_folder import watcher
from awbflow_ingress.hot_folder.completeness import CompletenessChecker
from awbflow_ingress.hot_folder.inbox import Inbox, QuietPeriods
from awbflow_ingress.hot_folder.layout import SET_ASIDE
from tests.support.basics import emitted, eventually, rows, working
from tests.support.product import names

LIMITS = Limits(file_bytes=1000)
HASTY = QuietPeriods(0, 0, 0)
LARGE = b"x" * 2000


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


@pytest.fixture
def drop(ports, folder, tmp_path):
    with ports.database.transaction() as db:
        channels, targets = {"inbox": FolderChannel(str(folder))}, {"folder": FolderTarget(str(tmp_path / "out"))}
        sites.change(db, replace(sites.get(db, "yyz"), channels=channels, targets=targets))

    def drop(name, content):
        (folder / name).write_bytes(content)
        Inbox("yyz", folder, Intake(ports, LIMITS), checker, HASTY).poll()

    with closing(CompletenessChecker(LIMITS)) as checker:
        yield drop


def retry(ports):
    with ports.database.transaction() as db:
        queued = review.retry_all(db, sites.get(db, "yyz"), "user ana")
        waits_for_watcher = not case_retries.is_any_ready(db)
    with working(ports, dataclasses.replace(watcher.stage(Settings(), HASTY), tick_seconds=0.05)):
        eventually(lambda: not rows(ports, tables.retries))
    assert waits_for_watcher
    return queued


def test_a_file_of_any_kind_is_stored_and_goes_to_review_under_its_own_extension(ports, folder, drop):
    for name in ("plan.dwg", "papers.RAR", "old.doc", "setup.exe", "link.lnk"):
        drop(name, b"\x01\x02 no paperwork")
    with ports.database.transaction() as db:
        for file in db.execute(tables.submissions.select()).all():
            decisions.quarantine(db, "yyz", file.id, Reason.NOT_A_DOCUMENT)
    copies = {Path(row.name).name for row in rows(ports, tables.actions) if row.folder == "NEEDS_REVIEW"}
    assert copies == {"plan.dwg", "papers.RAR", "old.doc", "setup.exe.bin", "link.lnk.bin"}
    assert not (folder / SET_ASIDE).exists()


def test_what_cannot_be_stored_is_set_aside_and_fetched_again_by_a_retry(ports, folder, drop):
    for content in (LARGE, LARGE + b"y"):
        drop("big [1].pdf", content)
    assert [row.reason for row in rows(ports, tables.decisions)] == ["file_too_large"] * 2
    notes = list((folder / SET_ASIDE).glob("*.pdf.why.txt"))
    assert ["size limit" in note.read_text() for note in notes] == [True] * 2

    assert retry(ports).set_aside == 2
    files = rows(ports, tables.submissions)
    assert [ports.objects.read(file.original) for file in files] == [LARGE, LARGE + b"y"]
    assert {event.submission_id for _, event in emitted(ports, "submitted")} == {file.id for file in files}
    assert names(folder / SET_ASIDE) == []


def test_a_file_that_may_be_another_case_s_or_has_gone_is_not_fetched(ports, folder, drop):
    for awb in ("986578788855", "477179081230"):
        drop(f"{'the name is cut short before its number, ' * 2}{awb}.bmp", LARGE)
    drop("gone.pdf", LARGE)
    next((folder / SET_ASIDE).glob("gone*.pdf")).unlink()
    retry(ports)
    assert [file.original for file in rows(ports, tables.submissions)] == [None] * 3
    assert len(list((folder / SET_ASIDE).glob("*.bmp"))) == 2
