"""A backup has no delivered files, so a batch that was waiting for the printer may be lost with the old folder."""

from awbflow.domain.targets import FolderTarget
from tests.support.deliveries import deliver, order, set_targets
from tests.support.recovery import back_up, restore


def test_a_restore_names_the_waiting_batches_that_its_folder_lacks(embedded, tmp_path_factory):
    set_targets(embedded, folder=FolderTarget("."))
    order(embedded, b"pages", "BATCH_7.pdf", folder="PENDING_PRINT")
    deliver(embedded)
    backup = back_up(embedded, tmp_path_factory.mktemp("vault"))
    embedded.database.close()
    assert "BATCH_7" not in restore(backup, embedded.home, "--replace")
    assert "not in this folder: BATCH_7." in restore(backup, tmp_path_factory.mktemp("new"), "--no-later-erasures")
