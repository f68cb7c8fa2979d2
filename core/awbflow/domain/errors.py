"""The kinds of failure, told apart by what should happen next."""

from awbflow.domain.outcomes import Reason


class Refused(Exception):
    """A request that cannot be carried out. Its message is one line, written for the person who asked."""


class Conflict(Refused):
    """The request is sound, but does not fit how things now stand."""


class Unavailable(Exception):
    """A dependency is broken, not the document: wait and retry without limit."""


class Locked(Unavailable):
    """Other work holds a lock that this needs, perhaps in a frozen process: do something else, and come back."""


class Failed(Exception):
    """Work on a document failed for a known cause that another attempt may not meet."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


class BadDocument(Failed):
    """The document itself is at fault, so no retry can help: quarantine it at once."""


class Erased(Exception):
    """What was being worked on has been erased meanwhile, so nothing of that work may be kept."""
