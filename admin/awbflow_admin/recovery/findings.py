"""What `awbflow verify` can find, and its advice for each."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    ORIGINAL_MISSING = "original_missing"
    ORIGINAL_DAMAGED = "original_damaged"
    ORIGINAL_UNRECORDED = "original_unrecorded"
    UNLOCKED_COPY_LOST = "unlocked_copy_lost"
    CONVERTED_COPY_LOST = "converted_copy_lost"
    KEY_DAMAGED = "key_damaged"
    ERASED_OBJECT_LEFT = "erased_object_left"
    ERASED_ROWS_LEFT = "erased_rows_left"
    DATABASE_STALE = "database_stale"
    LEDGER_AHEAD = "ledger_ahead"
    RESTORE_UNFINISHED = "restore_unfinished"
    DERIVATIVE_MISSING = "derivative_missing"
    DERIVATIVE_DAMAGED = "derivative_damaged"
    BATCH_FILE_MISSING = "batch_file_missing"
    BATCH_FILE_DAMAGED = "batch_file_damaged"


DERIVATIVES = (Kind.DERIVATIVE_MISSING, Kind.DERIVATIVE_DAMAGED)
BATCH_FILES = (Kind.BATCH_FILE_MISSING, Kind.BATCH_FILE_DAMAGED)
_FROM_A_BACKUP = "Put the object back from a backup, or have the file sent again and run awbflow verify --mend."
_CATCH_UP = "Stop the services, and run awbflow recover --after-restore."
ADVICE = {
    Kind.ORIGINAL_MISSING: _FROM_A_BACKUP,
    Kind.ORIGINAL_DAMAGED: _FROM_A_BACKUP,
    Kind.ORIGINAL_UNRECORDED: _CATCH_UP,
    Kind.UNLOCKED_COPY_LOST: "Only its password can make it again. Put the object back from a backup.",
    Kind.CONVERTED_COPY_LOST: "LibreOffice may not make the same pages again. Put the object back from a backup.",
    Kind.KEY_DAMAGED: "Put the object back from a backup. Nothing that it encrypted opens until then.",
    Kind.ERASED_OBJECT_LEFT: "awbflow verify --mend carries the erasure out again.",
    Kind.ERASED_ROWS_LEFT: "The database has been changed by other means. Remove the rows that name the submission.",
    Kind.DATABASE_STALE: f"The database is older than the store. {_CATCH_UP}",
    Kind.LEDGER_AHEAD: _CATCH_UP,
    Kind.RESTORE_UNFINISHED: "Run the restore again, or remove that folder. No erasure reaches into it.",
    **dict.fromkeys((*DERIVATIVES, *BATCH_FILES), "It is made again when needed, or now by awbflow verify --mend."),
}


@dataclass(frozen=True)
class Finding:
    kind: Kind
    site: str
    where: str
    """An object's key, or a table."""
    subject: str | None = None
    """The id of its submission, batch or erasure."""

    @property
    def needs_a_person(self) -> bool:
        return self.kind not in (*DERIVATIVES, *BATCH_FILES)


@dataclass
class Counts:
    originals: int = 0
    derivatives: int = 0
    batch_files: int = 0
    orphans: int = 0
    """Objects without a record that the sweep will take."""
    in_the_clear: int | None = None
    """Of the first three. None if no contents were read."""
