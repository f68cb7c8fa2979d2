"""Containers: ZIP files, mail, and PDFs with files inside. Each member becomes a submission of its own."""

from dataclasses import dataclass
from enum import StrEnum

from awbflow.domain.decisions import Recommendation
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason, Status

MAIL_TEXT = "mail text"
"""Its name among a mail's members, and among what is left out."""


class Skip(StrEnum):
    """Why a part of a container or an Office file is left out."""

    SIGNATURE_LOGO = "signature_logo"
    MAIL_EXTRA = "mail_extra"
    """A digital signature, a business card, an invitation or a delivery report."""
    ROUTINE_TEXT = "routine_text"
    AUTOMATIC_REPLY = "automatic_reply"
    NEVER_PRINTED = "never_printed"
    QUOTED_PICTURE = "quoted_picture"
    SYSTEM_FILE = "system_file"
    PORTFOLIO_COVER = "portfolio_cover"
    MACHINE_DATA = "machine_data"
    """What a PDF carries for programs: its invoice as XML, print settings, signatures and certificates."""
    SOURCE_FILE = "source_file"
    """The file that a PDF was made from, which its pages show."""
    HIDDEN = "hidden"
    """An Office file's sheet, rows, columns or text that its own program would not show."""
    DELETED = "deleted"
    """Text that was deleted while changes were tracked."""
    LINKED_FILE = "linked_file"
    EMBEDDED_FILE = "embedded_file"
    """Another program's file inside an Office file. Only its icon or preview is printed."""

    @property
    def in_words(self) -> str:
        return _WORDS.get(self, self.replace("_", " "))


_WORDS = {
    Skip.ROUTINE_TEXT: "it only greets, points to the attachments and signs",
    Skip.AUTOMATIC_REPLY: "it is an automatic reply",
    Skip.NEVER_PRINTED: "this site prints no covering mail",
}


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    why: Skip


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    size: int = 0
    refusal: Reason | None = None
    """Why it could not be taken out. It then has no bytes."""
    subject: str | None = None
    """Of the mail that it came in, and of each mail that forwarded that one."""
    is_reply: bool = False
    texts: tuple[int, ...] = ()
    """Which of the container's texts are those mails'."""
    folder: str = ""
    page: int | None = None
    """The page of a PDF that it is attached to, unless it is attached to the whole."""
    mails: tuple[int, ...] = ()
    """Which of the container's mails it came in, outermost first."""
    is_mail_text: bool = False


@dataclass(frozen=True)
class MailText:
    """A mail's headers and its whole text, to be shown."""

    sender: str = ""
    to: str = ""
    cc: str = ""
    date: str = ""
    subject: str = ""
    text: str = ""
    left_out: Skip | None = None


@dataclass(frozen=True, slots=True)
class Contents:
    members: tuple[Member, ...]
    skipped: tuple[Skipped, ...] = ()
    sender: str | None = None
    texts: tuple[str, ...] = ()
    """The fresh text of each mail in which there may be a number."""
    mails: tuple[MailText, ...] = ()

    @property
    def outcome(self) -> Recommendation:
        """The container's own outcome. An empty mail goes to review, and an automatic reply needs nobody."""
        if self.members or any(one.left_out for one in self.mails):
            return Recommendation(Status.EXPANDED)
        return Recommendation(Status.NEEDS_REVIEW, Reason.NO_ATTACHMENT)


@dataclass(frozen=True, slots=True)
class UnpackBudget:
    """What is left of the limits, which an arriving file shares with all the containers inside it."""

    depth: int
    members: int
    size: int

    @classmethod
    def within(cls, limits: Limits, depth: int = 0, members: int = 0, size: int = 0) -> "UnpackBudget":
        return cls(limits.container_depth - depth, limits.members - members, limits.unpacked_bytes - size)

    def refusal(self, members: int, size: int) -> Reason | None:
        if self.depth <= 0:
            return Reason.NESTED_TOO_DEEP
        if members > self.members:
            return Reason.TOO_MANY_MEMBERS
        return Reason.UNPACKS_TOO_LARGE if size > self.size else None


def subjects(*outermost_first: str | None) -> str | None:
    """Joins the subjects of nested mails. None unless one of them is a mail's."""
    given = [subject for subject in outermost_first if subject is not None]
    return "\n".join(given) if given else None
