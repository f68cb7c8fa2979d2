"""Lays a container's members end to end in the job's output, within the limits."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from io import BytesIO
from typing import IO

from awbflow.domain.containers import Contents, MailText, Member, Skip, Skipped, UnpackBudget, subjects
from awbflow.domain.errors import BadDocument
from awbflow.domain.filenames import as_text, base_name
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job


@dataclass(frozen=True)
class Mail:
    """What a mail says of its attachments, together with the mails that forwarded it."""

    subject: str = ""
    is_reply: bool = False
    texts: tuple[int, ...] = ()
    mails: tuple[int, ...] = ()
    is_its_text: bool = False

    def as_its_text(self) -> "Mail":
        return replace(self, is_its_text=True)

    @classmethod
    def within(cls, outer: "Mail | None", subject: str, *, is_reply: bool = False) -> "Mail":
        if outer is None:
            return cls(subject, is_reply)
        return cls(subjects(outer.subject, subject) or "", outer.is_reply or is_reply, outer.texts, outer.mails)


class MemberWriter:
    def __init__(self, job: Job, room: UnpackBudget) -> None:
        self.room = room
        self.most_parts = 3 * job.limits.members  # taken or skipped: a Mac adds a hidden file for each
        self.most_pages, self.step = job.limits.pages, job.step
        self._job = job
        self._members: list[Member] = []
        self._skipped: list[Skipped] = []
        self._texts: list[str] = []
        self._mails: list[MailText] = []
        self.expect(0, 0)

    @property
    def count(self) -> int:
        return len(self._members)

    def with_mail(self, mail: Mail) -> Mail:
        """Gives a mail its place among the container's. `describe` fills it."""
        if len(self._mails) >= self.most_parts:
            raise BadDocument(Reason.TOO_MANY_MEMBERS)
        self._mails.append(MailText())
        return replace(mail, mails=(*mail.mails, len(self._mails) - 1))

    def describe(self, mail: Mail, text: MailText) -> None:
        self._mails[mail.mails[-1]] = text

    def with_text(self, mail: Mail, text: str) -> Mail:
        if not text:
            return mail
        if len(self._texts) >= self.most_parts:
            raise BadDocument(Reason.TOO_MANY_MEMBERS)
        self._texts.append(text.encode(errors="replace").decode())
        return replace(mail, texts=(*mail.texts, len(self._texts) - 1))

    def expect(self, members: int, size: int) -> None:
        """Refuse the container if that much more would not fit."""
        if refusal := self.room.refusal(len(self._members) + members, self._job.output.tell() + size):
            raise BadDocument(refusal)

    def add(self, name: str, content: bytes, mail: Mail | None = None) -> None:
        self.add_stream(name, lambda: BytesIO(content), len(content), mail)

    def add_stream(self, name: str, open_it: Callable[[], IO[bytes]], size: int, mail: Mail | None = None) -> None:
        """Adds a member from a stream that gives no more than `size`. If the stream fails, none of it is kept."""
        if size > self._job.limits.file_bytes:
            self.refuse(name, Reason.FILE_TOO_LARGE, mail)
            return
        self.expect(1, size)
        self._job.step()
        output, start = self._job.output, self._job.output.tell()
        try:
            with open_it() as content:
                while block := content.read(MEGABYTE):
                    output.write(block)
        except Exception:
            output.seek(start)  # the sandbox may not truncate, so what is not overwritten trails after the last member
            raise
        self._members.append(_member(name, mail, size=output.tell() - start))

    def refuse(self, name: str, reason: Reason, mail: Mail | None = None) -> None:
        self.expect(1, 0)
        self._members.append(_member(name, mail, refusal=reason))

    def skip(self, name: str, why: Skip) -> None:
        if len(self._skipped) + len(self._members) >= self.most_parts:
            raise BadDocument(Reason.TOO_MANY_MEMBERS)
        self._skipped.append(Skipped(base_name(name), why))

    def contents(self, sender: str = "") -> Contents:
        refusals = [member.refusal for member in self._members]
        if refusals and refusals[0] and all(refusals):  # such as a ZIP with a password: one case, not one a member
            raise BadDocument(refusals[0])
        parts = tuple(self._members), tuple(self._skipped)
        return Contents(*parts, as_text(sender) or None, tuple(self._texts), tuple(self._mails))


def _member(path: str, mail: Mail | None, size: int = 0, refusal: Reason | None = None) -> Member:
    if mail:
        member = Member(base_name(path), size, refusal, as_text(mail.subject), mail.is_reply, mail.texts)
        return replace(member, mails=mail.mails, is_mail_text=mail.is_its_text)
    return Member(base_name(path), size, refusal, folder=as_text("/".join(re.split(r"[/\\]", path)[:-1])))
