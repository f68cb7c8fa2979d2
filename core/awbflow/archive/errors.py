"""The error that a failed call to the archive raises."""

from awbflow.domain.screening import Unchecked


class ArchiveError(Exception):
    """The archive gave no usable answer. The message is one line for an operator, and quotes no reply or token."""

    def __init__(self, cause: Unchecked, words: str) -> None:
        super().__init__(words)
        self.cause = cause


def bad_reply(words: str) -> ArchiveError:
    return ArchiveError(Unchecked.ARCHIVE_BAD_REPLY, words)
