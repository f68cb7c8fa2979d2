import pytest
from msgspec.structs import replace

from awbflow.db import sites, submissions, tables
from awbflow.domain.errors import Unavailable
from awbflow.domain.limits import Limits
from awbflow.domain.sites import FolderChannel
from awbflow.telemetry import metrics
from awbflow_ingress import hot_folder
from awbflow_ingress.hot_folder import CLAIMS, SET_ASIDE, Watcher
from tests.support import rows

WHOLE = b"%PDF-1.7 pages %%EOF\n"


@pytest.fixture
def inbox(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(hot_folder, "_QUIET_SECONDS", 0)
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "yyz"), channels={"inbox": FolderChannel("INBOX")}))
    (tmp_path / "INBOX").mkdir()
    return tmp_path / "INBOX"


def scan(ports):
    Watcher(Limits(file_bytes=100)).scan(ports)
    return [(row.name, row.original and ports.objects.read(row.original)) for row in rows(ports, tables.submissions)]


def left_in(inbox):
    return sorted(path.name for path in inbox.rglob("*") if path.is_file())


def test_a_file_is_taken_only_when_whole_and_a_reused_name_is_a_new_submission(embedded, inbox):
    for unfinished in (b"", WHOLE[:12]):
        (inbox / "scan.pdf").write_bytes(unfinished)
        assert scan(embedded) == []
    for count in (1, 2):
        (inbox / "scan.pdf").write_bytes(WHOLE)
        assert scan(embedded) == [("scan.pdf", WHOLE)] * count
        assert left_in(inbox) == []


def test_hidden_and_temporary_files_and_links_are_left_alone(embedded, inbox):
    for name in (".hidden.pdf", "a.pdf.part", "~$a.pdf"):
        (inbox / name).write_bytes(WHOLE)
    (inbox / "link.pdf").symlink_to(inbox / ".hidden.pdf")
    assert (scan(embedded), len(left_in(inbox))) == ([], 4)


def test_a_claim_is_kept_until_its_commit_and_taken_up_once(embedded, inbox, monkeypatch):
    def broken(*_):
        raise Unavailable

    (inbox / "scan.pdf").write_bytes(WHOLE)
    with monkeypatch.context() as patch:
        patch.setattr(submissions, "add", broken)
        with pytest.raises(Unavailable):
            scan(embedded)
    (claimed,) = inbox.glob(f"{CLAIMS}/*/scan.pdf")
    assert scan(embedded) == [("scan.pdf", WHOLE)]
    claimed.parent.mkdir()
    claimed.write_bytes(WHOLE)  # as if the crash had come between the commit and the removal
    assert (scan(embedded), left_in(inbox)) == ([("scan.pdf", WHOLE)], [])


def test_a_file_too_large_to_store_gets_an_outcome_and_is_kept(embedded, inbox):
    (inbox / "big.pdf").write_bytes(WHOLE * 10)
    assert scan(embedded) == [("big.pdf", None)]
    assert [row.reason for row in rows(embedded, tables.decisions)] == ["file_too_large"]
    assert left_in(inbox / SET_ASIDE) == ["big.pdf"]


def test_a_vanished_folder_is_an_alarm(embedded, inbox):
    inbox.rmdir()
    scan(embedded)
    assert [sample.value for sample in metrics.INBOX_MISSING.labels("yyz").collect()[0].samples] == [1]
    assert not inbox.exists()
