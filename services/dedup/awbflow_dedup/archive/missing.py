"""The reasons for which the archive's download may lack a document."""

from enum import StrEnum


class MissingReason(StrEnum):
    """Why a download did not yield a document that the metadata lists."""

    MISSING = "missing"
    """It is absent, there twice or garbled. Another download may be better."""
    UNREADABLE = "unreadable"
    """It is locked or past a limit."""
