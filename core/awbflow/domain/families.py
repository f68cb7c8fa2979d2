"""Whom a file counts as its relatives, what else it came with, and how far a family has been read."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from typing import Any

from awbflow.domain.containers import Member
from awbflow.domain.filenames import folder_path
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.ties import Carrier

MOST_IN_A_FAMILY = 50
"""Each file is compared with each of its relatives, so this bounds the work that one ZIP file or mail can cause."""


class Round(IntEnum):
    """How far a member has come. One that needs its relatives waits at the end of each round for them all."""

    READING = 0
    OWN_READING_DONE = 1
    """What more is to be read of it may depend on its relatives."""
    READ = 2
    GIVEN_UP = 3


@dataclass(frozen=True, slots=True)
class Progress:
    """A member's round, and its sets of observations."""

    submission_id: str
    family: str
    folder: str
    round: int = Round.READING
    own_set: str | None = None
    """As they were when its own reading was done."""
    latest_set: str | None = None
    needs_relatives: bool = False
    status: str = Status.PENDING
    reason: str | None = None
    came_with: dict[str, Any] | None = None

    @property
    def carrier(self) -> str | None:
        """The id of the PDF that it was attached inside."""
        return (self.came_with or {}).get("carrier", {}).get("submission") or None

    def round_with(self, set_id: str) -> Round:
        return Round(self.round) if set_id == self.latest_set else Round.READING

    def having_reached(self, reached: Round, set_id: str, *, needs_relatives: bool) -> "Progress":
        own_set = self.own_set if self.round in (Round.OWN_READING_DONE, Round.READ) else set_id
        own_set = None if reached is Round.READING else own_set
        return replace(self, round=reached, own_set=own_set, latest_set=set_id, needs_relatives=needs_relatives)


@dataclass
class Relatives:
    """What stands for each of a file's relatives, by submission: a set of observations, or why there is none."""

    sets: dict[str, str] = field(default_factory=dict)
    unread: dict[str, Reason] = field(default_factory=dict)
    """Those that cannot be named one by one are under the id of the file that arrived."""

    @classmethod
    def at_the_end_of(
        cls, due: Round, others: Sequence[Progress] | None, root: str, carrier: Progress | None = None
    ) -> "Relatives":
        """An attachment's `carrier` is among them in a family of any size. An unreadable attachment stops nobody."""
        found = cls(unread={root: Reason.TOO_MANY_MEMBERS} if others is None else {})
        for one in filter(None, (*(others or ()), carrier)):
            set_id = one.own_set if due is not Round.READ else one.latest_set if one.round == Round.READ else None
            if set_id:
                found.sets[one.submission_id] = set_id
                found.unread.pop(one.submission_id, None)
            elif one.status == Status.PENDING or not one.carrier:
                refusal = one.reason if one.status == Status.QUARANTINED else None
                found.unread[one.submission_id] = Reason(refusal or Reason.PROCESSING_INCOMPLETE)
        return found

    def pass_over(self, submission_id: str, why: Reason) -> None:
        self.sets.pop(submission_id, None)
        self.unread[submission_id] = why


@dataclass(frozen=True, slots=True)
class Context:
    """What speaks of a whole file, beside its name and its mail's subject."""

    folder: str | None = None
    """The folders and ZIP files that it came in, outermost first and parted by slashes."""
    given_awb: str | None = None
    is_reply: bool = False
    mail_texts: tuple[str, ...] = ()
    """The fresh text of its mail, and of each mail that forwarded that one. The database has only their keys."""
    is_text_lost: bool = False
    carrier: Carrier | None = None
    mails: tuple[str, ...] = ()
    """The mails that it came in, outermost first, each by the key of its whole text."""
    is_mail_text: bool = False
    """It is the last of those mails' text, drawn as pages."""

    @property
    def stored(self) -> dict[str, Any] | None:
        return {name: value for name, value in asdict(self).items() if value} or None

    def of_member(self, container_name: str, member: Member, texts: Sequence[str], mails: Sequence[str]) -> "Context":
        """What a container with this context gives a member. A mail's own file name says nothing."""
        folder = folder_path(self.folder, container_name if member.subject is None else None, member.folder)
        mail_texts = (*self.mail_texts, *(texts[at] for at in member.texts))
        context = Context(folder, self.given_awb, self.is_reply or member.is_reply, mail_texts, carrier=self.carrier)
        return replace(
            context, mails=(*self.mails, *(mails[at] for at in member.mails)), is_mail_text=member.is_mail_text
        )

    def of_attachment(self, carrier_id: str, position: int, page: int | None) -> "Context":
        """What a PDF with this context gives an attachment. Its name speaks only of its own pages."""
        return replace(self, carrier=Carrier(carrier_id, position, page))


NO_CONTEXT = Context()


def family_of(
    container_id: str, its_family: str | None, its_subject: str | None, member_subject: str | None, context: Context
) -> str:
    """The id of the container that gives a member its relatives: its outermost mail, or else the file that arrived.

    A mail that is attached inside a PDF stays with that.
    """
    is_outermost_mail = its_subject is None and member_subject is not None and not context.carrier
    return container_id if is_outermost_mail or its_family is None else its_family


def nearest(
    own: Progress, family: list[Progress], in_its_folder: Callable[[], list[Progress]]
) -> list[Progress] | None:
    """A file's relatives: all its family, or of a large one those in its folder. None if even they are too many."""
    members = family if len(family) <= MOST_IN_A_FAMILY else in_its_folder()
    others = (one for one in members if one.submission_id != own.submission_id)
    return sorted(others, key=lambda one: one.submission_id) if len(members) <= MOST_IN_A_FAMILY else None
